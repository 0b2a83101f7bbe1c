/* rotate and flip. */
#include <pixtally/plugin.h>

#include <math.h>

#include "base/meaning.h"
#include "geometry/background.h"
#include "geometry/canvas.h"
#include "geometry/codes.h"
#include "primitives/warp/warp.h"

enum { HORIZONTAL, VERTICAL };

static bool is_quarter_turn(const pt_filter *filter) {
    return fmod(pt_filter_real(filter, "angle"), 90) == 0;
}

static pt_warp_sampling sampling_of(const pt_filter *filter, const pt_format *input,
                                    const pt_meaning *meaning) {
    if (is_quarter_turn(filter))
        return PT_WARP_NEAREST;
    if (pt_filter_has(filter, "kernel"))
        return (pt_warp_sampling)pt_filter_int(filter, "kernel");
    return pt_holds_codes(input, meaning) ? PT_WARP_NEAREST : PT_WARP_CUBIC;
}

/* A map that keeps each pixel in its row needs no look at the whole image. */
static void plan_warp(pt_plan *plan, pt_transform to_input, pt_warp_sampling sampling) {
    plan->to_input = to_input;
    plan->detached = to_input.yx != 0 || to_input.yy != 1 || sampling != PT_WARP_NEAREST;
    plan->passes = plan->detached;
    plan->flags = pt_transform_is_identity(to_input) ? PT_FRAME_UNCHANGED : 0;
    plan->needs = sampling == PT_WARP_NEAREST ? 0 : pt_warp_needs(plan->output.type);
    plan->cpu_seconds = pt_warp_cpu_seconds(&plan->output, sampling);
    if (sampling == PT_WARP_NEAREST && (to_input.xx == 0 || to_input.yx == 0)) {
        double bytes = (double)pt_format_row_bytes(&plan->output) * (double)plan->output.height;
        plan->cpu_seconds = bytes * (to_input.xx == 0 ? 0.4e-9 : 0.15e-9);
    }
    plan->gpu_seconds = pt_warp_gpu_seconds(&plan->output, sampling);
    if (sampling != PT_WARP_NEAREST)
        plan->meaning->flags &= ~(uint32_t)PT_MEANING_CLASSES;
}

static bool prepare_rotate(const pt_filter *filter, void **prepared, pt_error **error) {
    pt_background background;
    if (!pt_background_parse(filter, &background, error))
        return false;
    pt_background *kept = *prepared = pt_alloc(1, sizeof background, error);
    if (kept)
        *kept = background;
    return kept != NULL;
}

static bool plan_rotate(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                        pt_error **error) {
    double angle = pt_filter_real(filter, "angle");
    plan->output = pt_warp_rotated_format(angle, input);
    if (!is_quarter_turn(filter) && !pt_background_plan(pt_filter_prepared(filter), plan, error))
        return false;
    plan_warp(plan, pt_warp_rotation(angle, input, &plan->output),
              sampling_of(filter, input, plan->input_meaning));
    return true;
}

static bool plan_flip(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                      pt_error **error) {
    (void)error;
    plan_warp(plan,
              pt_filter_int(filter, "axis") == HORIZONTAL
                  ? (pt_transform){.xx = -1, .x0 = (double)input->width, .yy = 1}
                  : (pt_transform){.xx = 1, .yy = -1, .y0 = (double)input->height},
              PT_WARP_NEAREST);
    return true;
}

/* The input's size, with the channels that the background asks for. */
static pt_format widened_format(const pt_step *step) {
    pt_format format = pt_step_plan(step)->output;
    format.width = pt_step_input(step)->width;
    format.height = pt_step_input(step)->height;
    return format;
}

static void begin(pt_step *step) {
    pt_warp **warp = pt_step_state(step);
    pt_format format = widened_format(step);
    if (pt_step_plan(step)->detached)
        *warp = pt_warp_new(pt_step_queue(step), &format, pt_step_plan(step)->meaning);
}

static void accumulate(pt_step *step, const pt_band *input) {
    pt_queue *queue = pt_step_queue(step);
    pt_warp **warp = pt_step_state(step);
    pt_format format = widened_format(step);
    if (format.channels == input->format.channels) {
        pt_warp_put(*warp, input);
        return;
    }
    pt_band widened = pt_band_new(queue, &format, input->top, input->rows);
    pt_lay_on_canvas(queue, input, 0, 0, NULL, &widened);
    pt_warp_put(*warp, &widened);
    pt_buffer_free(queue, &widened.buffer);
}

static void finalize_rotate(pt_step *step) {
    const pt_filter *filter = pt_step_filter(step);
    const pt_plan *plan = pt_step_plan(step);
    pt_warp **warp = pt_step_state(step);
    double *fill = is_quarter_turn(filter)
                       ? NULL
                       : pt_background_samples(pt_filter_prepared(filter), plan->input_meaning,
                                               &plan->output, pt_step_error(step));
    pt_warp_sampling sampling = sampling_of(filter, pt_step_input(step), plan->input_meaning);
    pt_warp_set_map(*warp, &(pt_warp_map){plan->to_input, sampling, fill});
    pt_free(fill);
}

static void finalize_flip(pt_step *step) {
    pt_warp **warp = pt_step_state(step);
    pt_warp_set_map(*warp, &(pt_warp_map){pt_step_plan(step)->to_input, PT_WARP_NEAREST, NULL});
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    pt_warp **warp = pt_step_state(step);
    if (input)
        pt_warp_within_rows(pt_step_queue(step), pt_step_plan(step)->to_input, input, output);
    else
        pt_warp_get(*warp, output);
}

static void end(pt_step *step) {
    pt_warp_free(pt_step_state(step));
}

static const pt_param angle_param = {
    .size = sizeof(pt_param),
    .key = "angle",
    .title = "Angle",
    .help = "How far to turn the picture clockwise; a negative angle turns it the other way.",
    .placeholder = "DEGREES",
    .type = PT_PARAM_REAL,
    .flags = PT_PARAM_REQUIRED,
    .minimum = -3600,
    .maximum = 3600,
};

/* In the order of pt_warp_sampling. */
static const pt_param kernel_param = {
    .size = sizeof(pt_param),
    .key = "kernel",
    .title = "Interpolation",
    .help = "How to find the values between pixels. Without it, class maps and labels take the "
            "nearest pixel, and other images are cubic.",
    .type = PT_PARAM_CHOICE,
    .choices = (const char *const[]){"cubic", "linear", "nearest", NULL},
};

static const pt_param axis_param = {
    .size = sizeof(pt_param),
    .key = "axis",
    .title = "Direction",
    .help = "Horizontal swaps left and right, and vertical swaps top and bottom.",
    .type = PT_PARAM_CHOICE,
    .default_value = "horizontal",
    .choices = (const char *const[]){"horizontal", "vertical", NULL},
};

#define TURNING                                                                                    \
    .size = sizeof(pt_descriptor), .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_NOT_ON_LAYERS,       \
    .types = PT_TYPES_ALL, .state_size = sizeof(pt_warp *), .begin = begin,                        \
    .accumulate = accumulate, .apply = apply, .end = end

const pt_descriptor pt_builtin_rotate = {
    TURNING,
    .name = "rotate",
    .title = "Rotate",
    .summary = "Turn the image by any angle",
    .help = "Quarter turns keep every pixel as it is. At other angles the canvas grows to hold the "
            "picture, colours are weighted by alpha, and no-data has no weight. Georeferencing and "
            "resolution turn with it.",
    .params = (const pt_param *const[]){&angle_param, &pt_background_param, &kernel_param, NULL},
    .prepare = prepare_rotate,
    .release = pt_free,
    .plan = plan_rotate,
    .finalize = finalize_rotate,
};

const pt_descriptor pt_builtin_flip = {
    TURNING,
    .name = "flip",
    .title = "Flip",
    .summary = "Mirror the image",
    .help = "The upright picture is mirrored, and its georeferencing with it.",
    .params = (const pt_param *const[]){&axis_param, NULL},
    .plan = plan_flip,
    .finalize = finalize_flip,
};
