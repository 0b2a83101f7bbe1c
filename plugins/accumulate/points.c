/* Streams points into the scatter primitive. */
#include "accumulate.h"

#include <inttypes.h>

#include "base/sizes.h"

enum { BATCH_POINTS = 1 << 17, MIN_BATCH_POINTS = 1 << 10 };

/* How many cells' worth of spreading to do between looks at whether the run was cancelled. */
#define BATCH_EFFORT ((uint64_t)1 << 30)

static bool find_columns(const pt_point_feed *feed, unsigned axes, int *indices) {
    static const char *const names[PT_SCATTER_COLUMNS] = {"x", "y", "z", "weight"};
    for (unsigned c = 0; c < PT_SCATTER_COLUMNS; c++) {
        indices[c] = c == PT_SCATTER_Z && axes == 2 ? -1 : pt_point_feed_find(feed, names[c]);
        if (c < axes && indices[c] < 0) {
            pt_point_feed_lacks(feed, names[c],
                                c == PT_SCATTER_Z ? "add one, or use a grid of WxH"
                                                  : "the header must name x and y");
            return false;
        }
    }
    return true;
}

static void add_notes(const pt_point_feed *feed, pt_scatter *scatter, bool weighted) {
    static const char *const slips[] = {"w", "wt", "weights"};
    for (size_t i = 0; !weighted && i < PT_COUNT(slips); i++)
        if (pt_point_feed_find(feed, slips[i]) >= 0)
            pt_step_note(feed->step, "column %s is not used; name it weight to weigh the points",
                         slips[i]);
    uint64_t outside = pt_scatter_outside(scatter);
    if (outside)
        pt_step_note(feed->step,
                     "%" PRIu64 " of %" PRIu64 " points %s outside the extent and left out; "
                     "{{extent}} sets it",
                     outside, scatter->points, outside == 1 ? "is" : "are");
}

static bool weights_are_finite(pt_step *step, const double *weights, size_t count,
                               uint64_t before) {
    for (size_t i = 0; i < count; i++)
        if (!isfinite(weights[i]))
            return pt_fail(pt_step_error(step), PT_ERROR_DATA,
                           "the weight of point %" PRIu64 " is not a finite number", before + i);
    return true;
}

static size_t batch_points(const pt_scatter *scatter) {
    const pt_cell_axis axes[3] = {scatter->cells.x, scatter->cells.y, scatter->cells.z};
    uint64_t effort = 1;
    for (int a = 0; a < 3; a++)
        effort *= pt_min(2 * axes[a].radius + 1, axes[a].size);
    return pt_clamp(BATCH_EFFORT / effort, MIN_BATCH_POINTS, BATCH_POINTS);
}

static void add_all(pt_point_feed *feed, pt_scatter *scatter, const int *indices) {
    pt_queue *queue = scatter->queue;
    size_t capacity = batch_points(scatter);
    double *values =
        pt_alloc(PT_SCATTER_COLUMNS * capacity, sizeof(double), pt_step_error(feed->step));
    if (!values)
        return;
    for (int c = 0; c < PT_SCATTER_COLUMNS; c++)
        if (indices[c] >= 0)
            feed->targets[indices[c]] = values + c * capacity;
    for (size_t count; (count = pt_point_feed_read(feed, capacity));) {
        if (indices[PT_SCATTER_WEIGHT] >= 0 &&
            !weights_are_finite(feed->step, values + PT_SCATTER_WEIGHT * capacity, count,
                                scatter->points))
            break;
        pt_buffer *columns[PT_SCATTER_COLUMNS] = {0};
        for (int c = 0; c < PT_SCATTER_COLUMNS; c++)
            if (indices[c] >= 0)
                columns[c] = pt_buffer_from(queue, values + c * capacity, count * sizeof(double));
        pt_scatter_add(scatter, columns, count);
        for (int c = 0; c < PT_SCATTER_COLUMNS; c++)
            pt_buffer_free(queue, &columns[c]);
    }
    pt_free(values);
}

void pt_accumulate_points(pt_step *step, pt_accumulator *grid, uint32_t row) {
    const pt_accumulate_settings *settings = pt_filter_prepared(pt_step_filter(step));
    const pt_scatter_shape *shape = &settings->shape;
    pt_queue *queue = pt_step_queue(step);
    bool is_first = !grid->part.rows;
    pt_point_feed feed;
    int indices[PT_SCATTER_COLUMNS] = {0};
    bool ready = pt_point_feed_open(&feed, step) && find_columns(&feed, shape->axes, indices);
    bool weighted = indices[PT_SCATTER_WEIGHT] >= 0;
    /* A part that is too large for the device makes the run turn to the CPU. */
    if (ready && pt_accumulate_choose_part(step, row, pt_scatter_row_bytes(shape, weighted),
                                           UINT64_MAX, &grid->part)) {
        grid->scatter = pt_scatter_new(queue, shape, weighted, grid->part);
        add_all(&feed, &grid->scatter, indices);
        grid->points = feed.count;
        if (is_first)
            add_notes(&feed, &grid->scatter, weighted);
    }
    pt_point_feed_close(&feed);
}
