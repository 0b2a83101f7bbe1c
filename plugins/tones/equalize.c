#include "tones/lookup/lookup.h"
#include "tones/survey.h"

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *result,
                 pt_error **error) {
    (void)filter, (void)error;
    pt_survey_plan(input, input->type == PT_F32, result);
    pt_survey_plan_lookup(input, result);
    return true;
}

static void begin(pt_step *step) {
    pt_survey *survey = pt_step_state(step);
    pt_survey_begin(step, survey, pt_survey_planes(pt_step_filter(step)), 0);
    pt_survey_open_fine(step, survey, pt_step_input(step));
}

static void finalize(pt_step *step) {
    pt_survey *survey = pt_step_state(step);
    if (pt_survey_close_fine(step, survey, pt_step_input(step)))
        survey->table = pt_table_to_equalize(survey->histogram);
    else
        pt_survey_note_wide_luma(step, survey);
}

const pt_descriptor pt_builtin_equalize = {
    .size = sizeof(pt_descriptor),
    .name = "equalize",
    .title = "Equalize",
    .summary = "Spread the levels so that all are about equally common",
    .help = "Maps each level to its share of the cumulative histogram, at the image's full depth. "
            "The result spans the type's range, or 0 to 1 for floats. A flat image is unchanged.",
    .params = (const pt_param *const[]){&pt_param_channels, &pt_param_mask, &pt_param_nodata,
                                        &pt_param_across, NULL},
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_ANY_ORIENTATION,
    .types = PT_TYPES_COMMON,
    .max_channels = 4,
    .state_size = sizeof(pt_survey),
    .plan = plan,
    .begin = begin,
    .accumulate = pt_survey_accumulate,
    .finalize = finalize,
    .apply = pt_survey_apply,
    .end = pt_survey_end,
    .reference_hash = "cd3251f2c395ac1cdf5b2335d93ada09",
};
