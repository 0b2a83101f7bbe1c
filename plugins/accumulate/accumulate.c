#include "accumulate.h"

#include <inttypes.h>

#include "base/sizes.h"

static bool read_shape(const pt_filter *filter, pt_scatter_shape *shape, pt_error **error) {
    double sizes[PT_MAX_NUMBERS], ends[PT_MAX_NUMBERS];
    shape->axes = (unsigned)pt_filter_numbers(filter, "grid", sizes);
    if (shape->axes == 1)
        sizes[shape->axes++] = sizes[0];
    size_t ranges = pt_filter_numbers(filter, "extent", ends) / 2;
    if (ranges && ranges != shape->axes)
        return pt_fail(error, PT_ERROR_ARGUMENT, "{{grid}} has %u axes, but {{extent}} has %zu",
                       shape->axes, ranges);
    shape->size[2] = 1;
    for (size_t a = 0; a < shape->axes; a++) {
        shape->size[a] = (uint32_t)sizes[a];
        shape->low[a] = ranges ? ends[2 * a] : 0;
        shape->high[a] = ranges ? ends[2 * a + 1] : sizes[a];
    }
    shape->sigma = pt_filter_real(filter, "sigma");
    return pt_scatter_check(shape, error);
}

static bool read_term(const pt_filter *filter, pt_accumulate_settings *settings, pt_error **error) {
    settings->has_term = pt_filter_has(filter, "term");
    if (pt_filter_has(filter, "particles") && !settings->has_term)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "{{particles}} needs {{term}}, which says what each one adds");
    if (pt_filter_has(filter, "particles") && pt_filter_points(filter, "points"))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "give {{particles}} or a file of points, not both");
    if (!settings->has_term)
        return true;
    if (settings->shape.sigma > 0 || pt_filter_has(filter, "extent"))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "{{sigma}} and {{extent}} do not apply to {{term}}; write them into the "
                       "expression");
    return pt_term_parse(pt_filter_text(filter, "term"), &settings->term, error) ||
           pt_error_prefix(error, "{{term}}: ");
}

static bool prepare(const pt_filter *filter, void **prepared, pt_error **error) {
    pt_accumulate_settings *settings = pt_alloc_zeroed(1, sizeof *settings, error);
    if (settings && read_shape(filter, &settings->shape, error) &&
        read_term(filter, settings, error)) {
        *prepared = settings;
        return true;
    }
    pt_free(settings);
    return false;
}

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *result,
                 pt_error **error) {
    (void)input;
    const pt_accumulate_settings *settings = pt_filter_prepared(filter);
    const pt_scatter_shape *shape = &settings->shape;
    result->output = pt_format_make(shape->size[0], shape->size[1], 1, PT_F64);
    result->frames = shape->size[2];
    result->detached = true;
    result->flags = PT_FRAME_NEW_VALUES | PT_FRAME_NEW_COLOR | PT_FRAME_FOLDED |
                    (shape->axes == 3 ? PT_FRAME_VOLUME : 0);
    result->needs = PT_FEATURE_FP64;
    result->device_only = settings->has_term;

    /* Parsing stays on the host and outweighs plain adding, so only spreading earns a device. */
    const pt_points *points = pt_filter_points(filter, "points");
    double reached = points && shape->sigma > 0 ? (double)points->estimate : 0;
    for (unsigned a = 0; a < shape->axes; a++)
        reached *= fmin(2 * ceil(4 * shape->sigma) + 1, shape->size[a]);
    result->cpu_seconds = reached * 5e-10;
    result->gpu_seconds = reached * 1e-11;
    return pt_format_check(&result->output, error);
}

static void drop_part(pt_step *step) {
    pt_accumulator *grid = pt_step_state(step);
    pt_scatter_free(&grid->scatter);
    pt_buffer_free(pt_step_queue(step), &grid->terms.buffer);
}

static bool hold_row(pt_step *step, uint32_t row) {
    const pt_accumulate_settings *settings = pt_filter_prepared(pt_step_filter(step));
    pt_accumulator *grid = pt_step_state(step);
    const pt_accumulator before = *grid;
    if (row - grid->part.top >= grid->part.rows) {
        drop_part(step);
        (settings->has_term ? pt_accumulate_terms : pt_accumulate_points)(step, grid, row);
    }
    if (before.part.rows && grid->points != before.points)
        pt_fail(pt_step_error(step), PT_ERROR_DATA,
                "the points changed while they were being read");
    return !pt_queue_failed(pt_step_queue(step));
}

static void begin(pt_step *step) {
    const pt_accumulate_settings *settings = pt_filter_prepared(pt_step_filter(step));
    const uint32_t *size = settings->shape.size;
    uint64_t limit = pt_context_limit_pixels(pt_queue_context(pt_step_queue(step)));
    if ((uint64_t)size[0] * size[1] > limit)
        pt_fail(pt_step_error(step), PT_ERROR_LIMIT,
                "a slice of the grid has more than %" PRIu64 " cells; raise {{limit-pixels}}",
                limit);
    else
        hold_row(step, 0);
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    (void)input;
    pt_accumulator *grid = pt_step_state(step);
    uint64_t z = pt_step_frame(step), above = z * output->format.height;
    uint64_t top = output->top, end = top + output->rows;
    while (top < end && hold_row(step, (uint32_t)(above + top))) {
        uint64_t rows = pt_min(end, grid->part.top + grid->part.rows - above) - top;
        pt_band to = pt_band_slice(output, top, rows);
        if (grid->terms.buffer) {
            pt_band from = pt_band_slice(&grid->terms, above + top, rows);
            pt_band_copy(pt_step_queue(step), &to, &from);
        } else {
            pt_scatter_read(&grid->scatter, (uint32_t)z, &to);
        }
        top += rows;
    }
}

static const pt_param *const params[] = {
    &(const pt_param){
        .size = sizeof(pt_param),
        .key = "points",
        .title = "Points",
        .help = "A table with columns x and y, and perhaps z and weight.",
        .placeholder = "FILE",
        .type = PT_PARAM_POINTS,
    },
    &(const pt_param){
        .size = sizeof(pt_param),
        .key = "grid",
        .title = "Grid",
        .help = "The number of cells along x, y and, for a volume, z.",
        .placeholder = "WxH[xD]",
        .type = PT_PARAM_SIZE,
        .flags = PT_PARAM_REQUIRED | PT_PARAM_3D,
        .minimum = 1,
        .maximum = (double)PT_MAX_ROW_BYTES / sizeof(double),
    },
    &(const pt_param){
        .size = sizeof(pt_param),
        .key = "extent",
        .title = "Extent",
        .help = "The coordinates that the grid covers; without it, one unit a cell from 0.",
        .placeholder = "X0:X1,Y0:Y1[,Z0:Z1]",
        .type = PT_PARAM_RANGE,
        .flags = PT_PARAM_3D,
    },
    &(const pt_param){
        .size = sizeof(pt_param),
        .key = "sigma",
        .title = "Sigma",
        .help = "Spreads each point as a Gaussian of this standard deviation, in cells.",
        .placeholder = "CELLS",
        .type = PT_PARAM_REAL,
        .default_value = "0",
        .maximum = PT_SCATTER_MAX_SIGMA,
    },
    &(const pt_param){
        .size = sizeof(pt_param),
        .key = "term",
        .title = "Term",
        .help = "What each particle p adds to each cell i, j, k; it may use the table's columns, "
                "and needs an OpenCL device with doubles.",
        .placeholder = "EXPR",
        .type = PT_PARAM_TEXT,
    },
    &(const pt_param){
        .size = sizeof(pt_param),
        .key = "particles",
        .title = "Particles",
        .help = "Sums the term over this many particles, in place of a table's rows.",
        .placeholder = "N",
        .type = PT_PARAM_INT,
        .maximum = 0x1p53,
    },
    NULL,
};

const pt_descriptor pt_builtin_accumulate = {
    .size = sizeof(pt_descriptor),
    .name = "accumulate",
    .title = "Accumulate",
    .summary = "Add points or particles into a 2D or 3D grid",
    .help = "Streams a CSV file of points into one grid of doubles. Each point adds its weight, or "
            "1, to the cell that holds it, or to those around as a Gaussian. With a term, every "
            "particle adds any expression to every cell.",
    .params = params,
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_GENERATES | PT_FILTER_NOT_ON_LAYERS,
    .state_size = sizeof(pt_accumulator),
    .prepare = prepare,
    .release = pt_free,
    .plan = plan,
    .begin = begin,
    .apply = apply,
    .end = drop_part,
};
