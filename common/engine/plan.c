/* Asking filters what they would make of a format and its meaning. */
#include "engine/filter.h"

#include <stdio.h>
#include <string.h>

#include "base/adopt.h"
#include "base/float_mode.h"
#include "base/meaning.h"
#include "base/sizes.h"

static bool accepts(const pt_descriptor *descriptor, const pt_format *input, pt_error **error) {
    if (descriptor->max_channels && input->channels > descriptor->max_channels)
        return pt_fail(error, PT_ERROR_UNSUPPORTED, "it takes up to %u channels, not %u",
                       descriptor->max_channels, input->channels);
    if (descriptor->types & PT_TYPE_BIT(input->type))
        return true;
    char names[8 * PT_TYPE_COUNT] = "";
    for (unsigned type = 0; type < PT_TYPE_COUNT; type++)
        if (descriptor->types & PT_TYPE_BIT(type))
            snprintf(names + strlen(names), 8, "%s, ", pt_type_name((pt_type)type));
    return pt_fail(error, PT_ERROR_UNSUPPORTED,
                   "it takes samples of %snot %s; put convert with {{depth=8|16|float}} before it",
                   names, pt_type_name(input->type));
}

static bool settle_geometry(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                            pt_error **error) {
    const pt_descriptor *descriptor = filter->descriptor;
    bool folds = pt_filter_is(filter, PT_FILTER_FOLDS);
    plan->align = descriptor->input_rows ? 1 : pt_max(plan->align, 1);
    plan->shrink = descriptor->input_rows ? 1 : pt_max(plan->shrink, 1);
    plan->frames = input && !descriptor->input_frame ? 1 : pt_max(plan->frames, 1);
    plan->fold = folds && descriptor->input_frame ? pt_max(plan->fold, 1) : 1;
    plan->detached |= !input || folds;
    if (!pt_filter_is(filter, PT_FILTER_MAKES_IMAGE))
        return true;
    if (!pt_format_check(&plan->output, error))
        return false;
    if (input && !descriptor->input_rows && !pt_transform_is_known(plan->to_input))
        plan->to_input = pt_transform_of_shrink(input, &plan->output, plan->shrink);
    return !input || plan->detached || descriptor->input_rows ||
           plan->output.height == pt_divide_up(input->height, plan->shrink) ||
           pt_fail(error, PT_ERROR_ARGUMENT, "its plan's height does not follow from `shrink`");
}

static void settle_meaning(const pt_filter *filter, const pt_format *input, pt_planning *planning) {
    const pt_plan *plan = &planning->plan;
    pt_meaning *meaning = &planning->meaning;
    bool maps_frames = filter->descriptor->input_frame;
    uint64_t frames = maps_frames || !input || pt_filter_is(filter, PT_FILTER_FOLDS)
                          ? plan->frames
                          : plan->input_frames;
    if (!pt_meaning_has_frames(meaning, frames))
        meaning->axis_count = 0;
    if (input)
        pt_meaning_follow(meaning,
                          &(pt_alteration){input, &plan->output, plan->flags, plan->to_input,
                                           plan->keeps_levels,
                                           meaning->profile != planning->input_meaning.profile});
}

bool pt_filter_plan(const pt_filter *filter, const pt_format *input, const pt_meaning *meaning,
                    uint64_t frames, pt_planning *planning, pt_error **error) {
    const pt_descriptor *descriptor = filter->descriptor;
    pt_plan *plan = &planning->plan;
    pt_adopt(&planning->input_meaning, sizeof(pt_meaning), meaning);
    for (size_t i = 0; i < filter->slot_count; i++)
        if (descriptor->params[i]->flags & PT_PARAM_NODATA && filter->slots[i].present)
            pt_meaning_override_nodata(&planning->input_meaning, &filter->slots[i].value);
    planning->meaning = planning->input_meaning;
    *plan = (pt_plan){.size = sizeof *plan,
                      .align = 1,
                      .shrink = 1,
                      .frames = descriptor->input_frame ? frames : 1,
                      .input_meaning = &planning->input_meaning,
                      .input_frames = frames,
                      .meaning = &planning->meaning,
                      .fold = 1,
                      .state = planning->state};
    if (input) {
        plan->output = *input;
        plan->needs = input->type == PT_F32 ? PT_FEATURE_DENORMALS : 0;
    }
    if ((input && !accepts(descriptor, input, error)) ||
        !descriptor->plan(filter, input, plan, error) ||
        !settle_geometry(filter, input, plan, error))
        return pt_error_prefix(error, "%s: ", descriptor->name);
    settle_meaning(filter, input, planning);
    return true;
}

static bool plan_stages(const pt_stages *stages, const pt_format *input, pt_format *output,
                        pt_error **error) {
    bool generates = stages->count && pt_filter_is(stages->list[0].filter, PT_FILTER_GENERATES);
    if (!generates && !input)
        return pt_fail(error, PT_ERROR_ARGUMENT, "this chain needs an input");
    if (!generates && !pt_format_check(input, error))
        return false;
    pt_format format = generates ? (pt_format){0} : *input;
    pt_meaning meaning = {.size = sizeof meaning};
    for (size_t i = 0; i < stages->count; i++) {
        pt_planning planning = {0};
        if (!pt_filter_plan(stages->list[i].filter, generates && i == 0 ? NULL : &format, &meaning,
                            1, &planning, error))
            return false;
        format = planning.plan.output;
        meaning = planning.meaning;
    }
    *output = format;
    return true;
}

bool pt_chain_plan(const pt_chain *chain, const pt_format *input, pt_format *output,
                   pt_error **error) {
    PT_DEFAULT_FLOAT_MODE;
    pt_stages stages;
    bool planned =
        pt_chain_expand(chain, &stages, error) && plan_stages(&stages, input, output, error);
    pt_stages_clear(&stages);
    return planned;
}
