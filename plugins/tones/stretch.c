#include "primitives/convert/convert.h"
#include "primitives/convert/depth.h"
#include "tones/lookup/lookup.h"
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
    pt_survey_plan(input, input->type == PT_F32, result);
    pt_survey_plan_lookup(input, result);
    result->output.type = pt_depth_type(filter, input->type);
    if (result->output.type != input->type)
        result->needs |= PT_CONVERT_NEEDS;
    return true;
}

static void begin(pt_step *step) {
    pt_survey *survey = pt_step_state(step);
    pt_survey_begin(step, survey, PT_PLANES_COLOR, 0);
    pt_survey_open_fine(step, survey, pt_step_input(step));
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
static pt_buffer *make_ramp(const pt_tones *tones, pt_type type, uint32_t low, uint32_t high) {
    size_t bins = tones->rule.bins, count = bins * tones->rule.planes;
    float *levels = pt_alloc(count, sizeof *levels, pt_queue_error(tones->queue));
    if (!levels)
        return NULL;
    double lowest = pt_tones_lowest(type), span = pt_type_maximum(type) - lowest;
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

static void choose_curve(pt_step *step, uint32_t low, uint32_t high) {
    stretch_state *state = pt_step_state(step);
    pt_survey *survey = &state->survey;
    state->tones = survey->histogram->tones;
    if (state->tones.rule.by_value) {
        survey->table = make_ramp(&state->tones, pt_step_plan(step)->output.type, low, high);
        return;
    }
    pt_histogram_options ramp = survey->options;
    ramp.bins = 1;
    ramp.low = pt_tones_edge(&survey->options, low);
    ramp.high = pt_tones_edge(&survey->options, high + 1);
    state->tones = pt_tones_make(pt_step_queue(step), pt_step_input(step), &ramp);
}

static void finalize(pt_step *step) {
    stretch_state *state = pt_step_state(step);
    const pt_filter *filter = pt_step_filter(step);
    if (!pt_survey_close_fine(step, &state->survey, pt_step_input(step)))
        return;
    pt_histogram *histogram = state->survey.histogram;
    uint32_t bins = pt_histogram_bins(histogram);
    uint64_t *counts = pt_histogram_read(histogram);
    if (!counts)
        return;
    for (size_t at = bins; at < (size_t)bins * pt_histogram_planes(histogram); at++)
        counts[at % bins] += counts[at];
    for (uint32_t bin = 1; bin < bins; bin++)
        counts[bin] += counts[bin - 1];
    uint32_t low = percentile(counts, bins, pt_filter_real(filter, "low"));
    uint32_t high = percentile(counts, bins, pt_filter_real(filter, "high"));
    state->stretches = low < high;
    if (state->stretches)
        choose_curve(step, low, high);
    else if (percentile(counts, bins, 0) < percentile(counts, bins, 100))
        pt_step_note(step, "both percentiles fall on one level, so nothing is stretched: lower "
                           "{{low}}, raise {{high}}, or leave that level out with {{nodata}}");
    pt_free(counts);
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    const stretch_state *state = pt_step_state(step);
    if (state->stretches)
        pt_lookup(&state->tones, state->survey.table, input, pt_survey_mask(step, input), output);
    else
        pt_convert(pt_step_queue(step), output, input);
}

static const pt_param low = {
    .size = sizeof(pt_param),
    .key = "low",
    .title = "Low percentile",
    .help = "The percentile that becomes black.",
    .placeholder = "PERCENT",
    .type = PT_PARAM_REAL,
    .default_value = "0.5",
    .maximum = 100,
    .slider_maximum = 25,
};

static const pt_param high = {
    .size = sizeof(pt_param),
    .key = "high",
    .title = "High percentile",
    .help = "The percentile that becomes white.",
    .placeholder = "PERCENT",
    .type = PT_PARAM_REAL,
    .default_value = "99.5",
    .maximum = 100,
    .slider_minimum = 75,
    .slider_maximum = 100,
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
    .types = PT_TYPES_COMMON,
    .max_channels = 4,
    .state_size = sizeof(stretch_state),
    .prepare = prepare,
    .plan = plan,
    .begin = begin,
    .accumulate = pt_survey_accumulate,
    .finalize = finalize,
    .apply = apply,
    .end = pt_survey_end,
    .reference_hash = "c47057455b1570dcde9b293c5809e730",
};
