/* The OpenCL back end; kernels/scatter.cl explains the method. */
#include "back_ends.h"
#include "primitives/launch_rows.h"

#include <pixtally/kernel.h>

#include "base/sizes.h"

extern const pt_program pt_program_scatter;

enum {
    MAX_PAIRS = 1 << 27,
    MAX_SPREAD_PAIRS = 1 << 21, /* each costs a whole work-group, and may wait for all the others */
    SORT_BYTES_PER_PAIR = 32,
    SPOT_BYTES = 3 * 24,
    PAIRS_OF_ITEM = 4, /* as in scatter.cl */
};

/* An OpenCL int4. */
typedef struct quad {
    int32_t at[4];
} quad;

typedef struct batch {
    pt_scatter *scatter;
    pt_buffer *const *columns;
    size_t first;
    uint32_t count;
} batch;

typedef struct tiling {
    quad tile, tiles;
    uint32_t slots; /* the most tiles that one point can reach */
} tiling;

#define POINTS(points)                                                                             \
    PT_STRUCT(&(points)->scatter->cells), PT_BUFFER((points)->columns[PT_SCATTER_X]),              \
        PT_BUFFER((points)->columns[PT_SCATTER_Y]), PT_BUFFER((points)->columns[PT_SCATTER_Z]),    \
        PT_VALUE(uint64_t, (points)->first), PT_VALUE(uint32_t, (points)->count),                  \
        PT_BUFFER((points)->scatter->outside)

static pt_kernel *kernel(pt_queue *queue, const char *name) {
    return pt_kernel_get(queue, &pt_program_scatter, name, NULL, NULL);
}

static void count_points(const batch *points) {
    pt_queue *queue = points->scatter->queue;
    PT_LAUNCH(queue, kernel(queue, "count_points"), pt_grid_for(queue, points->count),
              POINTS(points), PT_BUFFER(points->scatter->low), PT_BUFFER(points->scatter->high));
}

static void add_weights(const batch *points) {
    pt_scatter *scatter = points->scatter;
    pt_queue *queue = scatter->queue;
    pt_grid grid = pt_grid_for(queue, points->count);
    pt_buffer *places = pt_buffer_new(queue, points->count * sizeof(uint32_t));
    PT_LAUNCH(queue, kernel(queue, "locate_points"), grid, POINTS(points), PT_BUFFER(places));
    pt_pairs pairs = pt_pairs_sorted(queue, (pt_pairs){places, points->columns[PT_SCATTER_WEIGHT]},
                                     points->first, points->count, scatter->cells.held - 1);
    pt_buffer_free(queue, &places);
    PT_LAUNCH(queue, kernel(queue, "add_runs"),
              pt_grid_for(queue, pt_divide_up(points->count, PAIRS_OF_ITEM)), PT_BUFFER(pairs.keys),
              PT_BUFFER(pairs.values), PT_VALUE(uint32_t, points->count), PT_BUFFER(scatter->sums));
    pt_pairs_free(queue, &pairs);
}

/* A tile has a cell for each work-item, and sides as even as powers of two can be. */
static tiling make_tiling(const pt_cells *cells, uint32_t group_size) {
    const pt_cell_axis axes[3] = {cells->x, cells->y, cells->z};
    tiling made = {.tile = {{1, 1, 1}}, .tiles.at[3] = 1, .slots = 1};
    for (int doubling = 0; group_size >> doubling > 1; doubling++)
        made.tile.at[doubling % (cells->z.size > 1 ? 3 : 2)] *= 2;
    for (int a = 0; a < 3; a++) {
        made.tiles.at[a] = (int32_t)pt_divide_up(axes[a].size, made.tile.at[a]);
        made.tiles.at[3] *= made.tiles.at[a];
        made.slots *=
            pt_min(pt_divide_up(2 * axes[a].radius, made.tile.at[a]) + 1, made.tiles.at[a]);
    }
    return made;
}

static void spread_points(const batch *points, const tiling *layout) {
    pt_scatter *scatter = points->scatter;
    pt_queue *queue = scatter->queue;
    uint32_t count = points->count * layout->slots, tiles = (uint32_t)layout->tiles.at[3];
    pt_buffer *spots = pt_buffer_new(queue, (size_t)points->count * SPOT_BYTES);
    pt_pairs listed = pt_pairs_new(queue, count);
    PT_LAUNCH(queue, kernel(queue, "list_tiles"), pt_grid_for(queue, points->count), POINTS(points),
              PT_STRUCT(&layout->tile), PT_STRUCT(&layout->tiles),
              PT_VALUE(uint32_t, layout->slots), PT_BUFFER(spots), PT_BUFFER(listed.keys),
              PT_BUFFER(listed.values));
    pt_pairs pairs = pt_pairs_sorted(queue, listed, 0, count, tiles - 1);
    pt_pairs_free(queue, &listed);
    PT_LAUNCH(queue, kernel(queue, "spread_tiles"),
              ((pt_grid){{tiles}, {pt_queue_device(queue)->group_size}}),
              PT_STRUCT(&scatter->cells), PT_STRUCT(&layout->tile), PT_STRUCT(&layout->tiles),
              PT_BUFFER(spots), PT_BUFFER(points->columns[PT_SCATTER_WEIGHT]),
              PT_VALUE(uint64_t, points->first), PT_BUFFER(pairs.keys), PT_BUFFER(pairs.values),
              PT_VALUE(uint32_t, count), PT_BUFFER(scatter->sums));
    pt_buffer_free(queue, &spots);
    pt_pairs_free(queue, &pairs);
}

void pt_scatter_add_on_device(pt_scatter *scatter, pt_buffer *const *columns, size_t count) {
    const pt_device_info *device = pt_queue_device(scatter->queue);
    tiling layout = make_tiling(&scatter->cells, device->group_size);
    size_t most = pt_clamp(device->max_buffer_bytes / SORT_BYTES_PER_PAIR / 4, 1, MAX_PAIRS);
    if (scatter->cells.x.radius)
        most = pt_max(pt_min(most, MAX_SPREAD_PAIRS) / layout.slots, 1);
    most = pt_divide_up(count, pt_divide_up(count, most));
    for (size_t first = 0; first < count && !pt_queue_failed(scatter->queue); first += most) {
        batch points = {scatter, columns, first, (uint32_t)pt_min(count - first, most)};
        if (scatter->cells.x.radius)
            spread_points(&points, &layout);
        else if (scatter->sums)
            add_weights(&points);
        else
            count_points(&points);
    }
}

void pt_scatter_read_on_device(pt_scatter *scatter, uint32_t first_cell, const pt_band *band) {
    pt_queue *queue = scatter->queue;
    uint32_t width = (uint32_t)band->format.width, count = width * (uint32_t)band->rows;
    PT_LAUNCH(queue, kernel(queue, "read_cells"), pt_grid_for(queue, count),
              PT_BUFFER(scatter->low), PT_BUFFER(scatter->high), PT_BUFFER(scatter->sums),
              PT_VALUE(uint32_t, first_cell), PT_VALUE(uint32_t, scatter->cells.pitch),
              PT_VALUE(uint32_t, width), PT_VALUE(uint32_t, count), PT_BAND(band));
}
