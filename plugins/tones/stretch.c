#include "primitives/convert/depth.h"
#include "tones/survey.h"

typedef struct stretch_state {
    pt_survey survey;
    pt_tones tones; /* for the lookup */
    bool stretches;
} stretch_state;

static bool prepare(const pt_filter *filter, void **prepared, pt_error **error) {
    (void)prepared;
    if (pt_filter_real(filter, "low") >= pt_filter_real(filter, "high"))
        return pt_fail(error, PT_ERROR_ARGUMENT, "{{low}} (%s) must be below {{high}} (%s)",
                       pt_filter_text(filter, "low"), pt_filter_text(filter, "high"));
    return true;
}

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *result,
                 pt_error **error) {
    (void)error;
    result->output.type = pt_depth_type(filter, input->type);
    pt_parts parts = pt_survey_parts(filter, input, result);
    pt_survey_plan(&parts, input, pt_survey_fine_passes(&parts), result);
    pt_survey_plan_lookup(&parts, input, result);
    return true;
}

static void begin(pt_step *step) {
    pt_survey *survey = pt_step_state(step);
    pt_survey_begin(step, survey);
    survey->pools_parts = true;
    survey->shares[0] = pt_filter_real(pt_step_filter(step), "low") / 100;
    survey->shares[1] = pt_filter_real(pt_step_filter(step), "high") / 100;
    pt_survey_open_fine(survey);
}

/* The first bin with a pixel whose cumulative share reaches `percent`. That is taken to nine
 * decimals, so that 0.1 means a thousandth and not the double beside it. */
static uint32_t percentile(const uint64_t *cumulative, uint32_t bins, double percent) {
    unsigned __int128 goal = (unsigned __int128)llround(percent * 1e9) * cumulative[bins - 1];
    uint32_t bin = 0;
    while (bin + 1 < bins &&
           (!cumulative[bin] || (unsigned __int128)cumulative[bin] * 100000000000 < goal))
        bin++;
    return bin;
}

/* Each plane's entries rise evenly from bin `low` to bin `high`. */
static pt_buffer *make_ramp(const pt_tones *tones, const pt_conversion *conversion, uint32_t low,
                            uint32_t high) {
    pt_type type = conversion->to;
    size_t bins = tones->rule.bins, count = bins * tones->rule.planes;
    float *levels = pt_alloc(count, sizeof *levels, pt_queue_error(tones->queue));
    if (!levels)
        return NULL;
    double lowest = pt_tones_lowest(type), span = conversion->new_white - lowest;
    for (size_t bin = 0; bin < bins; bin++) {
        double rise = bin < low ? 0 : bin < high ? (int32_t)(bin - low) : (int32_t)(high - low);
        double height = rise * span / (high - low);
        levels[bin] = (float)(type == PT_F32 ? height : rint(height) + lowest);
    }
    for (size_t at = bins; at < count; at++)
        levels[at] = levels[at - bins];
    pt_buffer *table = pt_table_from_levels(tones->queue, type, levels, count);
    pt_free(levels);
    return table;
}

/* False if the two bins are one level. */
static bool choose_curve(stretch_state *state, uint32_t low, uint32_t high) {
    pt_survey *survey = &state->survey;
    double first[2], last[2];
    pt_survey_bin_ends(survey, low, first);
    pt_survey_bin_ends(survey, high, last);
    if (low >= high || first[0] >= last[1])
        return false;
    state->tones = survey->curves->histogram->tones;
    if (state->tones.rule.by_value) {
        survey->curves->table = make_ramp(&state->tones, &survey->target.conversion, low, high);
        return true;
    }
    pt_histogram_options ramp = survey->options;
    ramp.bins = 1;
    ramp.low = first[0];
    ramp.high = last[1];
    state->tones = pt_tones_make(survey->queue, &survey->parts.format, &ramp);
    return true;
}

static void finalize(pt_step *step) {
    stretch_state *state = pt_step_state(step);
    const pt_filter *filter = pt_step_filter(step);
    if (!pt_survey_close_fine(&state->survey))
        return;
    pt_histogram *histogram = state->survey.curves->histogram;
    uint32_t bins = pt_histogram_bins(histogram);
    uint64_t *counts = pt_histogram_read(histogram);
    if (!counts)
        return;
    for (size_t at = bins; at < (size_t)bins * pt_histogram_planes(histogram); at++)
        counts[at % bins] += counts[at];
    for (uint32_t bin = 1; bin < bins; bin++)
        counts[bin] += counts[bin - 1];
    state->stretches = choose_curve(state, percentile(counts, bins, pt_filter_real(filter, "low")),
                                    percentile(counts, bins, pt_filter_real(filter, "high")));
    if (!state->stretches) {
        uint32_t least = percentile(counts, bins, 0), greatest = percentile(counts, bins, 100);
        /* A plain change of depth could lose the few levels that differ. */
        if (!pt_conversion_copies(&state->survey.parts.conversion))
            state->stretches = choose_curve(state, least, greatest);
        if (least < greatest)
            pt_step_note(step,
                         "both percentiles fall on one level, so %s stretched: lower {{low}}, "
                         "raise {{high}}, or leave that level out with {{nodata}}",
                         state->stretches ? "the whole range is" : "nothing is");
    }
    pt_free(counts);
}

static bool stretch_part(void *user, uint32_t part, const pt_band *in, const pt_band *mask,
                         const pt_band *out) {
    (void)part;
    const stretch_state *state = user;
    if (state->stretches)
        pt_survey_look_up(&state->survey, state->tones, state->survey.curves->table, in, mask, out);
    return state->stretches;
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    pt_survey_map(step, input, output, stretch_part);
}

static const pt_param low = {
    .size = sizeof(pt_param),
    .key = "low",
    .title = "Black point (%)",
    .help = "The percentile that becomes black.",
    .placeholder = "PERCENT",
    .type = PT_PARAM_REAL,
    .default_value = "0.5",
    .maximum = 100,
    .slider_maximum = 25,
    .layer_help = "This share of the pixels, the darkest, becomes pure black.",
};

static const pt_param high = {
    .size = sizeof(pt_param),
    .key = "high",
    .title = "White point (%)",
    .help = "The percentile that becomes white.",
    .placeholder = "PERCENT",
    .type = PT_PARAM_REAL,
    .default_value = "99.5",
    .maximum = 100,
    .slider_minimum = 75,
    .slider_maximum = 100,
    .layer_help = "All that is lighter than this share of the pixels becomes pure white.",
};

static const pt_param depth = {
    .size = sizeof(pt_param),
    .key = "depth",
    .title = "Depth",
    .help = "Stretch straight to unsigned 8 or 16 bits, or to 32-bit floats.",
    .type = PT_PARAM_CHOICE,
    .flags = PT_PARAM_NOT_ON_LAYERS,
    .choices = pt_depth_choices,
};

const pt_descriptor pt_builtin_stretch = {
    .size = sizeof(pt_descriptor),
    .name = "stretch",
    .title = "Stretch Contrast",
    .summary = "Map two percentiles onto black and white",
    .help = "Takes one pair of percentiles over all colour channels, so colours keep their "
            "balance, and maps the levels between them linearly onto the output's range.",
    .params = (const pt_param *const[]){&low, &high, &depth, &pt_param_mask, &pt_param_nodata,
                                        &pt_param_across, NULL},
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_ANY_ORIENTATION,
    .types = PT_TYPES_ALL,
    .state_size = sizeof(stretch_state),
    .prepare = prepare,
    .plan = plan,
    .begin = begin,
    .accumulate = pt_survey_accumulate,
    .finalize = finalize,
    .apply = apply,
    .end = pt_survey_end,
    .reference_hash = "c47057455b1570dcde9b293c5809e730",
    .task = PT_TASK_LIGHT,
    .layer_summary = "Make the darkest tones black and the lightest white",
};
