#include "geometry/resize/tiles.h"

#include <pixtally/host.h>

#include "base/sizes.h"

/* A tile of about this many planes across stays in a core's own cache, with the rows above it. */
enum { STRIP_PLANES = 2048, LEAST_STRIP_RESULTS = 16, SPARE_VECTORS = 64 };

typedef struct tiling {
    const pt_resize_work *work;
    void (*make)(const pt_resize_tile *tile);
    uint32_t tile_rows, strip_results;
    size_t strips, scratch_bytes;
    char *scratch;
} tiling;

static pt_resize_tile strip_at(const tiling *tiles, size_t strip) {
    const pt_resize_work *work = tiles->work;
    const pt_tap_table *table = work->across[PT_BY_KERNEL].table;
    const pt_tap_span *spans = pt_tap_spans(table);
    pt_resize_tile tile = {work, .first = strip * tiles->strip_results};
    tile.end = pt_min(tile.first + tiles->strip_results, table->length);
    tile.input_first = spans[tile.first].first;
    tile.sums = (pt_tap_end(spans[tile.end - 1]) - tile.input_first) * work->part.planes;
    tile.results = (size_t)(tile.end - tile.first) * work->part.planes;
    return tile;
}

/* Tiles go down a strip before the next, as they share rows of the input. */
static void make_tiles(void *user, size_t first, size_t end, unsigned worker) {
    const tiling *tiles = user;
    const pt_resize_part *part = &tiles->work->part;
    size_t down = pt_divide_up(part->rows, tiles->tile_rows);
    for (size_t index = first; index < end; index++) {
        pt_resize_tile tile = strip_at(tiles, index / down);
        tile.top = part->top + index % down * tiles->tile_rows;
        tile.rows = pt_min(tiles->tile_rows, part->top + part->rows - tile.top);
        tile.scratch[0] = tiles->scratch + 2 * tiles->scratch_bytes * worker;
        tile.scratch[1] = (char *)tile.scratch[0] + tiles->scratch_bytes;
        tiles->make(&tile);
    }
}

void pt_resize_by_tiles(pt_queue *queue, const pt_resize_work *work, uint32_t tile_rows,
                        void (*make)(const pt_resize_tile *tile)) {
    const pt_resize_part *part = &work->part;
    pt_context *context = pt_queue_context(queue);
    uint64_t width = work->output->format.width;
    uint64_t planes = pt_max(part->right - part->left, width) * part->planes;
    uint64_t strips = pt_divide_up(planes, STRIP_PLANES);
    tiling tiles = {work, make, tile_rows,
                    .strip_results = pt_max(pt_divide_up(width, strips), LEAST_STRIP_RESULTS)};
    tiles.strips = pt_divide_up(width, tiles.strip_results);
    size_t vectors = 0;
    for (size_t strip = 0; strip < tiles.strips; strip++) {
        pt_resize_tile tile = strip_at(&tiles, strip);
        vectors = pt_max(vectors, pt_max(tile.sums, 2 * tile.results));
    }
    tiles.scratch_bytes = (vectors + part->planes + SPARE_VECTORS) * PT_RESIZE_VECTOR_BYTES;
    pt_buffer *scratch =
        pt_buffer_new(queue, 2 * tiles.scratch_bytes * pt_context_threads(context));
    tiles.scratch = pt_buffer_host(scratch);
    if (!pt_queue_failed(queue))
        pt_parallel_ranges(context, tiles.strips * pt_divide_up(part->rows, tile_rows),
                           4 * tiles.scratch_bytes, make_tiles, &tiles);
    pt_buffer_free(queue, &scratch);
}
