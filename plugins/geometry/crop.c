#include <pixtally/plugin.h>

#include <inttypes.h>

#include "base/sizes.h"
#include "base/text.h"
#include "primitives/launch_rows.h"

extern const pt_program pt_program_crop;

enum { LEFT, TOP, WIDTH, HEIGHT };
enum { VECTOR_BYTES = 16 };

static bool prepare(const pt_filter *filter, void **prepared, pt_error **error) {
    const char *text = pt_filter_text(filter, "region");
    uint64_t *region = pt_alloc(4, sizeof *region, error);
    if (region && pt_parse_region(text, region)) {
        *prepared = region;
        return true;
    }
    pt_free(region);
    return pt_fail(error, PT_ERROR_ARGUMENT,
                   "{{region}} takes X,Y,WIDTH,HEIGHT in pixels, such as 0,0,80,20, not '%s'",
                   text);
}

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *result,
                 pt_error **error) {
    const uint64_t *region = pt_filter_prepared(filter);
    if (region[LEFT] + region[WIDTH] > input->width || region[TOP] + region[HEIGHT] > input->height)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "the region %s reaches outside the image, which is %" PRIu64 " x %" PRIu64,
                       pt_filter_text(filter, "region"), input->width, input->height);
    result->output.width = region[WIDTH];
    result->output.height = region[HEIGHT];
    result->to_input =
        (pt_transform){.xx = 1, .x0 = (double)region[LEFT], .yy = 1, .y0 = (double)region[TOP]};
    result->needs = 0;
    double bytes = (double)pt_format_row_bytes(&result->output) * (double)region[HEIGHT];
    result->cpu_seconds = bytes / 10e9;
    result->gpu_seconds = 10e-6 + bytes / 1200e9;
    return true;
}

static void input_rows(const pt_step *step, uint64_t top, uint64_t end, uint64_t *input_top,
                       uint64_t *input_end) {
    const uint64_t *region = pt_filter_prepared(pt_step_filter(step));
    *input_top = region[TOP] + top;
    *input_end = region[TOP] + end;
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    const uint64_t *region = pt_filter_prepared(pt_step_filter(step));
    pt_queue *queue = pt_step_queue(step);
    size_t left_bytes = region[LEFT] * pt_format_pixel_bytes(&input->format);
    if (!pt_queue_device(queue)) {
        pt_band_write(queue, output, (const char *)pt_band_row(input, input->top) + left_bytes,
                      input->pitch);
        return;
    }
    uint64_t vectors = pt_divide_up(pt_format_row_bytes(&output->format), VECTOR_BYTES);
    pt_grid grid = pt_grid_for(queue, vectors * output->rows);
    PT_LAUNCH(queue, pt_kernel_get(queue, &pt_program_crop, "crop", NULL, NULL), grid,
              PT_BAND(input), PT_BAND(output), PT_VALUE(uint32_t, left_bytes),
              PT_VALUE(uint32_t, vectors), PT_VALUE(uint64_t, output->rows));
}

static const pt_param region_param = {
    .size = sizeof(pt_param),
    .key = "region",
    .title = "Region",
    .help = "The rectangle to keep: its left and top edges, counting from 0, and its size.",
    .placeholder = "X,Y,W,H",
    .type = PT_PARAM_TEXT,
    .flags = PT_PARAM_REQUIRED,
};

const pt_descriptor pt_builtin_crop = {
    .size = sizeof(pt_descriptor),
    .name = "crop",
    .title = "Crop",
    .summary = "Keep a rectangle of the image",
    .help = "The region is measured on the upright picture, and must lie inside it. Georeferencing "
            "moves with it.",
    .params = (const pt_param *const[]){&region_param, NULL},
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_NOT_ON_LAYERS,
    .types = PT_TYPES_ALL,
    .prepare = prepare,
    .release = pt_free,
    .plan = plan,
    .input_rows = input_rows,
    .apply = apply,
};
