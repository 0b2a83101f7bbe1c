#include "tones/survey.h"

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *result,
                 pt_error **error) {
    (void)error;
    pt_parts parts = pt_survey_parts(filter, input, result);
    pt_survey_plan(&parts, input, pt_survey_fine_passes(&parts), result);
    pt_survey_plan_lookup(&parts, input, result);
    return true;
}

static void begin(pt_step *step) {
    pt_survey *survey = pt_step_state(step);
    pt_survey_begin(step, survey);
    pt_survey_open_fine(survey);
}

/* A table keeps a flat image as it is, unless its levels are scaled or its black is not the
 * output's. Only then is it worth reading the counts back. */
static bool needs_table(pt_survey *survey, pt_histogram *histogram) {
    bool has_signed_colors = survey->target.scales_colors && survey->parts.format.type == PT_I16;
    if (!survey->parts.are_scaled && !has_signed_colors)
        return true;
    pt_distribution levels = pt_distribution_read(histogram, survey->least, survey->greatest);
    if (has_signed_colors)
        pt_survey_take_levels(survey, &levels);
    pt_free(levels.cells);
    return levels.count > 1;
}

static void finalize(pt_step *step) {
    pt_survey *survey = pt_step_state(step);
    if (!pt_survey_close_fine(survey))
        return;
    pt_survey_note_wide_luma(step, survey);
    for (pt_part_curve *curve = survey->curves; curve < survey->curves + survey->parts.count;
         curve++)
        if (needs_table(survey, curve->histogram))
            curve->table =
                pt_table_to_equalize(curve->histogram, survey->target.conversion.new_white);
}

const pt_descriptor pt_builtin_equalize = {
    .size = sizeof(pt_descriptor),
    .name = "equalize",
    .title = "Equalize",
    .summary = "Spread the levels so that all are about equally common",
    .help =
        "Maps each level to its share of the cumulative histogram, at the image's full depth. "
        "The result runs from black to white, and keeps its colours. A flat image is unchanged.",
    .params = (const pt_param *const[]){&pt_param_channels, &pt_param_mask, &pt_param_nodata,
                                        &pt_param_across, NULL},
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_ANY_ORIENTATION,
    .types = PT_TYPES_ALL,
    .state_size = sizeof(pt_survey),
    .plan = plan,
    .begin = begin,
    .accumulate = pt_survey_accumulate,
    .finalize = finalize,
    .apply = pt_survey_apply,
    .end = pt_survey_end,
    .reference_hash = "c863468a28167be8a0b6526c90720e20",
    .task = PT_TASK_LIGHT,
    .layer_summary = "Spread the tones evenly from black to white",
};
