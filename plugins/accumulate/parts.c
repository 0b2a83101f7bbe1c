/* Dividing a grid that is too large to hold. */
#include "accumulate.h"

#include <inttypes.h>

#include "base/sizes.h"

/* Each part reads the points again. */
#define MAX_READINGS 64

/* The rest of the budget is for batches of points and bands of output. */
#define GRID_QUARTERS 3

bool pt_accumulate_choose_part(pt_step *step, uint32_t row, size_t row_bytes, uint64_t most_bytes,
                               pt_grid_part *part) {
    const pt_filter *filter = pt_step_filter(step);
    const pt_accumulate_settings *settings = pt_filter_prepared(filter);
    const pt_points *points = pt_filter_points(filter, "points");
    const uint32_t *size = settings->shape.size;
    uint32_t layer_rows = size[2] > 1 ? size[1] : 1, layers = size[1] * size[2] / layer_rows;
    uint64_t layer_bytes = pt_times(row_bytes, layer_rows);
    uint64_t most_parts = !points ? layers : points->once ? 1 : MAX_READINGS;
    uint64_t least_bytes = pt_times(pt_divide_up(layers, most_parts), layer_bytes);
    uint64_t budget = pt_context_memory(pt_queue_context(pt_step_queue(step))) / 4 * GRID_QUARTERS;
    const char *remedy = most_parts == 1 && layers > 1
                             ? "use fewer cells, or a file of points in place of a pipe"
                             : "use fewer cells";
    if (least_bytes > budget)
        return pt_fail(pt_step_error(step), PT_ERROR_LIMIT,
                       "the grid needs {{memory}} of at least %" PRIu64 "M; raise that, or %s",
                       pt_divide_up(pt_divide_up(least_bytes, GRID_QUARTERS) * 4, PT_MIB), remedy);
    if (least_bytes > most_bytes)
        return pt_fail(pt_step_error(step), PT_ERROR_LIMIT,
                       "the grid needs a buffer of %" PRIu64 " bytes, more than the device "
                       "makes; %s",
                       least_bytes, remedy);
    uint32_t rows = (uint32_t)pt_min(pt_min(budget, most_bytes) / layer_bytes, layers) * layer_rows;
    part->top = row - (uint32_t)(row % pt_max(rows, 1));
    part->rows = (uint32_t)pt_min(rows, layers * layer_rows - part->top);
    return true;
}
