#include <string.h>

#include "convert/bilevel.h"
#include "convert/census.h"
#include "convert/profile.h"
#include "primitives/convert/depth.h"

static pt_conversion rule_for(const pt_filter *filter, const pt_format *input,
                              const pt_plan *plan) {
    pt_conversion rule = pt_conversion_make(&plan->output, input, plan->input_meaning,
                                            pt_filter_has(filter, "depth"));
    /* A value that an earlier filter's option gave is no reason to move any sample. */
    if (plan->input_meaning->flags & PT_MEANING_NODATA_GIVEN)
        rule.keeps_nodata = false;
    return rule;
}

static bool is_bilevel(const pt_filter *filter) {
    return pt_filter_has(filter, "depth") && strcmp(pt_filter_text(filter, "depth"), "1") == 0;
}

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *result,
                 pt_error **error) {
    if (is_bilevel(filter))
        return pt_bilevel_plan(input, result, error);
    pt_format *output = &result->output;
    bool flattens = input->alpha && pt_filter_bool(filter, "flatten");
    output->type = pt_depth_type(filter, input->type);
    output->channels -= flattens;
    output->alpha = input->alpha && !flattens;
    pt_conversion rule = rule_for(filter, input, result);
    bool copies = pt_conversion_copies(&rule);
    double samples = (double)input->width * (double)input->height * input->channels;
    if (copies)
        result->flags |= PT_FRAME_UNCHANGED;
    else
        pt_conversion_describe(&rule, result->meaning);
    if (rule.fills_type)
        result->meaning->flags &= ~(uint32_t)PT_MEANING_PACKED;
    if (rule.ratio != 1 || (rule.to != rule.from && !(result->meaning->flags & PT_MEANING_CLASSES)))
        result->flags |= PT_FRAME_NEW_VALUES;
    /* White is not one of the codes. */
    if (flattens && !rule.mask_is_lost)
        result->meaning->flags &= ~(uint32_t)PT_MEANING_CLASSES;
    result->keeps_levels = true;
    result->needs = copies ? 0 : PT_CONVERT_NEEDS;
    result->cpu_seconds = samples * (copies ? 0.1e-9 : flattens ? 1.5e-9 : 0.33e-9);
    result->gpu_seconds = 10e-6 + samples * 2e-12;
    return true;
}

static pt_conversion rule_of(const pt_step *step) {
    return rule_for(pt_step_filter(step), pt_step_input(step), pt_step_plan(step));
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    if (is_bilevel(pt_step_filter(step))) {
        pt_bilevel_apply(step, input, output);
        return;
    }
    pt_conversion rule = rule_of(step);
    if (!pt_filter_bool(pt_step_filter(step), "clamp"))
        pt_census_take(pt_step_queue(step), &rule, input, pt_step_state(step));
    pt_convert_by(pt_step_queue(step), &rule, output, input);
}

/* The last band is not written before this, so a refused output is never complete. */
static void finish(pt_step *step) {
    const pt_census *census = pt_step_state(step);
    if (is_bilevel(pt_step_filter(step)))
        return;
    const char *depth = pt_filter_text(pt_step_filter(step), "depth");
    pt_conversion rule = rule_of(step);
    if (census->clamped && pt_step_plan(step)->input_meaning->flags & PT_MEANING_CLASSES)
        pt_fail(pt_step_error(step), PT_ERROR_DATA,
                "some class codes do not fit %s bits: choose another {{depth}}, or give {{clamp}} "
                "to merge them",
                depth);
    else if (census->clamped > census->counted / 100)
        pt_fail(pt_step_error(step), PT_ERROR_DATA,
                "%.3g%% of the samples lie outside 0 to %.10g, and would be clamped: use stretch "
                "{{depth=%s}} to fit the data's own range, or give {{clamp}}",
                100 * (double)census->clamped / (double)census->counted, rule.white, depth);
    else if (pt_census_collapses(census))
        pt_fail(pt_step_error(step), PT_ERROR_DATA,
                "with %.10g as white, all samples would fall on one level: use stretch "
                "{{depth=%s}} to fit the data's own range, or give {{clamp}}",
                rule.white, depth);
}

static const pt_param depth = {
    .size = sizeof(pt_param),
    .key = "depth",
    .title = "Depth",
    .help = "Scale the samples to unsigned 8 or 16 bits, or to 32-bit floats; 1 makes black "
            "and white, split at half brightness.",
    .type = PT_PARAM_CHOICE,
    .choices = (const char *const[]){"8", "16", "float", "1", NULL},
};

static const pt_param flatten = {
    .size = sizeof(pt_param),
    .key = "flatten",
    .title = "Flatten",
    .help = "Drop the alpha channel, laying the image over white.",
    .type = PT_PARAM_BOOL,
};

static const pt_param clamp = {
    .size = sizeof(pt_param),
    .key = "clamp",
    .title = "Clamp",
    .help = "Change the depth even if many samples are clamped, or all fall on one level.",
    .type = PT_PARAM_BOOL,
};

const pt_descriptor pt_builtin_convert = {
    .size = sizeof(pt_descriptor),
    .name = "convert",
    .title = "Convert",
    .summary = "Copy an image, changing its file format, depth or colour profile",
    .help = "Samples are scaled so that white stays white, where a float's is 1, and rounded. A "
            "depth that would ruin the picture is refused. Without options the pixels stay as "
            "they are.",
    .params = (const pt_param *const[]){&depth, &flatten, &clamp, &pt_profile_param, NULL},
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_ANY_ORIENTATION | PT_FILTER_NOT_ON_LAYERS,
    .types = PT_TYPES_ALL,
    .state_size = sizeof(pt_census),
    .plan = plan,
    .apply = apply,
    .finish = finish,
    .compose = pt_profile_compose,
};
