/* stack: folds frames into one. */
#include <pixtally/plugin.h>
#include <pixtally/sums.h>

#include "pool/reduce/pool.h"

static bool plan_stack(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                       pt_error **error) {
    (void)error;
    pt_reduction reduction = pt_filter_int(filter, "reduce");
    plan->passes = 1;
    plan->detached = true;
    plan->needs = pt_pool_needs(reduction, input->type);
    if (reduction == PT_REDUCE_SUM) {
        plan->output.type = pt_sum_type(input->type);
        plan->flags |= PT_FRAME_NEW_VALUES;
    }
    double bytes = (double)pt_format_row_bytes(input) * (double)input->height;
    plan->cpu_seconds = bytes / 4e9;
    plan->gpu_seconds = 10e-6 + bytes / 300e9;
    return true;
}

static void begin(pt_step *step) {
    pt_stack *stack = pt_step_state(step);
    if (pt_step_frames(step) > PT_MAX_POOL_TERMS)
        pt_fail(pt_step_error(step), PT_ERROR_LIMIT, "a stack takes at most 2^32 frames");
    *stack = pt_stack_new(pt_step_queue(step), pt_filter_int(pt_step_filter(step), "reduce"),
                          pt_step_input(step), pt_step_frames(step));
}

static void accumulate(pt_step *step, const pt_band *input) {
    pt_stack_add(pt_step_queue(step), pt_step_state(step), input);
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    (void)input;
    pt_stack_result(pt_step_queue(step), pt_step_state(step), output);
}

static void end(pt_step *step) {
    pt_stack *stack = pt_step_state(step);
    pt_buffer_free(pt_step_queue(step), &stack->lanes);
}

static const char *const reductions[] = {
    [PT_REDUCE_SUM] = "sum",
    [PT_REDUCE_MEAN] = "mean",
    [PT_REDUCE_MAX] = "max",
    [PT_REDUCE_MIN] = "min",
    NULL,
};

static const pt_param reduce_param = {
    .size = sizeof(pt_param),
    .key = "reduce",
    .title = "Reduction",
    .help = "How the frames' samples are combined.",
    .type = PT_PARAM_CHOICE,
    .default_value = "mean",
    .choices = reductions,
};

static const pt_param *const params[] = {&reduce_param, NULL};

const pt_descriptor pt_builtin_stack = {
    .size = sizeof(pt_descriptor),
    .name = "stack",
    .title = "Stack",
    .summary = "Fold many frames or pages into one image",
    .help = "Combines each sample over all inputs and pages, holding one accumulator however many "
            "there are. A sum has 64-bit samples; the others keep the input's type and skip NaN.",
    .params = params,
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_ANY_ORIENTATION | PT_FILTER_FOLDS |
             PT_FILTER_NOT_ON_LAYERS,
    .types = PT_TYPES_ALL,
    .state_size = sizeof(pt_stack),
    .plan = plan_stack,
    .begin = begin,
    .accumulate = accumulate,
    .apply = apply,
    .end = end,
};
