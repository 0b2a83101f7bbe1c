/* The C back end. Threads first find each point's cell. Then each one owns some of the cells and
 * goes through the whole batch for them, which keeps the order and needs no lock or copy. */
#include "back_ends.h"

#include <stdatomic.h>

#include "base/simd.h"
#include "base/sizes.h"

enum {
    BATCH_POINTS = 1 << 18,
    PICK_POINTS = 2048,
    PREFETCH_POINTS = 32,
    STRIPE_SHIFT = 10, /* owners take turns at stripes of 2^10 cells */
    MAX_OWNERS = 8,    /* more would spend their time skipping the others' points */
    POINTS_PER_OWNER = 1 << 14,
    CACHED_CELLS = 1 << 15, /* one thread fills so small a grid faster than several can pick */
};

typedef struct job {
    pt_scatter_batch batch;
    atomic_size_t outside;
    uint32_t owners; /* a power of two */
} job;

PT_INLINE void locate_body(const pt_scatter_batch *batch, size_t first, size_t end,
                           size_t *outside) {
    const pt_cells cells = batch->scatter->cells;
    const double *xs = batch->columns[0], *ys = batch->columns[1], *zs = batch->columns[2];
    uint32_t *restrict found = batch->cells, missed = 0;
    if (zs)
        for (size_t i = first; i < end; i++)
            found[i] = pt_cell_locate(&cells, xs[i], ys[i], zs[i]);
    else
        for (size_t i = first; i < end; i++)
            found[i] = pt_cell_locate(&cells, xs[i], ys[i], 0);
    for (size_t i = first; i < end; i++)
        missed += found[i] == cells.count;
    *outside = missed;
    if (cells.held < cells.count && !cells.x.radius)
        for (size_t i = first; i < end; i++)
            found[i] = found[i] - cells.first < cells.held ? found[i] - cells.first : cells.count;
}
PT_VECTORIZE(locate, (const pt_scatter_batch *batch, size_t first, size_t end, size_t *outside),
             (batch, first, end, outside))

static void locate_range(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    job *work = user;
    size_t outside;
    locate(&work->batch, first, end, &outside);
    work->outside += outside;
}

/* `picked` has PREFETCH_POINTS more entries than `count`. */
static void add_picked(const pt_scatter_batch *batch, const uint32_t *picked, size_t count) {
    const pt_scatter *scatter = batch->scatter;
    const uint32_t *cells = batch->cells;
    const double *weights = batch->columns[PT_SCATTER_WEIGHT];
    double *sums = pt_buffer_host(scatter->sums);
    uint32_t *low = pt_buffer_host(scatter->low), *high = pt_buffer_host(scatter->high);
    for (size_t i = 0; i < count; i++) {
        uint32_t cell = cells[picked[i]], ahead = cells[picked[i + PREFETCH_POINTS]];
        if (sums) {
            __builtin_prefetch(sums + PT_CELL_SUM(ahead), 1);
            PT_CELL_ADD(double, sums[PT_CELL_SUM(cell)], sums[PT_CELL_ERROR(cell)],
                        weights[picked[i]]);
        } else {
            __builtin_prefetch(low + ahead, 1);
            if (++low[cell] == 0)
                high[cell]++;
        }
    }
}

static void add_owned(void *user, size_t owner, unsigned worker) {
    (void)worker;
    const job *work = user;
    const pt_scatter_batch *batch = &work->batch;
    const uint32_t *cells = batch->cells, nowhere = batch->scatter->cells.count;
    const uint32_t mask = (work->owners - 1) << STRIPE_SHIFT, mine = owner << STRIPE_SHIFT;
    uint32_t picked[PICK_POINTS + PREFETCH_POINTS];
    for (size_t first = 0; first < batch->count; first += PICK_POINTS) {
        size_t count = 0, end = pt_min(first + PICK_POINTS, batch->count);
        for (size_t i = first; i < end; i++) {
            picked[count] = (uint32_t)i;
            count += ((cells[i] & mask) == mine) & (cells[i] != nowhere);
        }
        for (size_t i = 0; i < PREFETCH_POINTS; i++)
            picked[count + i] = (uint32_t)first;
        add_picked(batch, picked, count);
    }
}

void pt_scatter_add_on_host(pt_scatter *scatter, pt_buffer *const *columns, size_t count) {
    pt_queue *queue = scatter->queue;
    pt_context *context = pt_queue_context(queue);
    pt_buffer *cells = pt_buffer_new(queue, pt_min(count, BATCH_POINTS) * sizeof(uint32_t));
    for (size_t first = 0; first < count && !pt_queue_failed(queue); first += BATCH_POINTS) {
        job work = {
            .batch = {.scatter = scatter,
                      .cells = pt_buffer_host(cells),
                      .count = pt_min(count - first, BATCH_POINTS)},
            .owners = 1,
        };
        for (int c = 0; c < PT_SCATTER_COLUMNS; c++)
            if (columns[c])
                work.batch.columns[c] = (const double *)pt_buffer_host(columns[c]) + first;
        pt_parallel_ranges(context, work.batch.count, 4 * sizeof(double), locate_range, &work);
        scatter->host_outside += work.outside;
        if (scatter->cells.x.radius) {
            pt_scatter_spread_on_host(&work.batch);
            continue;
        }
        uint64_t most = pt_min(pt_min(pt_context_threads(context), MAX_OWNERS),
                               work.batch.count / POINTS_PER_OWNER);
        while (scatter->cells.held > CACHED_CELLS && work.owners * 2 <= most)
            work.owners *= 2;
        pt_parallel_for(context, work.owners, add_owned, &work);
    }
    pt_buffer_free(queue, &cells);
}

typedef struct reading {
    const pt_scatter *scatter;
    uint32_t first_cell;
    const pt_band *band;
} reading;

PT_INLINE void read_row_body(const pt_scatter *scatter, size_t first, double *restrict row) {
    const double *sums = pt_buffer_host(scatter->sums);
    const uint32_t *low = pt_buffer_host(scatter->low), *high = pt_buffer_host(scatter->high);
    size_t width = (size_t)scatter->cells.x.size, x = 0;
    if (!sums) {
        for (; x < width; x++)
            row[x] = low[first + x];
        for (x = 0; high && x < width; x++)
            row[x] += 0x1p32 * high[first + x];
        return;
    }
    sums += PT_CELL_SUM(first);
    for (; x + PT_CELL_GROUP <= width; x += PT_CELL_GROUP)
        for (size_t i = 0; i < PT_CELL_GROUP; i++)
            row[x + i] = pt_cell_value(sums[2 * x + i], sums[2 * x + PT_CELL_GROUP + i]);
    for (; x < width; x++)
        row[x] = pt_cell_value(sums[PT_CELL_SUM(x)], sums[PT_CELL_ERROR(x)]);
}
PT_VECTORIZE(read_row, (const pt_scatter *scatter, size_t first, double *restrict row),
             (scatter, first, row))

static void read_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const reading *work = user;
    for (size_t y = first; y < end; y++)
        read_row(work->scatter, work->first_cell + y * work->scatter->cells.pitch,
                 pt_band_row(work->band, work->band->top + y));
}

void pt_scatter_read_on_host(pt_scatter *scatter, uint32_t first_cell, const pt_band *band) {
    pt_parallel_ranges(pt_queue_context(scatter->queue), band->rows,
                       2 * pt_format_row_bytes(&band->format), read_rows,
                       &(reading){scatter, first_cell, band});
}
