/* Two steps, both chosen from a thumbnail: a stretch of all colours alike, and then a lift of the
 * luma's shadows. Levels here are shares of the way from black to white. */
#include <pixtally/host.h>

#include "base/sizes.h"
#include "primitives/narrow/narrow.h"
#include "primitives/relight/relight.h"
#include "primitives/white/white.h"
#include "tones/lookup/lookup.h"

enum { MOST_CELLS = 300000, SURROUNDINGS_PART = 16 /* of the picture's mean side */ };

#define TAIL 0.002
/* Where the darkest and the lightest cells go. Their pixels reach a little further. */
#define NEW_DARKEST 0.02
#define NEW_LIGHTEST 0.96
/* The stretch is limited, the more so for a narrow range, which may be mere grain. */
#define MOST_GAIN 12
#define GAIN_PER_RANGE 40
/* Below this nothing can be brought out, so it is no reason to lift. */
#define EMPTY_BLACK 0.012
#define MOST_LIFT 10
/* A variance well above this is an edge between surroundings, and not detail within them. */
#define EDGE_VARIANCE 0.01F

/* In a well-exposed photograph, this share of the pixels reaches at least this level. */
static const struct { double share, level; } exposure[] = {{0.5, 0.39}, {0.3, 0.24}};

typedef struct enhance_state {
    pt_thumbnail thumbnail;
    bool changes;
    pt_tones stretch;
    pt_relighting lift;
} enhance_state;

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *plan, pt_error **error) {
    (void)filter;
    plan->flags = PT_FRAME_NEW_VALUES;
    return pt_relight_plan(input, plan, error);
}

static void begin(pt_step *step) {
    enhance_state *state = pt_step_state(step);
    state->thumbnail = pt_thumbnail_begin(step, pt_cells_shift(pt_step_input(step), MOST_CELLS));
}

static void accumulate(pt_step *step, const pt_band *input) {
    enhance_state *state = pt_step_state(step);
    pt_thumbnail_add(&state->thumbnail, input);
}

/* From 0 at `start` to 1 at `end`. */
static double ramp(double value, double start, double end) {
    return fmin(fmax((value - start) / (end - start), 0), 1);
}

/* A file that states no white may hold 12 bits in 16, or floats up to 255. */
static double white_of(const pt_step *step, double lightest) {
    const pt_format *input = pt_step_input(step);
    double white = pt_white_known(input, pt_step_plan(step)->input_meaning);
    if (white > 0)
        return white;
    white = pt_type_is_float(input->type) ? 1 : fmin(4095, pt_type_maximum(input->type));
    while (white < lightest)
        white = 2 * white + 1;
    return pt_type_is_float(input->type) && white == 3 ? lightest : white;
}

/* Stores the samples that become black and white. Each end moves only if it is far from home. */
static void choose_stretch(const pt_step *step, const pt_thumbnail *thumbnail, double strength,
                           double ends[2]) {
    double low = INFINITY, high = -INFINITY;
    for (uint32_t c = 0; c < thumbnail->cells.colors; c++) {
        low = fmin(low, pt_plane_quantile(thumbnail->means[c], thumbnail->counts.values, TAIL));
        high =
            fmax(high, pt_plane_quantile(thumbnail->means[c], thumbnail->counts.values, 1 - TAIL));
    }
    double black = fmin(low, 0), span = white_of(step, high) - black;
    low = (low - black) / span;
    high = (high - black) / span;
    /* Haze that has raised black has dulled white too. */
    double range = high - low, haze = ramp(low, 0.06, 0.2), down = haze * (low - NEW_DARKEST);
    double up = fmax(ramp(high, 0.85, 0.65), haze) * fmax(NEW_LIGHTEST - high, 0);
    double room = range * fmin(GAIN_PER_RANGE * range, MOST_GAIN - 1);
    double share = fmin(strength, 1) * (down + up > room ? room / (down + up) : 1);
    double gain = range > 0 ? 1 + share * (down + up) / range : 1;
    ends[0] = black + span * (low - (low - share * down) / gain);
    ends[1] = ends[0] + span / gain;
}

/* The darker a picture is, the further past the least that is well exposed it is lifted. */
static double choose_lift(pt_plane luma, pt_plane counts) {
    for (size_t i = 0, size = pt_plane_size(luma); i < size; i++)
        counts.values[i] *= luma.values[i] > EMPTY_BLACK;
    double lift = 0;
    for (size_t i = 0; i < PT_COUNT(exposure); i++) {
        double level = pt_plane_quantile(luma, counts.values, exposure[i].share);
        if (level == 0 || level >= exposure[i].level)
            continue;
        /* This solves pt_lift_gain for its lift. */
        double rise = 1.2 * (exposure[i].level - level), room = 1 - level;
        lift = fmax(lift, rise / (level * (room * room - rise)));
    }
    return fmin(lift, MOST_LIFT);
}

/* The slope and the intercept of a guided filter, which smooths the luma but not its edges. */
static void put_surroundings(const pt_relighting *lift, pt_plane luma, pt_error **error) {
    size_t size = pt_plane_size(luma), radius = (size_t)sqrt((double)size) / SURROUNDINGS_PART;
    pt_plane means = pt_plane_filtered(luma, PT_PLANE_BLUR, radius, error);
    for (size_t i = 0; i < size; i++)
        luma.values[i] *= luma.values[i];
    pt_plane squares = pt_plane_filtered(luma, PT_PLANE_BLUR, radius, error);
    for (size_t i = 0; means.values && squares.values && i < size; i++) {
        float variance = fmaxf(squares.values[i] - means.values[i] * means.values[i], 0);
        squares.values[i] = variance / (variance + EDGE_VARIANCE);
        means.values[i] *= 1 - squares.values[i];
    }
    pt_plane planes[] = {squares, means};
    for (uint32_t i = 0; i < PT_COUNT(planes); i++) {
        pt_plane_apply(&planes[i], PT_PLANE_BLUR, radius, error);
        pt_relight_put_plane(lift, i, planes[i]);
        pt_free(planes[i].values);
    }
}

static void choose_steps(pt_step *step, enhance_state *state, double strength) {
    const pt_thumbnail *thumbnail = &state->thumbnail;
    const pt_tones *tones = &thumbnail->cells.tones;
    double ends[2];
    choose_stretch(step, thumbnail, strength, ends);
    pt_histogram_options options = {.size = sizeof options,
                                    .planes = PT_PLANES_COLOR,
                                    .bins = 1,
                                    .low = ends[0],
                                    .high = ends[1],
                                    .clamp = true,
                                    .has_nodata = tones->rule.has_nodata,
                                    .nodata = tones->rule.nodata};
    state->stretch = pt_tones_make(tones->queue, &tones->format, &options);
    pt_plane luma = pt_thumbnail_luma(thumbnail);
    for (size_t i = 0, size = pt_plane_size(luma); i < size; i++)
        luma.values[i] = pt_tone_position(&state->stretch.rule, luma.values[i]);
    state->lift = pt_relight_begin(step, thumbnail, PT_RELIGHT_LIFT);
    state->lift.rule.lift = (float)(strength * choose_lift(luma, thumbnail->counts));
    put_surroundings(&state->lift, luma, pt_step_error(step));
    pt_free(luma.values);
}

static void finalize(pt_step *step) {
    enhance_state *state = pt_step_state(step);
    double strength = pt_filter_real(pt_step_filter(step), "strength");
    state->changes = pt_thumbnail_finish(&state->thumbnail) && strength > 0;
    if (state->changes)
        choose_steps(step, state, strength);
    pt_thumbnail_clear(&state->thumbnail);
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    const enhance_state *state = pt_step_state(step);
    pt_queue *queue = pt_step_queue(step);
    if (!state->changes) {
        pt_band_copy(queue, output, input);
        return;
    }
    pt_band pixels = pt_narrow(queue, input, pt_step_plan(step)->input_meaning);
    pt_band stretched = pt_band_new(queue, &pixels.format, input->top, input->rows);
    pt_lookup(&state->stretch, &state->lift.target, NULL, &pixels, NULL, &stretched);
    pt_relight(step, &state->lift, &stretched, output);
    pt_buffer_free(queue, &stretched.buffer);
    pt_narrow_free(queue, &pixels, input);
}

static void end(pt_step *step) {
    enhance_state *state = pt_step_state(step);
    pt_thumbnail_clear(&state->thumbnail);
    pt_buffer_free(pt_step_queue(step), &state->lift.field);
}

static const pt_param strength_param = {
    .size = sizeof(pt_param),
    .key = "strength",
    .title = "Strength",
    .help = "0 changes nothing, and above 1 the shadows are lifted further.",
    .placeholder = "S",
    .type = PT_PARAM_REAL,
    .default_value = "1",
    .maximum = 4,
    .slider_maximum = 2,
};

const pt_descriptor pt_builtin_enhance = {
    .size = sizeof(pt_descriptor),
    .name = "enhance",
    .title = "Enhance Photograph",
    .summary = "Rescue a dark, backlit or hazy photograph",
    .help = "Stretches a narrow range of levels, and then lifts the shadows as far as they need, "
            "keeping colours, highlights and detail. A well-exposed photograph changes little.",
    .params = (const pt_param *const[]){&strength_param, NULL},
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_ADAPTS,
    .types = PT_TYPES_ALL,
    .state_size = sizeof(enhance_state),
    .plan = plan,
    .begin = begin,
    .accumulate = accumulate,
    .finalize = finalize,
    .apply = apply,
    .end = end,
    .reference_hash = "3d6979f49c73f5e81aff13546513acc6",
    .task = PT_TASK_LIGHT,
};
