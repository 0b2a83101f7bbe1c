#include "back_ends.h"

#include <float.h>

#include "base/os.h"
#include "base/sizes.h"

bool pt_scatter_check(const pt_scatter_shape *shape, pt_error **error) {
    uint64_t cells = pt_round_up(shape->size[0], PT_CELL_GROUP);
    for (unsigned a = 0; a < shape->axes; a++) {
        double step = (shape->high[a] - shape->low[a]) / shape->size[a];
        double reach = fmax(fabs(shape->low[a]), fabs(shape->high[a]));
        if (!isfinite(step))
            return pt_fail(error, PT_ERROR_ARGUMENT, "the extent along %c is too wide", "xyz"[a]);
        if (!(step >= DBL_MIN && step >= 16 * DBL_EPSILON * reach))
            return pt_fail(error, PT_ERROR_ARGUMENT,
                           "the cells along %c are too narrow to tell apart; widen the extent or "
                           "use fewer",
                           "xyz"[a]);
        cells = pt_times(cells, a ? shape->size[a] : 1);
    }
    return cells < UINT32_MAX ||
           pt_fail(error, PT_ERROR_LIMIT, "the grid must have fewer than 2^32 cells");
}

static pt_cell_axis make_axis(const pt_scatter_shape *shape, unsigned a) {
    if (a >= shape->axes)
        return (pt_cell_axis){.high = 1, .step = 1, .scale = 1, .size = 1};
    double width = shape->high[a] - shape->low[a];
    return (pt_cell_axis){
        .low = shape->low[a],
        .high = shape->high[a],
        .step = width / shape->size[a],
        .scale = shape->size[a] / width,
        .size = (int32_t)shape->size[a],
        .radius = (int32_t)ceil(4 * shape->sigma),
    };
}

static pt_buffer *new_zeroed(pt_queue *queue, size_t bytes) {
    /* The system would promise the memory, and kill the process as it is zeroed. */
    if (!pt_queue_device(queue) && bytes > pt_os_memory())
        pt_fail(pt_queue_error(queue), PT_ERROR_MEMORY,
                "the grid needs %zu MiB, which is more memory than there is; use fewer cells",
                bytes / PT_MIB);
    pt_buffer *buffer = pt_buffer_new(queue, bytes);
    pt_buffer_zero(queue, buffer, 0, bytes);
    return buffer;
}

size_t pt_scatter_row_bytes(const pt_scatter_shape *shape, bool weighted) {
    return pt_round_up(shape->size[0], PT_CELL_GROUP) *
           (weighted || shape->sigma > 0 ? 2 * sizeof(double) : sizeof(uint32_t));
}

pt_scatter pt_scatter_new(pt_queue *queue, const pt_scatter_shape *shape, bool weighted,
                          pt_grid_part part) {
    pt_scatter scatter = {
        .queue = queue,
        .cells = {.x = make_axis(shape, 0), .y = make_axis(shape, 1), .z = make_axis(shape, 2)},
    };
    pt_cells *cells = &scatter.cells;
    cells->falloff = 0.5 / fmax(shape->sigma * shape->sigma, 1e-300);
    cells->pitch = (uint32_t)pt_round_up(shape->size[0], PT_CELL_GROUP);
    cells->count = pt_cell_index(cells, 0, 0, cells->z.size);
    cells->first = part.top * cells->pitch;
    cells->held = part.rows ? part.rows * cells->pitch : cells->count;
    size_t bytes = pt_times(cells->held / cells->pitch, pt_scatter_row_bytes(shape, weighted));
    *(weighted || cells->x.radius ? &scatter.sums : &scatter.low) = new_zeroed(queue, bytes);
    if (pt_queue_device(queue))
        scatter.outside = new_zeroed(queue, 2 * sizeof(uint32_t));
    return scatter;
}

void pt_scatter_free(pt_scatter *scatter) {
    if (!scatter->queue)
        return;
    pt_buffer_free(scatter->queue, &scatter->sums);
    pt_buffer_free(scatter->queue, &scatter->low);
    pt_buffer_free(scatter->queue, &scatter->high);
    pt_buffer_free(scatter->queue, &scatter->outside);
}

void pt_scatter_add(pt_scatter *scatter, pt_buffer *const columns[PT_SCATTER_COLUMNS],
                    size_t count) {
    scatter->points += count;
    if (scatter->low && !scatter->high && scatter->points > UINT32_MAX)
        scatter->high = new_zeroed(scatter->queue, pt_buffer_size(scatter->low));
    if (!count || pt_queue_failed(scatter->queue))
        return;
    if (pt_queue_device(scatter->queue))
        pt_scatter_add_on_device(scatter, columns, count);
    else
        pt_scatter_add_on_host(scatter, columns, count);
}

uint64_t pt_scatter_outside(pt_scatter *scatter) {
    uint32_t words[2];
    if (scatter->outside &&
        pt_buffer_read(scatter->queue, scatter->outside, 0, words, sizeof words))
        return (uint64_t)words[1] << 32 | words[0];
    return scatter->host_outside;
}

void pt_scatter_read(pt_scatter *scatter, uint32_t z, const pt_band *band) {
    uint32_t first_cell =
        pt_cell_index(&scatter->cells, 0, (int32_t)band->top, (int32_t)z) - scatter->cells.first;
    if (pt_queue_failed(scatter->queue))
        return;
    if (pt_queue_device(scatter->queue))
        pt_scatter_read_on_device(scatter, first_cell, band);
    else
        pt_scatter_read_on_host(scatter, first_cell, band);
}
