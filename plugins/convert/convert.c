#include "primitives/convert/convert.h"
#include "primitives/convert/depth.h"

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *result,
                 pt_error **error) {
    (void)error;
    pt_format *output = &result->output;
    bool flattens = input->alpha && pt_filter_bool(filter, "flatten");
    output->type = pt_depth_type(filter, input->type);
    output->channels -= flattens;
    output->alpha = input->alpha && !flattens;
    bool copies = pt_format_equal(input, output);
    double samples = (double)input->width * (double)input->height * input->channels;
    result->flags |= output->type != input->type ? PT_FRAME_NEW_VALUES : 0;
    result->needs = copies ? 0 : PT_CONVERT_NEEDS;
    result->cpu_seconds = samples * (copies ? 0.1e-9 : flattens ? 1.5e-9 : 0.33e-9);
    result->gpu_seconds = 10e-6 + samples * 2e-12;
    return true;
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    pt_convert(pt_step_queue(step), output, input);
}

static const pt_param depth = {
    .size = sizeof(pt_param),
    .key = "depth",
    .title = "Depth",
    .help = "Scale the samples to unsigned 8 or 16 bits, or to 32-bit floats.",
    .type = PT_PARAM_CHOICE,
    .choices = pt_depth_choices,
};

static const pt_param flatten = {
    .size = sizeof(pt_param),
    .key = "flatten",
    .title = "Flatten",
    .help = "Drop the alpha channel, laying the image over white.",
    .type = PT_PARAM_BOOL,
};

const pt_descriptor pt_builtin_convert = {
    .size = sizeof(pt_descriptor),
    .name = "convert",
    .title = "Convert",
    .summary = "Copy an image, changing its file format or depth",
    .help = "Samples are scaled by the ratio of the types' maxima, where a float's is 1, then "
            "rounded and clamped. Without options the pixels stay as they are.",
    .params = (const pt_param *const[]){&depth, &flatten, NULL},
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_ANY_ORIENTATION | PT_FILTER_NOT_ON_LAYERS,
    .types = PT_TYPES_ALL,
    .plan = plan,
    .apply = apply,
};
