/* stack: folds frames along an axis. */
#include <pixtally/plugin.h>
#include <pixtally/sums.h>

#include "base/meaning.h"
#include "pool/reduce/stack.h"

static const char *const axis_names[] = {"z", "t", "c", NULL};

/* Sets of axes have one bit for each, by its place in the meaning. */
static uint32_t axes_named(const pt_meaning *meaning, char letter, uint64_t least_length) {
    uint32_t found = 0;
    for (uint32_t i = 0; i < meaning->axis_count; i++)
        if (meaning->axes[i].letter == letter && meaning->axes[i].length >= least_length)
            found |= 1U << i;
    return found;
}

/* Those to fold within each file. Plain pages stand in for Z or T. */
static uint32_t own_axes(const pt_filter *filter, const pt_meaning *meaning) {
    if (pt_filter_has(filter, "along")) {
        char letter = "ZTC"[pt_filter_int(filter, "along")];
        uint32_t named = axes_named(meaning, letter, 1);
        return named || letter == 'C' ? named : axes_named(meaning, 'Q', 1);
    }
    uint32_t found = 0;
    for (const char *letter = "ZTQ"; *letter && !found; letter++)
        found = axes_named(meaning, *letter, 2);
    return found;
}

static uint32_t folded_axes(const pt_filter *filter, const pt_meaning *meaning) {
    return own_axes(filter, meaning) |
           (pt_filter_bool(filter, "each") ? 0 : axes_named(meaning, 'F', 1));
}

static bool check_axes(const pt_filter *filter, const pt_meaning *meaning, pt_error **error) {
    bool has_along = pt_filter_has(filter, "along");
    if (meaning->flags & PT_MEANING_RAGGED && (has_along || pt_filter_bool(filter, "each")))
        return pt_fail(
            error, PT_ERROR_DATA,
            "the inputs differ in their numbers of pages, so {{%s}} needs a run for each",
            has_along ? "along" : "each");
    if (!has_along || own_axes(filter, meaning))
        return true;
    char letter = "ZTC"[pt_filter_int(filter, "along")];
    bool is_plain = meaning->axis_count == (axes_named(meaning, 'F', 1) != 0);
    return (is_plain && letter != 'C') ||
           pt_fail(error, PT_ERROR_ARGUMENT,
                   "the input has no %c axis to fold; if its pages run along one, say so with "
                   "{{input-axes}}",
                   letter);
}

static void plan_frames(const pt_filter *filter, pt_plan *plan) {
    const pt_meaning *meaning = plan->input_meaning;
    uint32_t folded = folded_axes(filter, meaning);
    plan->fold = meaning->axis_count ? 1 : plan->input_frames;
    for (uint32_t i = meaning->axis_count; i--;)
        if (folded >> i & 1) {
            plan->fold *= meaning->axes[i].length;
            pt_meaning_remove_axis(plan->meaning, i);
        }
    plan->frames = plan->fold ? plan->input_frames / plan->fold : 1;
    plan->meaning->flags &= ~(uint32_t)PT_MEANING_RAGGED;
}

static uint64_t input_frame(const pt_step *step, uint64_t frame, uint64_t member) {
    const pt_meaning *meaning = pt_step_plan(step)->input_meaning;
    uint32_t folded = folded_axes(pt_step_filter(step), meaning);
    uint64_t index = meaning->axis_count ? 0 : member, stride = 1;
    for (uint32_t i = meaning->axis_count; i--;) {
        uint64_t length = meaning->axes[i].length, *rest = folded >> i & 1 ? &member : &frame;
        index += *rest % length * stride;
        *rest /= length;
        stride *= length;
    }
    return index;
}

/* An exact total must not be moved off the no-data value, so that value moves out of its reach. */
static double nodata_of_totals(pt_type type, double nodata, uint64_t frames) {
    bool is_signed = pt_type_is_signed(type);
    double highest = pt_type_maximum(type);
    double beyond = is_signed ? (-highest - 1) * (double)frames - 1 : highest * (double)frames + 1;
    bool keeps = pt_type_is_float(type) || (nodata == 0 && !is_signed) || fabs(beyond) >= 0x1p53;
    return keeps ? nodata : beyond;
}

static void plan_totals(const pt_format *input, pt_plan *plan) {
    pt_meaning *meaning = plan->meaning;
    plan->output.type = pt_sum_type(input->type);
    plan->flags |= PT_FRAME_NEW_VALUES;
    plan->keeps_levels = true;
    meaning->white = 0;
    if (pt_gaps_of(input, meaning).flags & PT_GAPS_NODATA)
        meaning->nodata = nodata_of_totals(input->type, meaning->nodata, plan->fold);
    else
        meaning->flags &= ~(uint32_t)(PT_MEANING_NODATA | PT_MEANING_NODATA_GIVEN);
}

static bool plan_stack(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                       pt_error **error) {
    pt_reduction reduction = pt_filter_int(filter, "reduce");
    if (!check_axes(filter, plan->input_meaning, error))
        return false;
    if (plan->input_meaning->flags & PT_MEANING_CLASSES &&
        (reduction == PT_REDUCE_SUM || reduction == PT_REDUCE_MEAN))
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "the samples are class codes, which adding would turn into other codes; "
                       "use {{reduce=max}} or {{reduce=min}}");
    plan_frames(filter, plan);
    if (plan->fold > PT_MAX_POOL_TERMS)
        return pt_fail(error, PT_ERROR_LIMIT, "a stack takes at most 2^32 frames");
    plan->passes = 1;
    plan->needs = pt_pool_needs(reduction, input->type);
    plan->scratch = pt_stack_pixel_bytes(reduction, input, plan->input_meaning, plan->fold);
    if (reduction == PT_REDUCE_SUM)
        plan_totals(input, plan);
    double bytes = (double)pt_format_row_bytes(input) * (double)input->height;
    plan->cpu_seconds = bytes / 4e9;
    plan->gpu_seconds = 10e-6 + bytes / 300e9;
    return true;
}

/* The plan is the first frame's here, and each later frame's in `accumulate`. */
static void begin(pt_step *step) {
    const pt_filter *filter = pt_step_filter(step);
    const pt_plan *plan = pt_step_plan(step);
    pt_stack *stack = pt_step_state(step);
    *stack = pt_stack_new(pt_filter_int(filter, "reduce"), pt_step_input(step), plan->fold,
                          &plan->output, plan->meaning);
    if (plan->fold == 1 && pt_step_frame(step) == 0 && !pt_filter_has(filter, "along") &&
        axes_named(plan->input_meaning, 'C', 2))
        pt_step_note(step, "the pages are channels, which are kept apart; {{along=c}} folds them");
}

static void accumulate(pt_step *step, const pt_band *input) {
    pt_stack_add(pt_step_queue(step), pt_step_state(step), input,
                 pt_step_plan(step)->input_meaning);
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    (void)input;
    pt_stack_result(pt_step_queue(step), pt_step_state(step), output);
}

static void end(pt_step *step) {
    pt_stack_free(pt_step_queue(step), pt_step_state(step));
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

static const pt_param along_param = {
    .size = sizeof(pt_param),
    .key = "along",
    .title = "Axis",
    .help = "The axis to fold, in place of Z, or T where there is no Z.",
    .type = PT_PARAM_CHOICE,
    .choices = axis_names,
};

static const pt_param each_param = {
    .size = sizeof(pt_param),
    .key = "each",
    .title = "Each file",
    .help = "Make one result for each file, instead of folding the files together.",
    .type = PT_PARAM_BOOL,
    .flags = PT_PARAM_EACH_INPUT,
};

static const pt_param *const params[] = {&reduce_param, &along_param, &each_param,
                                         &pt_gaps_nodata_param, NULL};

const pt_descriptor pt_builtin_stack = {
    .size = sizeof(pt_descriptor),
    .name = "stack",
    .title = "Stack",
    .summary = "Fold many frames or pages into one image",
    .help =
        "Combines each sample over all inputs and over one axis of a stack, and keeps the other "
        "axes. Plain pages are all folded. No-data and transparent pixels are left out. A sum "
        "has 64-bit samples; the others keep the input's type and skip NaN.",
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
    .input_frame = input_frame,
};
