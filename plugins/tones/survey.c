#include "tones/survey.h"

#include <inttypes.h>

#include "base/sizes.h"
#include "tones/distribution.h"
#include "tones/samples.h"

/* Tables up to this size are allowed under any budget. */
#define SMALL_TABLES (16 * PT_MIB)

/* The time that a pass takes on one core for each sample of an image that is cut into parts. */
#define CUT_SAMPLE_SECONDS 6e-9

enum { MANY_PARTS = 8 };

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

pt_parts pt_survey_parts(const pt_filter *filter, const pt_format *input, const pt_plan *plan) {
    pt_meaning meaning = *plan->input_meaning;
    meaning.flags &= ~(uint32_t)PT_MEANING_CLASSES;
    /* Counting needs no white level, and OpenCV knows none. */
    if (!(pt_filter_descriptor(filter)->flags & PT_FILTER_MAKES_IMAGE) ||
        pt_filter_int(filter, "compat"))
        meaning.white = 0;
    return pt_parts_make(&plan->output, input, &meaning, pt_filter_has(filter, "depth"),
                         pt_channels_of(filter) != PT_CHANNELS_EACH);
}

static void add_pass(const pt_parts *parts, const pt_format *input, pt_plan *plan) {
    pt_survey_add_cost(input, nanoseconds_a_pass(input), plan);
    if (!parts->are_cut)
        return;
    double seconds =
        (double)input->width * (double)input->height * input->channels * CUT_SAMPLE_SECONDS;
    plan->cpu_seconds += seconds;
    plan->gpu_seconds += seconds;
}

void pt_survey_plan(const pt_parts *parts, const pt_format *input, uint32_t passes, pt_plan *plan) {
    plan->passes = passes;
    plan->needs = parts->are_cut                 ? PT_CONVERT_NEEDS
                  : parts->format.type == PT_F32 ? PT_FEATURE_DENORMALS
                                                 : 0;
    if (parts->are_cut)
        plan->scratch = (uint32_t)pt_format_pixel_bytes(input) + 8 * parts->format.channels + 2;
    plan->cpu_seconds = plan->gpu_seconds = 0;
    for (uint32_t pass = 0; pass < passes; pass++)
        add_pass(parts, input, plan);
}

void pt_survey_plan_lookup(const pt_parts *parts, const pt_format *input, pt_plan *plan) {
    const pt_conversion *conversion = &parts->conversion;
    plan->flags |= PT_FRAME_NEW_VALUES;
    plan->needs |= pt_conversion_copies(conversion) ? 0 : PT_CONVERT_NEEDS;
    plan->meaning->flags &= ~(uint32_t)PT_MEANING_CLASSES;
    if (plan->meaning->white != conversion->white)
        plan->meaning->white = 0;
    pt_conversion_describe(conversion, plan->meaning);
    plan->keeps_levels = true;
    add_pass(parts, input, plan);
}

uint32_t pt_survey_fine_passes(const pt_parts *parts) {
    return 1 + parts->are_scaled + (parts->format.type == PT_F32);
}

/* Parts that are cut come with a mask instead. */
static void take_nodata(const pt_survey *survey, pt_tones *tones) {
    const pt_conversion *conversion = &survey->parts.conversion;
    pt_tones_set_nodata(tones, conversion->has_nodata && !survey->parts.are_cut,
                        conversion->nodata);
}

void pt_survey_set_up(pt_step *step, pt_survey *survey, const pt_parts *parts, pt_planes planes) {
    survey->queue = pt_step_queue(step);
    survey->parts = *parts;
    survey->options = (pt_histogram_options){
        .size = sizeof(pt_histogram_options),
        .planes = planes,
        .high = 1,
        .clamp = true,
        .has_nodata = parts->conversion.has_nodata && !parts->are_cut,
        .nodata = parts->conversion.nodata,
    };
    survey->ends[0] = INFINITY;
    survey->ends[1] = -INFINITY;
    survey->seeks_origin = parts->are_scaled;
    survey->shares[0] = 0.005;
    survey->shares[1] = 0.995;
    survey->target.conversion = pt_parts_conversion(parts);
    survey->curves = pt_alloc_zeroed(parts->count, sizeof *survey->curves, pt_step_error(step));
}

void pt_survey_begin(pt_step *step, pt_survey *survey) {
    const pt_filter *filter = pt_step_filter(step);
    const pt_meaning *meaning = pt_step_plan(step)->input_meaning;
    pt_parts parts = pt_survey_parts(filter, pt_step_input(step), pt_step_plan(step));
    pt_channels channels = pt_channels_of(filter);
    pt_survey_set_up(step, survey, &parts,
                     channels == PT_CHANNELS_EACH ? PT_PLANES_COLOR : PT_PLANES_LUMA);
    survey->target.scales_colors = channels == PT_CHANNELS_COLOR && parts.format.color == PT_RGB;
    if (pt_filter_has(filter, "nodata") && meaning->flags & PT_MEANING_NODATA &&
        !parts.conversion.has_nodata)
        pt_step_note(step, "no %s sample can be %g, so {{nodata}} leaves nothing out",
                     pt_type_name(parts.conversion.from), meaning->nodata);
    if (meaning->flags & PT_MEANING_CLASSES &&
        !(pt_step_plan(step)->meaning->flags & PT_MEANING_CLASSES))
        pt_step_note(step, "the samples are class codes, and are treated as levels: the result "
                           "has no classes and no palette");
}

/* Across frames, each has its own no-data value. */
static void follow_frame(pt_step *step, pt_survey *survey) {
    if (pt_step_frames(step) == 1)
        return;
    pt_parts now = pt_survey_parts(pt_step_filter(step), pt_step_input(step), pt_step_plan(step));
    if (now.are_cut != survey->parts.are_cut ||
        now.conversion.white != survey->parts.conversion.white) {
        pt_fail(pt_step_error(step), PT_ERROR_DATA,
                "its white level or no-data value is unlike that of the first frame: leave out "
                "{{across}}");
        return;
    }
    survey->parts.conversion = now.conversion;
    survey->target.conversion = pt_parts_conversion(&survey->parts);
}

bool pt_survey_claim(pt_survey *survey, uint64_t bytes, const char *advice) {
    pt_context *context = pt_queue_context(survey->queue);
    if (bytes <= SMALL_TABLES)
        return true;
    if (bytes > pt_context_memory(context))
        return pt_fail(pt_queue_error(survey->queue), PT_ERROR_LIMIT,
                       "its tables would take %" PRIu64 " MiB, which is more than {{memory}} "
                       "allows: raise that, or %s",
                       pt_divide_up(bytes, PT_MIB), advice);
    survey->reserved = pt_context_reserve(context, bytes) ? bytes : 0;
    return true;
}

/* Floats have too few digits for the wider types, unless they start where the samples do. */
void pt_survey_close_origin(pt_survey *survey) {
    double least = survey->ends[0], greatest = survey->ends[1];
    survey->parts.origin = least > greatest ? 0 : least > 0 ? least : fmin(greatest, 0);
    survey->seeks_origin = false;
}

void pt_survey_open_range(pt_survey *survey, double low, double high) {
    pt_histogram_options options = survey->options;
    options.bins = 1;
    survey->tones = pt_tones_make(survey->queue, &survey->parts.format, &options);
    survey->tones.rule.first = (float)low;
    survey->tones.rule.last = (float)high;
    survey->range = pt_buffer_new(survey->queue, PT_RANGE_BYTES);
    pt_buffer_zero(survey->queue, survey->range, 0, PT_RANGE_BYTES);
}

void pt_survey_set_range(pt_survey *survey, double least, double greatest) {
    double room = least == greatest ? fmax(0.5, fabs(least) * 0x1p-20) : 0;
    survey->least = least;
    survey->greatest = greatest;
    survey->options.low = least - room;
    survey->options.high = greatest + room;
}

void pt_survey_close_range(pt_survey *survey) {
    double least, greatest;
    if (pt_range_read(survey->queue, survey->range, &least, &greatest))
        pt_survey_set_range(survey, least, greatest);
    pt_buffer_free(survey->queue, &survey->range);
}

void pt_survey_open_overview(pt_survey *survey) {
    const pt_format *format = &survey->parts.format;
    if (format->type != PT_F32) {
        survey->overview = pt_histogram_new(survey->queue, format, &survey->options);
        return;
    }
    pt_survey_open_range(survey, -INFINITY, INFINITY);
    survey->overview = pt_histogram_new_by_key(survey->queue, format, &survey->options, NULL);
}

void pt_survey_take_levels(pt_survey *survey, const pt_distribution *levels) {
    if (!levels->count)
        return;
    pt_survey_set_range(survey, levels->cells->low, levels->cells[levels->count - 1].high);
    pt_distribution_inliers(levels, &survey->inliers[0], &survey->inliers[1]);
    survey->target.black = fmin(-survey->parts.origin * survey->parts.unit, survey->inliers[0]);
    survey->target.bright = pt_distribution_quantile(levels, 0.99)->high;
}

pt_distribution pt_survey_close_overview(pt_survey *survey) {
    if (survey->range)
        pt_survey_close_range(survey);
    pt_distribution levels =
        pt_distribution_read(survey->overview, survey->least, survey->greatest);
    pt_histogram_free(&survey->overview);
    pt_survey_take_levels(survey, &levels);
    return levels;
}

void pt_survey_note_wide_luma(pt_step *step, const pt_survey *survey) {
    const pt_format *format = &survey->parts.format;
    bool is_wide = survey->least < survey->greatest && (survey->least < -1 || survey->greatest > 2);
    if (is_wide && format->color == PT_RGB && format->type == PT_F32 &&
        pt_channels_of(pt_step_filter(step)) == PT_CHANNELS_LUMA)
        pt_step_note(step,
                     "the luma runs from %g to %g, and colours are clamped to 0 to 1: use "
                     "{{channels=color}}",
                     survey->least, survey->greatest);
}

static void open_counts(pt_survey *survey) {
    const pt_format *format = &survey->parts.format;
    uint32_t count = survey->pools_parts ? 1 : survey->parts.count;
    survey->options.bins = format->type == PT_F32 ? PT_MAX_BINS : 0;
    for (uint32_t part = 0; part < count && !pt_queue_failed(survey->queue); part++)
        survey->curves[part].histogram =
            survey->starts
                ? pt_histogram_new_by_key(survey->queue, format, &survey->options, survey->starts)
                : pt_histogram_new(survey->queue, format, &survey->options);
}

void pt_survey_open_fine(pt_survey *survey) {
    if (survey->seeks_origin)
        return;
    /* A bin has a count, and up to a float each for its edge and its new level. */
    uint64_t bins = survey->parts.format.type == PT_U8 ? 256 : PT_MAX_BINS;
    uint64_t bytes = survey->pools_parts ? 0 : survey->parts.count * bins * 16;
    if (!pt_survey_claim(survey, bytes, "select fewer channels"))
        return;
    if (survey->parts.format.type == PT_F32)
        pt_survey_open_overview(survey);
    else
        open_counts(survey);
}

bool pt_survey_close_fine(pt_survey *survey) {
    if (survey->seeks_origin) {
        pt_survey_close_origin(survey);
        pt_survey_open_fine(survey);
        return false;
    }
    if (!survey->overview)
        return !pt_queue_failed(survey->queue);
    uint32_t planes = pt_histogram_planes(survey->overview) * survey->parts.count;
    pt_distribution levels = pt_survey_close_overview(survey);
    bool suits_equal_bins =
        !levels.count ||
        (pt_distribution_is_resolved(&levels, survey->shares[0], survey->shares[1]) &&
         (survey->pools_parts || pt_distribution_stays_apart(&levels, planes)));
    if (!suits_equal_bins)
        survey->starts = pt_distribution_share_bins(&levels, pt_queue_error(survey->queue));
    pt_free(levels.cells);
    open_counts(survey);
    return false;
}

void pt_survey_bin_ends(const pt_survey *survey, uint32_t bin, double ends[2]) {
    if (survey->starts) {
        pt_shared_bin_ends(survey->starts, bin, survey->least, survey->greatest, ends);
    } else if (survey->options.bins) {
        ends[0] = pt_tones_edge(&survey->options, bin);
        ends[1] = pt_tones_edge(&survey->options, bin + 1);
    } else {
        ends[0] = ends[1] = bin + pt_tones_lowest(survey->parts.format.type);
    }
}

static void add_part(void *user, uint32_t part, const pt_band *band, const pt_band *mask) {
    pt_survey *survey = user;
    pt_histogram *own = survey->curves[survey->pools_parts ? 0 : part].histogram;
    pt_histogram *histogram = survey->overview ? survey->overview : own;
    if (survey->range) {
        take_nodata(survey, &survey->tones);
        pt_range_add(&survey->tones, band, mask, survey->range);
    }
    if (histogram) {
        take_nodata(survey, &histogram->tones);
        pt_histogram_add(histogram, band, mask);
    }
    if (!survey->pools_parts && survey->parts.count > MANY_PARTS)
        pt_histogram_shrink(own);
}

void pt_survey_add(pt_survey *survey, const pt_band *band, const pt_band *mask) {
    const pt_conversion *conversion = &survey->parts.conversion;
    if (survey->seeks_origin)
        pt_samples_extend(survey->queue, conversion, conversion->colors, band, mask, survey->ends);
    else if (survey->range || survey->overview || survey->curves->histogram)
        pt_parts_read(&survey->parts, survey->queue, band, mask, add_part, survey);
}

const pt_band *pt_survey_next_band(pt_step *step, const pt_band *band) {
    pt_survey *survey = pt_step_state(step);
    follow_frame(step, survey);
    return pt_mask_read(step, band, &survey->mask, &survey->reduced_mask) ? &survey->mask : NULL;
}

void pt_survey_release(pt_survey *survey) {
    if (!survey->queue)
        return;
    for (uint32_t part = 0; survey->curves && part < survey->parts.count; part++) {
        pt_histogram_free(&survey->curves[part].histogram);
        pt_buffer_free(survey->queue, &survey->curves[part].table);
    }
    pt_histogram_free(&survey->overview);
    pt_buffer_free(survey->queue, &survey->range);
    pt_buffer_free(survey->queue, &survey->reduced_mask);
    if (survey->reserved)
        pt_context_release(pt_queue_context(survey->queue), survey->reserved);
    pt_free(survey->curves);
    pt_free(survey->starts);
}

void pt_survey_accumulate(pt_step *step, const pt_band *input) {
    const pt_band *mask = pt_survey_next_band(step, input);
    pt_survey_add(pt_step_state(step), input, mask);
}

void pt_survey_look_up(const pt_survey *survey, pt_tones tones, const pt_buffer *table,
                       const pt_band *in, const pt_band *mask, const pt_band *out) {
    take_nodata(survey, &tones);
    pt_lookup(&tones, &survey->target, table, in, mask, out);
}

static bool map_part(void *user, uint32_t part, const pt_band *in, const pt_band *mask,
                     const pt_band *out) {
    const pt_survey *survey = user;
    const pt_part_curve *curve = &survey->curves[part];
    if (curve->table)
        pt_survey_look_up(survey, curve->histogram->tones, curve->table, in, mask, out);
    return curve->table;
}

void pt_survey_map(pt_step *step, const pt_band *input, const pt_band *output,
                   pt_part_mapper mapper) {
    pt_survey *survey = pt_step_state(step);
    const pt_band *mask = pt_survey_next_band(step, input);
    pt_parts_map(&survey->parts, survey->queue, input, mask, output, mapper, survey);
}

void pt_survey_apply(pt_step *step, const pt_band *input, const pt_band *output) {
    pt_survey_map(step, input, output, map_part);
}

void pt_survey_end(pt_step *step) {
    pt_survey_release(pt_step_state(step));
}
