/* Asking filters what they would make of a format. */
#include "engine/filter.h"

#include <stdio.h>
#include <string.h>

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

static bool is_sound(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                     pt_error **error) {
    plan->align = pt_max(plan->align, 1);
    plan->shrink = pt_max(plan->shrink, 1);
    plan->frames = input ? 1 : pt_max(plan->frames, 1);
    plan->detached |= !input || pt_filter_is(filter, PT_FILTER_FOLDS);
    if (!pt_filter_is(filter, PT_FILTER_MAKES_IMAGE))
        return true;
    return pt_format_check(&plan->output, error) &&
           (plan->detached || plan->output.height == pt_divide_up(input->height, plan->shrink) ||
            pt_fail(error, PT_ERROR_ARGUMENT, "its plan's height does not follow from `shrink`"));
}

bool pt_filter_plan(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                    pt_error **error) {
    const pt_descriptor *descriptor = filter->descriptor;
    *plan = (pt_plan){.size = sizeof *plan, .align = 1, .shrink = 1, .frames = 1};
    if (input) {
        plan->output = *input;
        plan->needs = input->type == PT_F32 ? PT_FEATURE_DENORMALS : 0;
    }
    return ((!input || accepts(descriptor, input, error)) &&
            descriptor->plan(filter, input, plan, error) && is_sound(filter, input, plan, error)) ||
           pt_error_prefix(error, "%s: ", descriptor->name);
}

bool pt_chain_plan(const pt_chain *chain, const pt_format *input, pt_format *output,
                   pt_error **error) {
    bool generates = chain->length && pt_filter_is(chain->filters[0], PT_FILTER_GENERATES);
    if (!generates && !input)
        return pt_fail(error, PT_ERROR_ARGUMENT, "this chain needs an input");
    if (!pt_chain_prepare(chain, error) || (!generates && !pt_format_check(input, error)))
        return false;
    pt_format format = generates ? (pt_format){0} : *input;
    for (size_t i = 0; i < chain->length; i++) {
        pt_plan plan;
        if (!pt_filter_plan(chain->filters[i], generates && i == 0 ? NULL : &format, &plan, error))
            return false;
        format = plan.output;
    }
    *output = format;
    return true;
}
