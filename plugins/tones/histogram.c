#include <pixtally/scan.h>

#include "tones/survey.h"

enum { FLOAT_BINS = 256 };

typedef struct histogram_state {
    pt_survey survey;
    bool lists_values; /* one bin a whole number, from `first_value` on */
    int64_t first_value;
} histogram_state;

static bool finds_range(const pt_filter *filter, const pt_format *input) {
    return input->type == PT_F32 && !pt_filter_has(filter, "range");
}

/* The whole numbers of the type that lie in --range. */
static void values_in_range(const pt_filter *filter, pt_type type, double *first, double *last) {
    double range[PT_MAX_NUMBERS] = {-INFINITY, INFINITY};
    if (pt_filter_has(filter, "range"))
        pt_filter_numbers(filter, "range", range);
    *first = fmax(ceil(range[0]), pt_tones_lowest(type));
    *last = fmin(floor(range[1]), pt_type_maximum(type));
}

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *result,
                 pt_error **error) {
    double first, last;
    values_in_range(filter, input->type, &first, &last);
    if (input->type != PT_F32 && !pt_filter_has(filter, "bins") && first > last)
        return pt_fail(error, PT_ERROR_ARGUMENT, "{{range=%s}} holds no value of a %s image",
                       pt_filter_text(filter, "range"), pt_type_name(input->type));
    pt_survey_plan(input, finds_range(filter, input), result);
    return true;
}

static void begin(pt_step *step) {
    histogram_state *state = pt_step_state(step);
    pt_histogram_options *options = &state->survey.options;
    const pt_filter *filter = pt_step_filter(step);
    const pt_format *input = pt_step_input(step);
    uint32_t bins = (uint32_t)pt_filter_int(filter, "bins");
    double first, last, range[PT_MAX_NUMBERS];
    pt_survey_begin(step, &state->survey, PT_PLANES_ALL,
                    !bins && input->type == PT_F32 ? FLOAT_BINS : bins);
    options->clamp = false;
    if (finds_range(filter, input)) {
        pt_survey_open_range(step, &state->survey, input);
        return;
    }
    values_in_range(filter, input->type, &first, &last);
    state->lists_values = !options->bins;
    state->first_value = state->lists_values ? (int64_t)first : 0;
    options->low = first;
    options->high = last + 1;
    if (pt_filter_has(filter, "range") && state->lists_values) {
        options->bins = (uint32_t)(last - first) + 1;
        options->low -= 0.5;
        options->high -= 0.5;
    } else if (pt_filter_numbers(filter, "range", range)) {
        options->low = range[0];
        options->high = range[1];
    }
    state->survey.histogram = pt_histogram_new(pt_step_queue(step), input, options);
}

static void finalize(pt_step *step) {
    pt_survey *survey = pt_step_state(step);
    if (survey->range) {
        pt_survey_close_range(step, survey);
        survey->histogram =
            pt_histogram_new(pt_step_queue(step), pt_step_input(step), &survey->options);
    }
}

static void cumulate(pt_queue *queue, pt_histogram *histogram) {
    uint32_t bins = pt_histogram_bins(histogram);
    for (uint32_t plane = 0; plane < pt_histogram_planes(histogram); plane++) {
        pt_array counts = {pt_histogram_counts(histogram), sizeof(uint64_t) * plane * bins, PT_U64};
        pt_scan(queue, counts, counts, (pt_count){.most = bins}, PT_SCAN_INCLUSIVE);
    }
}

static void finish(pt_step *step) {
    const histogram_state *state = pt_step_state(step);
    pt_histogram *histogram = state->survey.histogram;
    uint32_t bins = pt_histogram_bins(histogram), planes = pt_histogram_planes(histogram);
    if (pt_filter_bool(pt_step_filter(step), "cumulative"))
        cumulate(pt_step_queue(step), histogram);
    union {
        int64_t value;
        double edge;
    } *labels = pt_alloc(bins, sizeof *labels, pt_step_error(step));
    uint64_t *counts = pt_histogram_read(histogram);
    if (labels && counts) {
        for (uint32_t bin = 0; bin < bins; bin++)
            if (state->lists_values)
                labels[bin].value = state->first_value + bin;
            else
                labels[bin].edge = pt_tones_edge(&state->survey.options, bin);
        char names[4][PT_CHANNEL_NAME_SIZE];
        pt_column columns[5] = {
            {"bin", state->lists_values ? PT_I64 : PT_F64, labels, sizeof *labels}};
        for (uint32_t plane = 0; plane < planes; plane++)
            columns[1 + plane] =
                (pt_column){pt_format_channel_name(&histogram->tones.format, plane, names[plane]),
                            PT_U64, counts + (size_t)plane * bins, sizeof *counts};
        pt_step_table(step, "pixels", columns, 1 + planes, bins);
    }
    pt_free(counts);
    pt_free(labels);
}

static const pt_param cumulative = {
    .size = sizeof(pt_param),
    .key = "cumulative",
    .title = "Cumulative",
    .help = "Add to each bin's count those of the bins before it.",
    .type = PT_PARAM_BOOL,
};

static const pt_param bins = {
    .size = sizeof(pt_param),
    .key = "bins",
    .title = "Bins",
    .help = "The number of equal bins; without it, one for each integer value, or 256 for floats.",
    .placeholder = "N",
    .type = PT_PARAM_INT,
    .minimum = 1,
    .maximum = PT_MAX_BINS,
    .slider_minimum = 1,
    .slider_maximum = 1024,
};

static const pt_param range = {
    .size = sizeof(pt_param),
    .key = "range",
    .title = "Range",
    .help = "Count only these values; without it, the integer type's, or the floats' finite range.",
    .placeholder = "LO:HI",
    .type = PT_PARAM_RANGE,
};

const pt_descriptor pt_builtin_histogram = {
    .size = sizeof(pt_descriptor),
    .name = "histogram",
    .title = "Histogram",
    .summary = "Count the pixels at each level",
    .help = "Lists, for each bin, its value or lower edge and each channel's count. The top edge "
            "belongs to the last bin. Pixels that are masked out, no-data, NaN or fully "
            "transparent are not counted.",
    .params = (const pt_param *const[]){&cumulative, &bins, &range, &pt_param_mask,
                                        &pt_param_nodata, &pt_param_across, NULL},
    .flags = PT_FILTER_PLOTS,
    .types = PT_TYPES_COMMON,
    .max_channels = 4,
    .table = "pixels",
    .state_size = sizeof(histogram_state),
    .plan = plan,
    .begin = begin,
    .accumulate = pt_survey_accumulate,
    .finalize = finalize,
    .finish = finish,
    .end = pt_survey_end,
    .reference_hash = "unstable",
};
