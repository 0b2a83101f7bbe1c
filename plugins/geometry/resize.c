#include <pixtally/plugin.h>

#include "base/meaning.h"
#include "base/sizes.h"
#include "geometry/background.h"
#include "geometry/canvas.h"
#include "geometry/codes.h"
#include "geometry/resize/layout.h"
#include "geometry/resize/resampler.h"
#include "primitives/gaps/gaps.h"
#include "primitives/warp/mix.h"

typedef struct settings {
    pt_sizing sizing;
    pt_background background;
    pt_tap_cache taps;
} settings;

typedef struct resize_state {
    pt_resampler *resampler;
    pt_buffer *fill; /* one pixel of the padding, or NULL if the picture is the whole output */
} resize_state;

/* In the order of pt_sizing_rule. */
static const char *const rule_keys[] = {"fit", "cover", "pad", "exact", "width", "height", "scale"};

static bool read_sizing(const pt_filter *filter, pt_sizing *sizing, pt_error **error) {
    unsigned given = 0;
    for (unsigned rule = 0; rule < PT_SIZING_RULES; rule++)
        if (pt_filter_has(filter, rule_keys[rule])) {
            sizing->rule = rule;
            given++;
        }
    if (given == 2 && pt_filter_has(filter, "width") && pt_filter_has(filter, "height"))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "for both a width and a height, give {{fit=WxH}} to keep the proportions or "
                       "{{exact=WxH}} to stretch the picture");
    if (given != 1)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "give %s of {{fit}}, {{cover}}, {{pad}}, {{exact}}, {{width}}, {{height}} "
                       "and {{scale}}",
                       given ? "only one" : "one");
    if (sizing->rule != PT_SIZING_PAD && pt_filter_has(filter, "background"))
        return pt_fail(error, PT_ERROR_ARGUMENT, "{{background}} goes with {{pad}}");
    sizing->width = pt_filter_int(filter, "width");
    sizing->height = pt_filter_int(filter, "height");
    sizing->scale = pt_filter_real(filter, "scale");
    sizing->enlarges = pt_filter_bool(filter, "enlarge");
    if (sizing->rule < PT_SIZING_WIDTH) {
        double sides[PT_MAX_NUMBERS];
        size_t count = pt_filter_numbers(filter, rule_keys[sizing->rule], sides);
        sizing->width = (uint64_t)sides[0];
        sizing->height = (uint64_t)sides[count - 1];
    }
    return true;
}

static bool prepare(const pt_filter *filter, void **prepared, pt_error **error) {
    settings *made = pt_alloc_zeroed(1, sizeof *made, error);
    if (made && read_sizing(filter, &made->sizing, error) &&
        pt_background_parse(filter, &made->background, error)) {
        *prepared = made;
        return true;
    }
    pt_free(made);
    return false;
}

static void release(void *prepared) {
    settings *made = prepared;
    pt_tap_cache_clear(&made->taps);
    pt_free(made);
}

static pt_resizing resizing_of(const pt_filter *filter, const pt_layout *layout,
                               const pt_format *input, const pt_meaning *meaning) {
    pt_resizing resizing = {layout->across, layout->down, .kernel = PT_RESIZE_LANCZOS3};
    if (pt_filter_has(filter, "kernel"))
        resizing.kernel = (pt_resize_kernel)pt_filter_int(filter, "kernel");
    else if (pt_holds_codes(input, meaning))
        resizing.kernel = PT_RESIZE_NEAREST;
    if (pt_resize_axis_copies(&layout->across) && pt_resize_axis_copies(&layout->down))
        resizing.kernel = PT_RESIZE_NEAREST;
    return resizing;
}

static void estimate_time(pt_plan *plan, const pt_format *input, pt_resize_kernel kernel) {
    const pt_format *output = &plan->output;
    double pixels = (double)output->width * (double)output->height;
    if (kernel != PT_RESIZE_NEAREST)
        pixels += (double)input->width * (double)input->height;
    double samples = pixels * input->channels;
    bool is_fast = kernel == PT_RESIZE_NEAREST || (input->type == PT_U8 && !input->alpha);
    plan->cpu_seconds = samples * (is_fast ? 0.3e-9 : 1.2e-9);
    plan->gpu_seconds = 20e-6 + samples * (is_fast ? 2e-12 : 5e-12);
}

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *result,
                 pt_error **error) {
    const settings *given = pt_filter_prepared(filter);
    const pt_meaning *meaning = result->input_meaning;
    pt_layout layout = pt_layout_of(&given->sizing, input);
    pt_resizing resizing = resizing_of(filter, &layout, input, meaning);
    result->output.width = layout.width;
    result->output.height = layout.height;
    if (!pt_background_plan(&given->background, result, error))
        return false;
    result->to_input =
        (pt_transform){.xx = layout.across.scale,
                       .x0 = layout.across.start - (double)layout.left * layout.across.scale,
                       .yy = layout.down.scale,
                       .y0 = layout.down.start - (double)layout.top * layout.down.scale};
    if (pt_transform_is_identity(result->to_input) && pt_format_equal(input, &result->output))
        result->flags = PT_FRAME_UNCHANGED;
    result->detached = pt_resizing_should_accumulate(&resizing, input);
    result->passes = result->detached;
    result->needs = 0;
    estimate_time(result, input, resizing.kernel);
    if (resizing.kernel == PT_RESIZE_NEAREST)
        return true;
    result->needs = pt_mix_needs(input->type, pt_mix_needs_doubles(input->type));
    result->meaning->flags &= ~(uint32_t)PT_MEANING_CLASSES;
    if (pt_filter_bool(filter, "draft") && !pt_gaps_of(input, meaning).flags)
        result->draft = (uint32_t)fmin(layout.across.scale, layout.down.scale);
    return true;
}

static void follow_draft(pt_resize_axis *axis, uint64_t length, double scale, double offset) {
    *axis =
        (pt_resize_axis){length, axis->length, axis->start * scale + offset, axis->scale * scale};
}

/* The layout of what was planned, over the pixels that really come. */
static pt_layout layout_at(const pt_step *step, pt_resizing *resizing) {
    const pt_filter *filter = pt_step_filter(step);
    const settings *given = pt_filter_prepared(filter);
    const pt_plan *planned = pt_step_plan(step);
    const pt_format *input = pt_step_input(step);
    pt_transform to_draft = planned->to_draft;
    bool is_draft = pt_transform_is_known(to_draft);
    pt_layout layout = pt_layout_of(&given->sizing, is_draft ? &planned->full_input : input);
    if (is_draft) {
        follow_draft(&layout.across, input->width, to_draft.xx, to_draft.x0);
        follow_draft(&layout.down, input->height, to_draft.yy, to_draft.y0);
    }
    *resizing = resizing_of(filter, &layout, input, planned->input_meaning);
    resizing->accumulates = planned->detached;
    return layout;
}

/* The picture's row that lies at a row of the canvas, or else its top or its end. */
static uint64_t picture_row(const pt_layout *layout, uint64_t y) {
    return pt_clamp(y, layout->top, layout->top + layout->down.length) - layout->top;
}

static void input_rows(const pt_step *step, uint64_t top, uint64_t end, uint64_t *input_top,
                       uint64_t *input_end) {
    pt_resizing resizing;
    pt_layout layout = layout_at(step, &resizing);
    uint64_t first = pt_min(picture_row(&layout, top), layout.down.length - 1);
    uint64_t last = pt_max(picture_row(&layout, end), first + 1) - 1;
    *input_top = pt_resize_reach(&layout.down, resizing.kernel, first).first;
    *input_end = pt_tap_end(pt_resize_reach(&layout.down, resizing.kernel, last));
}

static void begin(pt_step *step) {
    settings *given = (settings *)pt_filter_prepared(pt_step_filter(step));
    const pt_plan *planned = pt_step_plan(step);
    resize_state *state = pt_step_state(step);
    pt_resizing resizing;
    if (planned->flags & PT_FRAME_UNCHANGED)
        return;
    layout_at(step, &resizing);
    state->resampler = pt_resampler_new(pt_step_queue(step), &given->taps, &resizing,
                                        pt_step_input(step), planned->input_meaning);
    if (given->sizing.rule == PT_SIZING_PAD)
        state->fill = pt_background_pixel(pt_step_queue(step), &given->background,
                                          planned->input_meaning, &planned->output);
}

static void accumulate(pt_step *step, const pt_band *input) {
    const resize_state *state = pt_step_state(step);
    pt_resampler_add(state->resampler, input);
}

static void pad(pt_step *step, const pt_band *input, const pt_band *output) {
    const resize_state *state = pt_step_state(step);
    pt_queue *queue = pt_step_queue(step);
    pt_resizing resizing;
    pt_layout layout = layout_at(step, &resizing);
    pt_format format = *pt_step_input(step);
    format.width = layout.across.length;
    format.height = layout.down.length;
    uint64_t top = picture_row(&layout, output->top);
    uint64_t rows = picture_row(&layout, output->top + output->rows) - top;
    pt_band picture = pt_band_new(queue, &format, top, pt_max(rows, 1));
    picture.rows = rows;
    if (rows)
        pt_resampler_make(state->resampler, input, &picture);
    pt_lay_on_canvas(queue, &picture, layout.left, layout.top, state->fill, output);
    pt_buffer_free(queue, &picture.buffer);
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    const resize_state *state = pt_step_state(step);
    if (!state->resampler)
        pt_band_copy(pt_step_queue(step), output, input);
    else if (state->fill)
        pad(step, input, output);
    else
        pt_resampler_make(state->resampler, input, output);
}

static void end(pt_step *step) {
    resize_state *state = pt_step_state(step);
    pt_resampler_free(&state->resampler);
    pt_buffer_free(pt_step_queue(step), &state->fill);
}

#define SIDE_PARAM(kind, name, label, shown, text)                                                 \
    &(const pt_param) {                                                                            \
        .size = sizeof(pt_param), .key = (name), .title = (label), .help = (text),                 \
        .placeholder = (shown), .type = (kind), .minimum = 1, .maximum = PT_RESIZE_LONGEST_SIDE    \
    }

static const pt_param scale_param = {
    .size = sizeof(pt_param),
    .key = "scale",
    .title = "Scale",
    .help = "Multiply both sides by this factor, such as 0.5 or 2.",
    .placeholder = "FACTOR",
    .type = PT_PARAM_REAL,
    .minimum = 1e-6,
    .maximum = 1e4,
};

static const pt_param enlarge_param = {
    .size = sizeof(pt_param),
    .key = "enlarge",
    .title = "Enlarge",
    .help = "To fit or pad, also enlarge a picture that is smaller than the box.",
    .type = PT_PARAM_BOOL,
};

/* In the order of pt_resize_kernel. */
static const pt_param kernel_param = {
    .size = sizeof(pt_param),
    .key = "kernel",
    .title = "Interpolation",
    .help = "How pixels are mixed. Without it, class maps and labels take the nearest pixel, and "
            "other images lanczos3.",
    .type = PT_PARAM_CHOICE,
    .choices = (const char *const[]){"lanczos3", "cubic", "linear", "area", "nearest", NULL},
};

static const pt_param draft_param = {
    .size = sizeof(pt_param),
    .key = "draft",
    .title = "Draft",
    .help = "Let a JPEG be decoded at a half, a quarter or an eighth of its size first, which is "
            "faster and a little less exact.",
    .type = PT_PARAM_BOOL,
};

static const pt_param *const params[] = {
    SIDE_PARAM(PT_PARAM_SIZE, "fit", "Fit", "WxH",
               "Shrink the picture until it lies inside this box; N is a square."),
    SIDE_PARAM(PT_PARAM_SIZE, "cover", "Cover", "WxH",
               "Fill this box, and crop what sticks out on both sides alike."),
    SIDE_PARAM(PT_PARAM_SIZE, "pad", "Pad", "WxH",
               "Fit the picture into this box, and fill the rest with the background."),
    SIDE_PARAM(PT_PARAM_SIZE, "exact", "Exact size", "WxH",
               "Stretch the picture to this size, whatever its proportions."),
    SIDE_PARAM(PT_PARAM_INT, "width", "Width", "N", "Make the picture this wide."),
    SIDE_PARAM(PT_PARAM_INT, "height", "Height", "N", "Make the picture this high."),
    &scale_param,
    &enlarge_param,
    &pt_background_param,
    &kernel_param,
    &draft_param,
    NULL,
};

const pt_descriptor pt_builtin_resize = {
    .size = sizeof(pt_descriptor),
    .name = "resize",
    .title = "Resize",
    .summary = "Shrink or enlarge the image to a size",
    .help = "Give one of fit, cover, pad, exact, width, height and scale. Sizes are those of the "
            "upright picture, and all but exact keep its proportions. Colours are weighted by "
            "alpha, and no-data has no weight. Resolution, pixel size and georeferencing follow.",
    .params = params,
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_NOT_ON_LAYERS,
    .types = PT_TYPES_ALL,
    .state_size = sizeof(resize_state),
    .prepare = prepare,
    .release = release,
    .plan = plan,
    .input_rows = input_rows,
    .begin = begin,
    .accumulate = accumulate,
    .apply = apply,
    .end = end,
};
