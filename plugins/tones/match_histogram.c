#include "primitives/convert/convert.h"
#include "tones/lookup/lookup.h"
#include "tones/survey.h"

typedef struct match_state {
    pt_survey survey, reference;
} match_state;

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *result,
                 pt_error **error) {
    (void)filter, (void)error;
    pt_survey_plan(input, input->type == PT_F32, result);
    pt_survey_plan_lookup(input, result);
    return true;
}

/* A grey reference serves every channel, and an RGB one serves a grey image by its luma. */
static bool choose_planes(const pt_format *input, const pt_format *reference, pt_planes *planes,
                          pt_error **error) {
    uint32_t wanted = input->channels - input->alpha;
    uint32_t offered = reference->channels - reference->alpha;
    bool by_luma = wanted == 1 && reference->color == PT_RGB;
    *planes = by_luma ? PT_PLANES_LUMA : PT_PLANES_COLOR;
    if (!(PT_TYPES_COMMON & PT_TYPE_BIT(reference->type)))
        return pt_fail(
            error, PT_ERROR_UNSUPPORTED,
            "the reference has %s samples: convert it with {{depth=16}} or {{depth=float}}",
            pt_type_name(reference->type));
    if (!by_luma && offered != 1 && offered != wanted)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "the reference has %u colour channels and the image %u: use a reference "
                       "with as many, or a grey one",
                       offered, wanted);
    return true;
}

static void begin(pt_step *step) {
    match_state *state = pt_step_state(step);
    pt_survey *reference = &state->reference;
    const pt_format *format = pt_step_image_format(step, "reference");
    pt_survey_begin(step, &state->survey, PT_PLANES_COLOR, 0);
    reference->options = state->survey.options;
    if (!format || !choose_planes(pt_step_input(step), format, &reference->options.planes,
                                  pt_step_error(step)))
        return;
    pt_survey_open_fine(step, reference, format);
    do {
        pt_band band;
        for (uint64_t top = 0; top < format->height; top += band.rows) {
            if (!pt_step_image_rows(step, "reference", top, 0, &band) || !pt_step_continue(step))
                return;
            pt_survey_add(reference, &band, NULL);
        }
    } while (!pt_survey_close_fine(step, reference, format) && pt_step_continue(step));
    pt_survey_open_fine(step, &state->survey, pt_step_input(step));
}

/* What a bin of the reference stands for, as a sample of `type`. */
static float reference_level(const pt_survey *reference, uint32_t bin, pt_type type) {
    const pt_tones *tones = &reference->histogram->tones;
    double level = (double)bin + tones->rule.lowest;
    if (!tones->rule.by_value) {
        level = pt_tones_edge(&reference->options, bin + 1 < tones->rule.bins ? bin : bin + 1);
        level = (float)fmin(fmax(level, reference->least), reference->greatest);
    }
    return (float)pt_convert_value(type, tones->format.type, level);
}

static uint64_t total(const uint64_t *counts, uint32_t bins) {
    uint64_t sum = 0;
    for (uint32_t bin = 0; bin < bins; bin++)
        sum += counts[bin];
    return sum;
}

/* False if the reference is empty. */
static bool match_plane(const match_state *state, const uint64_t *counts,
                        const uint64_t *reference_counts, float *levels) {
    const pt_tones *tones = &state->survey.histogram->tones;
    uint32_t bins = tones->rule.bins,
             reference_bins = pt_histogram_bins(state->reference.histogram);
    unsigned __int128 all = total(counts, bins);
    unsigned __int128 reference_all = total(reference_counts, reference_bins);
    uint64_t cumulative = 0, reached = reference_counts[0];
    float level = 0;
    for (uint32_t bin = 0, match = 0; bin < bins && reference_all; bin++) {
        cumulative += counts[bin];
        while (reached * all < cumulative * reference_all)
            reached += reference_counts[++match];
        if (counts[bin])
            level = reference_level(&state->reference, match, tones->format.type);
        levels[bin] = level;
    }
    return reference_all;
}

static void finalize(pt_step *step) {
    match_state *state = pt_step_state(step);
    if (!pt_survey_close_fine(step, &state->survey, pt_step_input(step)))
        return;
    pt_histogram *own = state->survey.histogram, *reference = state->reference.histogram;
    size_t planes = pt_histogram_planes(own), bins = pt_histogram_bins(own);
    size_t reference_step = pt_histogram_planes(reference) > 1 ? pt_histogram_bins(reference) : 0;
    uint64_t *counts = pt_histogram_read(own), *reference_counts = pt_histogram_read(reference);
    float *levels = pt_alloc(planes * bins, sizeof *levels, pt_step_error(step));
    bool matched = counts && reference_counts && levels;
    for (size_t plane = 0; matched && plane < planes; plane++)
        matched =
            match_plane(state, counts + plane * bins, reference_counts + plane * reference_step,
                        levels + plane * bins) ||
            pt_fail(pt_step_error(step), PT_ERROR_DATA,
                    "the reference has no pixel to match: all are transparent, NaN or nodata");
    if (matched)
        state->survey.table = pt_table_from_levels(pt_step_queue(step), own->tones.format.type,
                                                   levels, planes * bins);
    pt_free(levels);
    pt_free(reference_counts);
    pt_free(counts);
}

static void end(pt_step *step) {
    match_state *state = pt_step_state(step);
    pt_survey_release(step, &state->survey);
    pt_survey_release(step, &state->reference);
}

static const pt_param reference = {
    .size = sizeof(pt_param),
    .key = "reference",
    .title = "Reference",
    .help = "The image whose histogram to take on; it may have any size.",
    .placeholder = "FILE",
    .type = PT_PARAM_IMAGE,
    .flags = PT_PARAM_REQUIRED,
};

const pt_descriptor pt_builtin_match_histogram = {
    .size = sizeof(pt_descriptor),
    .name = "match-histogram",
    .title = "Match Histogram",
    .summary = "Give an image the tones of another",
    .help = "Maps each value to the lowest value of the reference whose cumulative share is at "
            "least its own, channel by channel.",
    .params = (const pt_param *const[]){&reference, &pt_param_mask, &pt_param_nodata,
                                        &pt_param_across, NULL},
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_ANY_ORIENTATION,
    .types = PT_TYPES_COMMON,
    .max_channels = 4,
    .state_size = sizeof(match_state),
    .plan = plan,
    .begin = begin,
    .accumulate = pt_survey_accumulate,
    .finalize = finalize,
    .apply = pt_survey_apply,
    .end = end,
    .reference_hash = "e29d2cb96ecace4c3ab61585bad37542",
};
