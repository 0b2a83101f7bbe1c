#include "tones/survey.h"

#include <inttypes.h>

#include "tones/lookup/lookup.h"

const pt_param pt_param_mask = {
    .size = sizeof(pt_param),
    .key = "mask",
    .title = "Mask",
    .help = "Take only the pixels where this image, of the same size, is not zero. A folder or "
            "template gives each input its own.",
    .placeholder = "FILE|DIR",
    .type = PT_PARAM_IMAGE,
    .flags = PT_PARAM_NOT_ON_LAYERS | PT_PARAM_OVERLAYS,
};

const pt_param pt_param_nodata = {
    .size = sizeof(pt_param),
    .key = "nodata",
    .title = "No-data value",
    .help = "Leave out the pixels that have this value in every colour channel.",
    .placeholder = "VALUE",
    .type = PT_PARAM_REAL,
    .flags = PT_PARAM_NODATA,
    .minimum = -1e39,
    .maximum = 1e39,
    .slider_maximum = 255,
};

const pt_param pt_param_across = {
    .size = sizeof(pt_param),
    .key = "across",
    .title = "Across frames",
    .help = "Take one histogram over all pages and inputs.",
    .type = PT_PARAM_BOOL,
    .flags = PT_PARAM_SPANS_FRAMES | PT_PARAM_NOT_ON_LAYERS,
};

const pt_param pt_param_channels = {
    .size = sizeof(pt_param),
    .key = "channels",
    .title = "Channels",
    .help = "Work on brightness, which keeps colours, or on each channel by itself.",
    .type = PT_PARAM_CHOICE,
    .default_value = "luma",
    .choices = (const char *const[]){"luma", "each", NULL},
};

void pt_survey_add_cost(const pt_format *input, double nanoseconds, pt_plan *plan) {
    /* A GPU takes a pass at nearly the speed of its memory, unless there are 65536 bins. */
    double pixels = (double)input->width * (double)input->height;
    double bytes_a_second = input->type == PT_U8 ? 2e12 : 0.8e12;
    plan->cpu_seconds += pixels * nanoseconds * 1e-9;
    plan->gpu_seconds += 18e-6 + pixels * (double)pt_format_pixel_bytes(input) / bytes_a_second;
}

static double nanoseconds_a_pass(const pt_format *input) {
    if (input->type == PT_U8)
        return 0.12 + 0.1 * input->channels;
    if (input->type == PT_F32)
        return 0.85 + 0.55 * input->channels;
    return input->channels == 1 ? 0.42 : 0.63 * input->channels;
}

void pt_survey_plan(const pt_format *input, bool finds_range, pt_plan *plan) {
    plan->passes = 1 + finds_range;
    plan->needs = input->type == PT_F32 ? PT_FEATURE_DENORMALS : 0;
    plan->cpu_seconds = plan->gpu_seconds = 0;
    for (uint32_t pass = 0; pass < plan->passes; pass++)
        pt_survey_add_cost(input, nanoseconds_a_pass(input), plan);
}

void pt_survey_plan_lookup(const pt_format *input, pt_plan *plan) {
    plan->flags |= PT_FRAME_NEW_VALUES;
    pt_survey_add_cost(input, nanoseconds_a_pass(input), plan);
}

pt_planes pt_survey_planes(const pt_filter *filter) {
    return pt_filter_int(filter, "channels") == 0 ? PT_PLANES_LUMA : PT_PLANES_COLOR;
}

void pt_survey_begin(pt_step *step, pt_survey *survey, pt_planes planes, uint32_t bins) {
    const pt_meaning *meaning = pt_step_plan(step)->input_meaning;
    pt_type type = pt_step_input(step)->type;
    survey->options = (pt_histogram_options){
        .size = sizeof(pt_histogram_options),
        .planes = planes,
        .bins = bins,
        .high = 1,
        .clamp = true,
        .has_nodata = meaning->flags & PT_MEANING_NODATA,
        .nodata = meaning->nodata,
    };
    if (survey->options.has_nodata && !pt_tones_can_hold(type, survey->options.nodata))
        pt_step_note(step, "no %s sample can be %g, so {{nodata}} leaves nothing out",
                     pt_type_name(type), survey->options.nodata);
}

void pt_survey_open_range(pt_step *step, pt_survey *survey, const pt_format *format) {
    survey->tones = pt_tones_make(pt_step_queue(step), format, &survey->options);
    survey->range = pt_step_buffer(step, PT_RANGE_BYTES);
}

void pt_survey_close_range(pt_step *step, pt_survey *survey) {
    pt_histogram_options *options = &survey->options;
    if (pt_range_read(pt_step_queue(step), survey->range, &survey->least, &survey->greatest)) {
        bool is_single = survey->least == survey->greatest;
        double room = is_single ? fmax(0.5, fabs(survey->least) * 0x1p-20) : 0;
        options->low = survey->least - room;
        options->high = survey->greatest + room;
    }
    survey->range = NULL;
}

void pt_survey_note_wide_luma(pt_step *step, const pt_survey *survey) {
    bool is_wide = survey->least < survey->greatest && (survey->least < -1 || survey->greatest > 2);
    if (is_wide && survey->tones.is_luma && survey->tones.format.type == PT_F32)
        pt_step_note(step,
                     "the luma runs from %g to %g, and colours are clamped to 0 to 1: put "
                     "stretch with {{low=0}} and {{high=100}} first, or use {{channels=each}}",
                     survey->least, survey->greatest);
}

void pt_survey_open_fine(pt_step *step, pt_survey *survey, const pt_format *format) {
    survey->options.bins = format->type == PT_F32 ? PT_MAX_BINS : 0;
    if (format->type == PT_F32)
        pt_survey_open_range(step, survey, format);
    else
        survey->histogram = pt_histogram_new(pt_step_queue(step), format, &survey->options);
}

bool pt_survey_close_fine(pt_step *step, pt_survey *survey, const pt_format *format) {
    if (!survey->range)
        return survey->histogram;
    pt_survey_close_range(step, survey);
    survey->histogram = pt_histogram_new(pt_step_queue(step), format, &survey->options);
    return false;
}

void pt_survey_add(pt_survey *survey, const pt_band *band, const pt_band *mask) {
    if (survey->range)
        pt_range_add(&survey->tones, band, mask, survey->range);
    else
        pt_histogram_add(survey->histogram, band, mask);
}

const pt_band *pt_survey_mask(pt_step *step, const pt_band *band) {
    pt_survey *survey = pt_step_state(step);
    const pt_format *format = pt_step_image_format(step, "mask");
    if (!format)
        return NULL;
    if (format->width != band->format.width || format->height != band->format.height) {
        pt_fail(pt_step_error(step), PT_ERROR_ARGUMENT,
                "the mask is %" PRIu64 " x %" PRIu64 ", but the image is %" PRIu64 " x %" PRIu64
                ": they must be the same size",
                format->width, format->height, band->format.width, band->format.height);
        return NULL;
    }
    if (!pt_step_image_rows(step, "mask", band->top, band->rows, &survey->mask))
        return NULL;
    if (format->type != PT_U8 || format->channels != 1) {
        pt_band image = survey->mask;
        pt_buffer_free(pt_step_queue(step), &survey->reduced_mask);
        survey->mask = pt_mask_reduce(pt_step_queue(step), &image);
        survey->reduced_mask = survey->mask.buffer;
    }
    return &survey->mask;
}

void pt_survey_release(pt_step *step, pt_survey *survey) {
    pt_histogram_free(&survey->histogram);
    pt_buffer_free(pt_step_queue(step), &survey->table);
    pt_buffer_free(pt_step_queue(step), &survey->reduced_mask);
}

void pt_survey_accumulate(pt_step *step, const pt_band *input) {
    pt_survey_add(pt_step_state(step), input, pt_survey_mask(step, input));
}

void pt_survey_apply(pt_step *step, const pt_band *input, const pt_band *output) {
    const pt_survey *survey = pt_step_state(step);
    pt_lookup(&survey->histogram->tones, survey->table, input, pt_survey_mask(step, input), output);
}

void pt_survey_end(pt_step *step) {
    pt_survey_release(step, pt_step_state(step));
}
