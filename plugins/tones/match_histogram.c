#include "tones/survey.h"

typedef struct match_state {
    pt_survey survey, reference;
    double ratio; /* of the image's white to the reference's */
    uint64_t matched, clamped;
    bool collapses; /* different levels of the reference were wanted, and are one in the image */
} match_state;

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *result,
                 pt_error **error) {
    (void)error;
    pt_parts parts = pt_survey_parts(filter, input, result);
    pt_survey_plan(&parts, input, pt_survey_fine_passes(&parts), result);
    pt_survey_plan_lookup(&parts, input, result);
    return true;
}

/* A grey reference serves every channel, and an RGB one serves a grey image by its luma. */
static bool choose_planes(const pt_format *input, const pt_format *reference, pt_planes *planes,
                          pt_error **error) {
    uint32_t wanted = input->channels - input->alpha;
    uint32_t offered = reference->channels - reference->alpha;
    bool by_luma = wanted == 1 && reference->color == PT_RGB;
    *planes = by_luma ? PT_PLANES_LUMA : PT_PLANES_COLOR;
    if (!by_luma && offered != 1 && offered != wanted)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "the reference has %u colour channels and the image %u: use a reference "
                       "with as many, or a grey one",
                       offered, wanted);
    return true;
}

/* A no-data value given as an option also serves a reference that has none. */
static pt_meaning meaning_of_reference(pt_step *step) {
    const pt_meaning *own = pt_step_image_meaning(step, "reference");
    const pt_meaning *input = pt_step_plan(step)->input_meaning;
    pt_meaning meaning = own ? *own : (pt_meaning){.size = sizeof meaning};
    if (pt_filter_has(pt_step_filter(step), "nodata") && !(meaning.flags & PT_MEANING_NODATA)) {
        meaning.flags |= input->flags & PT_MEANING_NODATA;
        meaning.nodata = input->nodata;
    }
    return meaning;
}

static void begin(pt_step *step) {
    match_state *state = pt_step_state(step);
    pt_survey *reference = &state->reference;
    const pt_format *format = pt_step_image_format(step, "reference");
    pt_planes planes;
    pt_survey_begin(step, &state->survey);
    if (!format || !choose_planes(pt_step_input(step), format, &planes, pt_step_error(step)))
        return;
    pt_meaning meaning = meaning_of_reference(step);
    pt_parts parts = pt_parts_make(format, format, &meaning, false, planes == PT_PLANES_LUMA);
    pt_survey_set_up(step, reference, &parts, planes);
    pt_survey_open_fine(reference);
    do {
        pt_band band;
        for (uint64_t top = 0; top < format->height; top += band.rows) {
            if (!pt_step_image_rows(step, "reference", top, 0, &band) || !pt_step_continue(step))
                return;
            pt_survey_add(reference, &band, NULL);
        }
    } while (!pt_survey_close_fine(reference) && pt_step_continue(step));
    state->ratio = state->survey.parts.conversion.white / parts.conversion.white;
    if (state->survey.parts.are_scaled) {
        state->survey.parts.scale = state->ratio / reference->parts.unit;
        state->survey.parts.offset = state->ratio * reference->parts.origin;
    }
    pt_survey_open_fine(&state->survey);
}

static double level_of_bin(const pt_survey *reference, uint32_t bin) {
    double ends[2];
    pt_survey_bin_ends(reference, bin, ends);
    if (!reference->options.bins)
        return ends[0];
    return (float)fmin(fmax(ends[bin + 1 == PT_MAX_BINS], reference->least), reference->greatest);
}

/* A level of the reference on the image's scale, not yet clamped. */
static double sample_of_level(const match_state *state, double level) {
    const pt_parts *parts = &state->reference.parts;
    double sample = parts->are_scaled ? level / parts->unit + parts->origin : level;
    return pt_type_is_float(state->survey.parts.conversion.to) ? sample * state->ratio
                                                               : rint(sample * state->ratio);
}

static uint64_t total(const uint64_t *counts, uint32_t bins) {
    uint64_t sum = 0;
    for (uint32_t bin = 0; bin < bins; bin++)
        sum += counts[bin];
    return sum;
}

/* False if the reference is empty. */
static bool match_plane(match_state *state, const uint64_t *counts,
                        const uint64_t *reference_counts, float *levels) {
    const pt_parts *parts = &state->survey.parts;
    const pt_conversion *output = &parts->conversion;
    uint32_t bins = pt_histogram_bins(state->survey.curves->histogram);
    uint32_t reference_bins = pt_histogram_bins(state->reference.curves->histogram);
    unsigned __int128 all = total(counts, bins);
    unsigned __int128 reference_all = total(reference_counts, reference_bins);
    uint64_t cumulative = 0, reached = reference_counts[0];
    double first = NAN, level = NAN;
    float entry = 0;
    for (uint32_t bin = 0, match = 0; bin < bins && reference_all; bin++) {
        cumulative += counts[bin];
        while (reached * all < cumulative * reference_all)
            reached += reference_counts[++match];
        if (counts[bin]) {
            level = level_of_bin(&state->reference, match);
            first = isnan(first) ? level : first;
            double sample = sample_of_level(state, level), held = sample;
            if (!pt_type_is_float(output->to))
                held = fmin(fmax(sample, output->lowest), output->new_white);
            state->clamped += held != sample ? counts[bin] : 0;
            entry = (float)(parts->are_scaled ? level : held);
        }
        levels[bin] = entry;
    }
    state->matched += cumulative;
    state->collapses &=
        sample_of_level(state, first) == sample_of_level(state, level) && first < level;
    return reference_all;
}

/* The counts of the reference for the image's plane number `plane`, which the caller frees. */
static uint64_t *read_reference(const pt_survey *reference, size_t plane, size_t *start) {
    size_t planes = pt_histogram_planes(reference->curves->histogram);
    plane %= planes * reference->parts.count;
    *start = plane % planes * pt_histogram_bins(reference->curves->histogram);
    return pt_histogram_read(reference->curves[plane / planes].histogram);
}

static void match_part(pt_step *step, uint32_t part) {
    match_state *state = pt_step_state(step);
    pt_histogram *own = state->survey.curves[part].histogram;
    size_t planes = pt_histogram_planes(own), bins = pt_histogram_bins(own);
    uint64_t *counts = pt_histogram_read(own);
    float *levels = pt_alloc(planes * bins, sizeof *levels, pt_step_error(step));
    bool matched = counts && levels;
    for (size_t plane = 0, start; matched && plane < planes; plane++) {
        uint64_t *wanted = read_reference(&state->reference, part * planes + plane, &start);
        matched =
            wanted &&
            (match_plane(state, counts + plane * bins, wanted + start, levels + plane * bins) ||
             pt_fail(pt_step_error(step), PT_ERROR_DATA,
                     "the reference has no pixel to match: all are transparent, NaN or nodata"));
        pt_free(wanted);
    }
    if (matched)
        state->survey.curves[part].table = pt_table_from_levels(
            pt_step_queue(step), own->tones.format.type, levels, planes * bins);
    pt_free(levels);
    pt_free(counts);
}

static void finalize(pt_step *step) {
    match_state *state = pt_step_state(step);
    if (!pt_survey_close_fine(&state->survey))
        return;
    state->collapses = true;
    for (uint32_t part = 0; part < state->survey.parts.count && pt_step_continue(step); part++)
        match_part(step, part);
    if (pt_step_continue(step) && (state->collapses || state->clamped > state->matched / 100))
        pt_fail(pt_step_error(step), PT_ERROR_DATA,
                "with %.10g as its white, the reference's levels do not fit %s samples: stretch "
                "the reference first, or convert the image with {{depth=float}}",
                state->reference.parts.conversion.white,
                pt_type_name(state->survey.parts.conversion.to));
}

static void end(pt_step *step) {
    match_state *state = pt_step_state(step);
    pt_survey_release(&state->survey);
    pt_survey_release(&state->reference);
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
    .types = PT_TYPES_ALL,
    .state_size = sizeof(match_state),
    .plan = plan,
    .begin = begin,
    .accumulate = pt_survey_accumulate,
    .finalize = finalize,
    .apply = pt_survey_apply,
    .end = end,
    .reference_hash = "e29d2cb96ecace4c3ab61585bad37542",
    .task = PT_TASK_LIGHT,
};
