#include "base/sizes.h"
#include "tones/samples.h"
#include "tones/survey.h"

enum { DEFAULT_BINS = 256 };

typedef struct histogram_state {
    pt_survey survey;
    bool lists_values; /* one bin a whole number, from `first_value` on */
    int64_t first_value;
    uint64_t *counts; /* of an image that the primitive does not take, counted on the host */
} histogram_state;

static bool finds_range(const pt_filter *filter, const pt_format *input) {
    size_t widest_whole = pt_filter_bool(filter, "auto-range") ? 1 : 2;
    return pt_type_size(input->type) > widest_whole && !pt_filter_has(filter, "range");
}

/* The whole numbers of the type that lie in --range. */
static void values_in_range(const pt_filter *filter, pt_type type, double *first, double *last) {
    double range[PT_MAX_NUMBERS] = {-INFINITY, INFINITY}, maximum = pt_type_maximum(type);
    if (pt_filter_has(filter, "range"))
        pt_filter_numbers(filter, "range", range);
    *first = fmax(ceil(range[0]), pt_type_is_signed(type) ? -maximum - 1 : 0);
    *last = fmin(floor(range[1]), maximum);
}

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *result,
                 pt_error **error) {
    double first, last;
    values_in_range(filter, input->type, &first, &last);
    if (!pt_type_is_float(input->type) && !pt_filter_has(filter, "bins") && first > last)
        return pt_fail(error, PT_ERROR_ARGUMENT, "{{range=%s}} holds no value of a %s image",
                       pt_filter_text(filter, "range"), pt_type_name(input->type));
    pt_parts parts = pt_survey_parts(filter, input, result);
    pt_survey_plan(&parts, input, 1 + finds_range(filter, input), result);
    return true;
}

/* The stated white level of unsigned integers, unless a range is given; else 0. */
static double white_of(const pt_step *step) {
    bool applies = !pt_type_is_signed(pt_step_input(step)->type) &&
                   !pt_filter_has(pt_step_filter(step), "range") &&
                   !pt_filter_bool(pt_step_filter(step), "auto-range");
    return applies ? floor(pt_step_plan(step)->input_meaning->white) : 0;
}

/* The options come with the range that was found, if one was sought. */
static void choose_bins(pt_step *step, histogram_state *state) {
    const pt_filter *filter = pt_step_filter(step);
    const pt_format *input = pt_step_input(step);
    pt_histogram_options *options = &state->survey.options;
    uint32_t bins = (uint32_t)pt_filter_int(filter, "bins");
    double first = state->survey.least, last = state->survey.greatest, range[PT_MAX_NUMBERS];
    bool has_range = pt_filter_numbers(filter, "range", range);
    if (!finds_range(filter, input)) {
        values_in_range(filter, input->type, &first, &last);
        options->low = has_range ? range[0] : first;
        options->high = has_range ? range[1] : (white_of(step) ? white_of(step) : last) + 1;
    }
    state->lists_values = !bins && !pt_type_is_float(input->type) && last - first < PT_MAX_BINS &&
                          fmax(-first, last) < 0x1p52;
    options->bins = bins ? bins : DEFAULT_BINS;
    options->clamp = false;
    if (!state->lists_values)
        return;
    state->first_value = (int64_t)first;
    bool is_narrowed = has_range || finds_range(filter, input);
    options->bins = is_narrowed || state->survey.parts.are_cut ? (uint32_t)(last - first) + 1 : 0;
    options->low = first - 0.5;
    options->high = last + 0.5;
}

static void open_counts(pt_step *step, histogram_state *state) {
    pt_survey *survey = &state->survey;
    const pt_format *input = pt_step_input(step);
    choose_bins(step, state);
    uint64_t cells = (uint64_t)input->channels * survey->options.bins;
    if (!pt_step_continue(step))
        return;
    if (!survey->parts.are_cut)
        survey->curves->histogram = pt_histogram_new(survey->queue, input, &survey->options);
    else if (!isfinite(survey->options.high - survey->options.low))
        pt_fail(pt_step_error(step), PT_ERROR_DATA,
                "the range is too wide to divide: give a narrower {{range}}, or name the outlier "
                "with {{nodata}}");
    else if (pt_survey_claim(survey, cells * sizeof *state->counts, "use fewer bins"))
        state->counts = pt_alloc_zeroed(cells, sizeof *state->counts, pt_step_error(step));
}

static void begin(pt_step *step) {
    histogram_state *state = pt_step_state(step);
    pt_survey *survey = &state->survey;
    pt_survey_begin(step, survey);
    survey->options.planes = PT_PLANES_ALL;
    if (!finds_range(pt_step_filter(step), pt_step_input(step)))
        open_counts(step, state);
    else if (!survey->parts.are_cut)
        pt_survey_open_range(survey, -INFINITY, INFINITY);
}

static void accumulate(pt_step *step, const pt_band *input) {
    histogram_state *state = pt_step_state(step);
    pt_survey *survey = &state->survey;
    const pt_band *mask = pt_survey_next_band(step, input);
    const pt_conversion *rule = &survey->parts.conversion;
    if (!survey->parts.are_cut)
        pt_survey_add(survey, input, mask);
    else if (state->counts)
        pt_samples_count(survey->queue, rule, &survey->options, input, mask, state->counts);
    else
        pt_samples_extend(survey->queue, rule, input->format.channels, input, mask, survey->ends);
}

static void finalize(pt_step *step) {
    pt_survey *survey = pt_step_state(step);
    if (pt_step_pass(step) + 1 == pt_step_plan(step)->passes)
        return;
    if (survey->range)
        pt_survey_close_range(survey);
    else if (survey->ends[0] <= survey->ends[1])
        pt_survey_set_range(survey, survey->ends[0], survey->ends[1]);
    open_counts(step, pt_step_state(step));
}

/* Values above a stated white level are listed only as far as they occur. */
static uint32_t rows_to_list(const pt_step *step, const histogram_state *state, uint32_t bins) {
    uint32_t rows = 0, channels = pt_step_input(step)->channels;
    if (!state->lists_values || !white_of(step) || state->first_value)
        return bins;
    for (size_t at = 0; at < (size_t)channels * bins; at++)
        rows = state->counts[at] ? (uint32_t)pt_max(rows, at % bins + 1) : rows;
    return (uint32_t)fmin(fmax(rows, white_of(step) + 1), bins);
}

static void report(pt_step *step, const histogram_state *state, uint32_t bins) {
    const pt_format *input = pt_step_input(step);
    union {
        int64_t value;
        double edge;
    } *labels = pt_alloc(bins, sizeof *labels, pt_step_error(step));
    char(*names)[PT_CHANNEL_NAME_SIZE] =
        pt_alloc(input->channels, sizeof *names, pt_step_error(step));
    pt_column *columns = pt_alloc(1 + input->channels, sizeof *columns, pt_step_error(step));
    if (labels && names && columns) {
        uint32_t rows = rows_to_list(step, state, bins);
        bool cumulates = pt_filter_bool(pt_step_filter(step), "cumulative");
        for (uint32_t bin = 0; bin < bins; bin++)
            if (state->lists_values)
                labels[bin].value = state->first_value + bin;
            else
                labels[bin].edge = pt_tones_edge(&state->survey.options, bin);
        *columns =
            (pt_column){"bin", state->lists_values ? PT_I64 : PT_F64, labels, sizeof *labels};
        for (uint32_t channel = 0; channel < input->channels; channel++) {
            uint64_t *counts = state->counts + (size_t)channel * bins;
            for (uint32_t bin = 1; cumulates && bin < bins; bin++)
                counts[bin] += counts[bin - 1];
            columns[1 + channel] =
                (pt_column){pt_format_channel_name(input, channel, names[channel]), PT_U64, counts,
                            sizeof *counts};
        }
        pt_step_table(step, "pixels", columns, 1 + input->channels, rows);
    }
    pt_free(columns);
    pt_free(names);
    pt_free(labels);
}

static void finish(pt_step *step) {
    histogram_state *state = pt_step_state(step);
    pt_histogram *histogram = state->survey.curves->histogram;
    if (histogram)
        state->counts = pt_histogram_read(histogram);
    if (state->counts)
        report(step, state, histogram ? pt_histogram_bins(histogram) : state->survey.options.bins);
}

static void end(pt_step *step) {
    histogram_state *state = pt_step_state(step);
    pt_free(state->counts);
    pt_survey_release(&state->survey);
}

static const pt_param cumulative = {
    .size = sizeof(pt_param),
    .key = "cumulative",
    .title = "Running total",
    .help = "Add to each bin's count those of the bins before it.",
    .type = PT_PARAM_BOOL,
    .layer_help = "Each bar also counts all darker pixels.",
};

static const pt_param bins = {
    .size = sizeof(pt_param),
    .key = "bins",
    .title = "Bars",
    .help = "The number of equal bins; without it, one for each integer value, or 256 for floats.",
    .placeholder = "N",
    .type = PT_PARAM_INT,
    .flags = PT_PARAM_EXPERT,
    .minimum = 1,
    .maximum = PT_MAX_BINS,
    .slider_minimum = 1,
    .slider_maximum = 1024,
    .layer_help = "How many bars to draw. 0 chooses it from the picture.",
};

static const pt_param range = {
    .size = sizeof(pt_param),
    .key = "range",
    .title = "Tonal range",
    .help = "Count only these values; without it, all that 8 or 16 bits hold, or the image's "
            "finite range.",
    .placeholder = "LO:HI",
    .type = PT_PARAM_RANGE,
    .flags = PT_PARAM_EXPERT,
    .layer_help = "The darkest and lightest level to count, such as 20:200. Leave it empty to suit "
                  "the picture.",
};

static const pt_param auto_range = {
    .size = sizeof(pt_param),
    .key = "auto-range",
    .title = "Fit the range",
    .help = "Cover only the range of the image's values at 16 bits too.",
    .type = PT_PARAM_BOOL,
    .flags = PT_PARAM_NOT_ON_LAYERS,
    .layer_default = "true",
};

const pt_descriptor pt_builtin_histogram = {
    .size = sizeof(pt_descriptor),
    .name = "histogram",
    .title = "Histogram",
    .summary = "Count the pixels at each level",
    .help = "Lists, for each bin, its value or lower edge and each channel's count. The top edge "
            "belongs to the last bin. Pixels that are masked out, no-data, NaN or fully "
            "transparent are not counted.",
    .params = (const pt_param *const[]){&cumulative, &bins, &range, &auto_range, &pt_param_mask,
                                        &pt_param_nodata, &pt_param_across, NULL},
    .flags = PT_FILTER_PLOTS,
    .types = PT_TYPES_ALL,
    .table = "pixels",
    .state_size = sizeof(histogram_state),
    .plan = plan,
    .begin = begin,
    .accumulate = accumulate,
    .finalize = finalize,
    .finish = finish,
    .end = end,
    .reference_hash = "unstable",
    .task = PT_TASK_MEASURE,
};
