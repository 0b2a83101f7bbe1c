/* One threshold is compared with the luma itself. Windows, for smoothing and for Sauvola's method,
 * work on the luma as levels of 16 bits, whose sums are exact. */
#include <float.h>

#include "base/sizes.h"
#include "primitives/histogram/histogram.h"
#include "primitives/narrow/narrow.h"
#include "primitives/threshold/threshold.h"
#include "primitives/white/white.h"
#include "scans/threshold/pixels.h"
#include "scans/threshold/triangle.h"
#include "scans/threshold/windows.h"

/* XCF files store these numbers. */
enum { OTSU, TRIANGLE, SAUVOLA };
enum { LIGHT, DARK };

typedef struct settings {
    int64_t method;
    bool has_value;
    uint32_t smoothing, window; /* both are radii */
    bool measures;              /* a first pass finds the range and the level of white */
} settings;

typedef struct threshold_state {
    settings asked;
    pt_tones tones, level_tones;
    pt_buffer *range, *white_totals;
    double white;
    pt_level_scale scale;
    pt_threshold *classes;
    pt_band held; /* the levels that the next smoothed rows of a pass still need */
    uint64_t smoothed_rows;
    bool has_objects;
    double threshold; /* of the luma, or of its levels after smoothing */
} threshold_state;

static settings settings_of(const pt_filter *filter, const pt_format *input,
                            const pt_meaning *meaning) {
    settings asked = {.method = pt_filter_int(filter, "method"),
                      .has_value = pt_filter_has(filter, "value"),
                      .smoothing = (uint32_t)pt_filter_int(filter, "smooth")};
    if (asked.method == SAUVOLA)
        asked.window = (uint32_t)pt_filter_int(filter, "window") / 2;
    asked.measures =
        (pt_narrow_format(input).type == PT_F32 && (asked.smoothing || asked.window)) ||
        (asked.window && !pt_white_known(input, meaning));
    return asked;
}

static bool prepare(const pt_filter *filter, void **prepared, pt_error **error) {
    (void)prepared;
    return !pt_filter_has(filter, "value") || pt_filter_int(filter, "method") == OTSU ||
           pt_fail(error, PT_ERROR_ARGUMENT, "give {{value}} or {{method}}, not both");
}

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *plan, pt_error **error) {
    if (input->color == PT_CMYK)
        return pt_fail(error, PT_ERROR_UNSUPPORTED, "CMYK has no luma; put gray before it");
    settings asked = settings_of(filter, input, plan->input_meaning);
    pt_format narrowed = pt_narrow_format(input);
    plan->output = pt_format_make(input->width, input->height, 1, PT_U8);
    plan->flags = PT_FRAME_NEW_VALUES | PT_FRAME_NEW_COLOR;
    plan->passes = asked.measures + (asked.has_value ? 0 : pt_threshold_passes(&narrowed));
    plan->halo = asked.smoothing + asked.window;
    /* Levels and their means, with the halo, and on a device the totals of columns. */
    plan->scratch = plan->halo ? 40 : 0;
    pt_narrow_plan(input, plan);
    double pixels = (double)input->width * (double)input->height;
    double bytes = (double)pt_format_pixel_bytes(input),
           windows = 2 * !!asked.smoothing + !!asked.window;
    plan->cpu_seconds = pixels * (0.5e-9 * bytes + 6e-9 * windows);
    plan->gpu_seconds = 150e-6 + pixels * (2e-12 * bytes + 40e-12 * windows);
    return true;
}

static pt_tones tones_of(pt_queue *queue, const pt_format *format, const pt_meaning *meaning) {
    pt_histogram_options options = {.size = sizeof options,
                                    .planes = PT_PLANES_LUMA,
                                    .bins = format->type == PT_F32,
                                    .high = 1,
                                    .clamp = true,
                                    .has_nodata = meaning && meaning->flags & PT_MEANING_NODATA,
                                    .nodata = meaning ? meaning->nodata : 0};
    return pt_tones_make(queue, format, &options);
}

static double level_of(const threshold_state *state, double luma) {
    return state->asked.smoothing ? (luma - state->scale.origin) * state->scale.scale : luma;
}

/* Once the scale of the levels is known. */
static void choose_threshold(pt_step *step) {
    threshold_state *state = pt_step_state(step);
    if (state->asked.has_value) {
        double value = pt_filter_real(pt_step_filter(step), "value");
        /* A float sample that prints as the value is not above it. */
        bool is_float = state->tones.format.type == PT_F32 && !state->asked.smoothing;
        state->threshold = is_float ? value : floor(level_of(state, value));
        state->has_objects = true;
        return;
    }
    bool smooths = state->asked.smoothing;
    state->classes = pt_threshold_new(pt_step_queue(step),
                                      smooths ? &state->level_tones.format : &state->tones.format,
                                      smooths ? NULL : pt_step_plan(step)->input_meaning);
    pt_threshold_expect_means(state->classes, 2 * state->asked.smoothing + 1);
    pt_threshold_expect_paper(state->classes, level_of(state, state->white));
}

static void begin(pt_step *step) {
    threshold_state *state = pt_step_state(step);
    const pt_format *input = pt_step_input(step);
    const pt_meaning *meaning = pt_step_plan(step)->input_meaning;
    pt_format narrowed = pt_narrow_format(input), levels = threshold_levels_format(input);
    state->asked = settings_of(pt_step_filter(step), input, meaning);
    state->tones = tones_of(pt_step_queue(step), &narrowed, meaning);
    state->level_tones = tones_of(pt_step_queue(step), &levels, NULL);
    state->white = meaning->white > 0 ? meaning->white : pt_type_maximum(input->type);
    state->scale.origin = input->type == PT_I16 && !state->asked.window ? INT16_MIN : 0;
    state->scale.scale = 1;
    if (state->asked.measures) {
        state->range = pt_step_buffer(step, PT_RANGE_BYTES);
        state->white_totals = pt_step_buffer(step, PT_WHITE_BYTES);
    } else {
        choose_threshold(step);
    }
}

static void end_measuring(pt_step *step) {
    threshold_state *state = pt_step_state(step);
    pt_queue *queue = pt_step_queue(step);
    pt_type type = state->tones.format.type;
    if (pt_step_plan(step)->input_meaning->white <= 0)
        state->white = pt_white_found(queue, state->white_totals, type);
    double least = 0, greatest = 0;
    if (type == PT_F32 && pt_range_read(queue, state->range, &least, &greatest)) {
        /* Sauvola's formula measures from black. */
        least = state->asked.window ? 0 : least;
        double span = fmax(greatest - least, fmax(fabs(least) * 0x1p-7, 0x1p-100));
        state->scale = (pt_level_scale){(float)least, (float)(UINT16_MAX / span)};
    }
    choose_threshold(step);
}

/* A pass has no halo, so the last rows of each band wait for the next. */
static void count_smoothed(threshold_state *state, const pt_band *pixels) {
    pt_queue *queue = state->tones.queue;
    const pt_format *format = &state->level_tones.format;
    uint64_t radius = state->asked.smoothing, end = pixels->top + pixels->rows;
    uint64_t first = pixels->top ? state->smoothed_rows : 0, top = first - pt_min(first, radius);
    pt_band levels = pt_band_new(queue, format, top, end - top);
    if (pixels->top > top) {
        pt_band to = pt_band_slice(&levels, top, pixels->top - top);
        pt_band from = pt_band_slice(&state->held, top, to.rows);
        pt_band_copy(queue, &to, &from);
    }
    pt_buffer_free(queue, &state->held.buffer);
    state->held = levels;
    pt_band fresh = pt_band_slice(&levels, pixels->top, pixels->rows);
    threshold_levels(&state->tones, pixels, &fresh, state->scale);
    state->smoothed_rows = end == format->height ? end : end - pt_min(end, radius);
    if (state->smoothed_rows == first)
        return;
    pt_band means = pt_band_new(queue, format, first, state->smoothed_rows - first);
    threshold_smooth(queue, &levels, &means, state->asked.smoothing);
    pt_threshold_add(state->classes, &means, NULL);
    pt_buffer_free(queue, &means.buffer);
}

static void accumulate(pt_step *step, const pt_band *input) {
    threshold_state *state = pt_step_state(step);
    pt_queue *queue = pt_step_queue(step);
    const pt_meaning *meaning = pt_step_plan(step)->input_meaning;
    pt_band pixels = pt_narrow(queue, input, meaning);
    if (!state->classes) {
        pt_white_add(queue, state->white_totals, &pixels, meaning);
        if (pixels.format.type == PT_F32)
            pt_range_add(&state->tones, &pixels, NULL, state->range);
    } else if (state->asked.smoothing) {
        count_smoothed(state, &pixels);
    } else {
        pt_threshold_add(state->classes, &pixels, NULL);
    }
    pt_narrow_free(queue, &pixels, input);
}

static void finalize(pt_step *step) {
    threshold_state *state = pt_step_state(step);
    pt_buffer_free(pt_step_queue(step), &state->held.buffer);
    if (!state->classes) {
        end_measuring(step);
        return;
    }
    if (!pt_threshold_end_pass(state->classes))
        return;
    pt_step_end_passes(step);
    const pt_luma_classes *classes = pt_threshold_classes(state->classes);
    state->has_objects = classes->has_objects;
    state->threshold = classes->threshold;
    if (classes->has_objects && state->asked.method == TRIANGLE)
        state->threshold = pt_threshold_bin_top(
            state->classes, threshold_triangle_bin(classes->counts, classes->bins));
}

static void mark_in_windows(pt_step *step, const pt_band *pixels, const pt_band *output,
                            bool marks_dark) {
    const threshold_state *state = pt_step_state(step);
    pt_queue *queue = pt_step_queue(step);
    const pt_format *format = &state->level_tones.format;
    uint32_t window = state->asked.window;
    pt_band levels = pt_band_new(queue, format, pixels->top, pixels->rows);
    threshold_levels(&state->tones, pixels, &levels, state->scale);
    if (state->asked.smoothing) {
        uint64_t top = output->top - pt_min(output->top, window);
        uint64_t end = pt_min(output->top + output->rows + window, format->height);
        pt_band means = pt_band_new(queue, format, top, end - top);
        threshold_smooth(queue, &levels, &means, state->asked.smoothing);
        pt_buffer_free(queue, &levels.buffer);
        levels = means;
    }
    double k = pt_filter_real(pt_step_filter(step), "k"), r = state->white / 2 * state->scale.scale;
    if (window)
        threshold_sauvola(queue, &levels, output, window,
                          (pt_sauvola){(float)k, (float)(k / fmax(r, 64)), marks_dark});
    else
        threshold_mark(&state->level_tones, &levels, output, (float)state->threshold, marks_dark);
    pt_buffer_free(queue, &levels.buffer);
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    const threshold_state *state = pt_step_state(step);
    pt_queue *queue = pt_step_queue(step);
    bool marks_dark = pt_filter_int(pt_step_filter(step), "objects") == DARK;
    pt_band pixels = pt_narrow(queue, input, pt_step_plan(step)->input_meaning);
    if (!state->has_objects)
        threshold_mark(&state->tones, &pixels, output, INFINITY, false);
    else if (pt_step_plan(step)->halo)
        mark_in_windows(step, &pixels, output, marks_dark);
    else
        threshold_mark(&state->tones, &pixels, output, (float)state->threshold, marks_dark);
    pt_narrow_free(queue, &pixels, input);
}

static void end(pt_step *step) {
    threshold_state *state = pt_step_state(step);
    pt_buffer_free(pt_step_queue(step), &state->held.buffer);
    pt_threshold_free(&state->classes);
}

static const pt_param method_param = {
    .size = sizeof(pt_param),
    .key = "method",
    .title = "Method",
    .help = "otsu separates two classes of levels, triangle finds a few objects on a large "
            "background, and sauvola follows the light across a page.",
    .type = PT_PARAM_CHOICE,
    .default_value = "otsu",
    .choices = (const char *const[]){"otsu", "triangle", "sauvola", NULL},
    .choice_titles =
        (const char *const[]){"One level for the whole picture",
                              "One level, for a few faint objects", "Follow uneven lighting"},
    .layer_help = "How to find the level that parts the objects from their background.",
};

static const pt_param objects_param = {
    .size = sizeof(pt_param),
    .key = "objects",
    .title = "Objects are",
    .help = "Which side of the threshold is marked with white.",
    .type = PT_PARAM_CHOICE,
    .default_value = "light",
    .choices = (const char *const[]){"light", "dark", NULL},
};

static const pt_param smooth_param = {
    .size = sizeof(pt_param),
    .key = "smooth",
    .title = "Smoothing",
    .help = "First averages each pixel with those up to this far away.",
    .placeholder = "N",
    .type = PT_PARAM_INT,
    .default_value = "0",
    .maximum = 100,
    .slider_maximum = 10,
};

static const pt_param value_param = {
    .size = sizeof(pt_param),
    .key = "value",
    .title = "Fixed level",
    .help = "The threshold itself, in the samples' own units, in place of a method.",
    .placeholder = "V",
    .type = PT_PARAM_REAL,
    .flags = PT_PARAM_EXPERT,
    .minimum = -FLT_MAX,
    .maximum = FLT_MAX,
    .slider_maximum = 255,
    .layer_help =
        "Your own level, such as 128 in an 8-bit picture. Leave it empty to have one found.",
};

static const pt_param window_param = {
    .size = sizeof(pt_param),
    .key = "window",
    .title = "Uneven lighting: area size",
    .help = "The side of sauvola's window in pixels; an even one grows by 1.",
    .placeholder = "N",
    .type = PT_PARAM_INT,
    .flags = PT_PARAM_EXPERT,
    .default_value = "51",
    .minimum = 2,
    .maximum = 2 * THRESHOLD_MAX_RADIUS + 1,
    .slider_minimum = 3,
    .slider_maximum = 201,
    .layer_help = "The size in pixels of the area in which the light is judged. Keep it larger "
                  "than a letter.",
};

static const pt_param k_param = {
    .size = sizeof(pt_param),
    .key = "k",
    .title = "Uneven lighting: strictness",
    .help = "How far below the mean of a flat window sauvola puts the threshold, as a fraction of "
            "that mean.",
    .placeholder = "K",
    .type = PT_PARAM_REAL,
    .flags = PT_PARAM_EXPERT,
    .default_value = "0.2",
    .minimum = -1,
    .maximum = 1,
    .layer_help = "Higher values mark only what stands out more from its surroundings.",
};

const pt_descriptor pt_builtin_threshold = {
    .size = sizeof(pt_descriptor),
    .name = "threshold",
    .title = "Automatic Threshold",
    .summary = "Mark the light or the dark objects in a mask",
    .help = "Makes a mask of 8 bits with 255 where the luma is above a threshold, or else where it "
            "is not. Noise alone and blank paper have no objects, and transparent and no-data "
            "pixels are never marked.",
    .params = (const pt_param *const[]){&method_param, &objects_param, &smooth_param, &value_param,
                                        &window_param, &k_param, NULL},
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_MAKES_CLASSES | PT_FILTER_ADAPTS,
    .types = PT_TYPES_ALL,
    .max_channels = 4,
    .state_size = sizeof(threshold_state),
    .prepare = prepare,
    .plan = plan,
    .begin = begin,
    .accumulate = accumulate,
    .finalize = finalize,
    .apply = apply,
    .end = end,
    .reference_hash = "b2619c848e5ae54ce3659a6409df0bd5",
    .task = PT_TASK_OBJECTS,
    .layer_summary = "Make the light or the dark objects white, and the rest black",
};
