/* Gaussians on the C back end. Each thread owns a slab of rows or slices, cut so that the slabs
 * hold about as many points each, and spreads every point that reaches it. */
#include "back_ends.h"

#include <stdlib.h>

#include "base/simd.h"
#include "base/sizes.h"

enum {
    LANES = 16, /* points whose taps are worked out side by side */
    SAMPLES_PER_SLAB = 32,
    MAX_SLABS = 64,
    TAPS_PER_SLAB = 1 << 16,
};

typedef double group __attribute__((vector_size(PT_CELL_GROUP * sizeof(double)), aligned(8)));

typedef struct job {
    const pt_scatter_batch *batch;
    int axis; /* that the slabs divide */
    uint32_t layer_cells;
    int32_t edges[MAX_SLABS + 1];
    double *scratch;
    size_t taps, row_size; /* in doubles */
} job;

typedef struct span {
    int32_t first, end;
} span;

static size_t scratch_per_slab(const job *work) {
    return LANES * (3 * work->taps + work->row_size);
}

/* Finds the points' cells along one axis, and their normalised taps as taps[tap][lane]. */
PT_INLINE void make_taps(pt_cell_axis axis, double falloff, const double *column,
                         const uint32_t *points, int32_t *restrict cells, double *restrict taps) {
    double offsets[LANES], shares[LANES] = {0};
    for (int lane = 0; lane < LANES; lane++)
        offsets[lane] = column ? column[points[lane]] : 0;
#pragma GCC unroll 1
    for (int lane = 0; lane < LANES; lane++) {
        double index = pt_cell_along(axis, offsets[lane]);
        cells[lane] = (int32_t)index;
        offsets[lane] = pt_cell_offset(axis, offsets[lane], index);
    }
    for (int32_t tap = 0; tap <= 2 * axis.radius; tap++)
#pragma GCC unroll 1
        for (int lane = 0; lane < LANES; lane++)
            shares[lane] += taps[tap * LANES + lane] =
                pt_cell_tap(falloff, offsets[lane], tap - axis.radius);
    for (int lane = 0; lane < LANES; lane++)
        shares[lane] = 1 / shares[lane];
    for (int32_t tap = 0; tap <= 2 * axis.radius; tap++)
        for (int lane = 0; lane < LANES; lane++)
            taps[tap * LANES + lane] *= shares[lane];
}

PT_INLINE span reach(int32_t cell, int32_t radius, span limits) {
    return (span){cell - radius > limits.first ? cell - radius : limits.first,
                  cell + radius < limits.end ? cell + radius + 1 : limits.end};
}

/* `points` has LANES valid entries, of which `count` are spread. */
PT_INLINE void spread_lanes_body(const job *work, size_t slab, const uint32_t *points, int count) {
    const pt_scatter_batch *batch = work->batch;
    const pt_cells grid = batch->scatter->cells;
    const pt_cell_axis axes[3] = {grid.x, grid.y, grid.z};
    const double *weights = batch->columns[PT_SCATTER_WEIGHT];
    double *sums = pt_buffer_host(batch->scatter->sums), *taps[3];
    double *scratch = work->scratch + slab * scratch_per_slab(work);
    int32_t cells[3][LANES];
    span limits[3];
    for (int a = 0; a < 3; a++) {
        taps[a] = scratch + a * LANES * work->taps;
        make_taps(axes[a], grid.falloff, batch->columns[a], points, cells[a], taps[a]);
        limits[a] = (span){0, axes[a].size};
    }
    limits[work->axis] = (span){work->edges[slab], work->edges[slab + 1]};

    /* Each point's taps along x in a row, between zeros that fill out the groups of cells. */
    double *rows = scratch + 3 * LANES * work->taps + PT_CELL_GROUP;
    for (int lane = 0; lane < count; lane++)
        for (size_t tap = 0; tap < work->taps; tap++)
            rows[lane * work->row_size + tap] = taps[0][tap * LANES + lane];

    for (int lane = 0; lane < count; lane++) {
        span xs = reach(cells[0][lane], grid.x.radius, limits[0]);
        span ys = reach(cells[1][lane], grid.y.radius, limits[1]);
        span zs = reach(cells[2][lane], grid.z.radius, limits[2]);
        xs.first -= xs.first % PT_CELL_GROUP;
        size_t groups = pt_divide_up((size_t)(xs.end - xs.first), PT_CELL_GROUP);
        const group *across = (const group *)(rows + lane * work->row_size +
                                              (xs.first - cells[0][lane] + grid.x.radius));
        double weight = weights ? weights[points[lane]] : 1;
        for (int32_t z = zs.first; z < zs.end; z++) {
            double slice = taps[2][(z - cells[2][lane] + grid.z.radius) * LANES + lane] * weight;
            for (int32_t y = ys.first; y < ys.end; y++) {
                double row = slice * taps[1][(y - cells[1][lane] + grid.y.radius) * LANES + lane];
                size_t place = pt_cell_index(&grid, xs.first, y, z) - grid.first;
                group *to = (group *)(sums + 2 * place);
                for (size_t i = 0; i < groups; i++)
                    PT_CELL_ADD(group, to[2 * i], to[2 * i + 1], row * across[i]);
            }
        }
    }
}
PT_VECTORIZE(spread_lanes, (const job *work, size_t slab, const uint32_t *points, int count),
             (work, slab, points, count))

static void spread_slab(void *user, size_t slab, unsigned worker) {
    (void)worker;
    const job *work = user;
    const pt_scatter_batch *batch = work->batch;
    const pt_cells *grid = &batch->scatter->cells;
    int32_t first = work->edges[slab], end = work->edges[slab + 1], radius = grid->x.radius;
    uint32_t low = (uint32_t)(first > radius ? first - radius : 0) * work->layer_cells;
    uint32_t high = (uint32_t)pt_min((uint64_t)(end + radius) * work->layer_cells, grid->count);
    uint32_t points[LANES] = {0};
    int count = 0;
    for (size_t i = 0; first < end && i < batch->count; i++) {
        points[count] = (uint32_t)i;
        count += batch->cells[i] - low < high - low;
        if (count == LANES || (count && i + 1 == batch->count)) {
            for (int lane = count; lane < LANES; lane++)
                points[lane] = points[0];
            spread_lanes(work, slab, points, count);
            count = 0;
        }
    }
}

static int compare_cells(const void *a, const void *b) {
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static void cut_slabs(job *work, size_t slabs) {
    const pt_scatter_batch *batch = work->batch;
    const pt_cells *grid = &batch->scatter->cells;
    uint32_t samples[MAX_SLABS * SAMPLES_PER_SLAB];
    size_t count = 0, tries = PT_COUNT(samples);
    for (size_t i = 0; slabs > 1 && i < tries; i++) {
        samples[count] = batch->cells[i * batch->count / tries];
        count += samples[count] - grid->first < grid->held;
    }
    qsort(samples, count, sizeof *samples, compare_cells);
    work->edges[0] = (int32_t)(grid->first / work->layer_cells);
    for (size_t slab = 1; slab < slabs; slab++)
        work->edges[slab] =
            count ? (int32_t)(samples[slab * count / slabs] / work->layer_cells) : work->edges[0];
    work->edges[slabs] = (int32_t)((grid->first + grid->held) / work->layer_cells);
}

void pt_scatter_spread_on_host(const pt_scatter_batch *batch) {
    pt_queue *queue = batch->scatter->queue;
    pt_context *context = pt_queue_context(queue);
    const pt_cells *grid = &batch->scatter->cells;
    job work = {.batch = batch, .axis = 1, .layer_cells = grid->pitch};
    if (grid->z.size > 1) {
        work.axis = 2;
        work.layer_cells *= (uint32_t)grid->y.size;
    }
    work.taps = 2 * (size_t)grid->x.radius + 1;
    work.row_size = work.taps + 2 * PT_CELL_GROUP;
    uint64_t effort = batch->count * work.taps * work.taps * (2 * (size_t)grid->z.radius + 1);
    size_t slabs =
        pt_clamp(effort / TAPS_PER_SLAB, 1, pt_min(pt_context_threads(context), MAX_SLABS));
    cut_slabs(&work, slabs);
    work.scratch =
        pt_alloc_zeroed(slabs * scratch_per_slab(&work), sizeof(double), pt_queue_error(queue));
    if (work.scratch)
        pt_parallel_for(context, slabs, spread_slab, &work);
    pt_free(work.scratch);
}
