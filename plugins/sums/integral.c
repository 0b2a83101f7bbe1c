/* integral: the summed-area table. */
#include <pixtally/plugin.h>
#include <pixtally/sums.h>

#include "primitives/gaps/gaps.h"
#include "sums/summed_area.h"

static bool plan_integral(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                          pt_error **error) {
    (void)filter, (void)error;
    plan->output.type = pt_sum_type(input->type);
    plan->flags |= PT_FRAME_NEW_VALUES | PT_FRAME_NEW_COLOR;
    pt_gaps gaps = pt_gaps_of(input, plan->input_meaning);
    /* Every entry is valid, so the table has no mask. */
    if (gaps.flags & PT_GAPS_MASK) {
        plan->output.alpha = false;
        plan->output.channels--;
    }
    /* The row above is carried from band to band. */
    plan->scratch = pt_format_pixel_bytes(&plan->output) +
                    (pt_gaps_are_possible(&gaps) ? pt_format_pixel_bytes(input) : 0);
    plan->needs = pt_summed_area_needs(input->type);
    double samples = (double)input->width * (double)input->height * input->channels;
    plan->cpu_seconds = samples * (pt_type_is_float(input->type) ? 1.2e-9 : 0.6e-9);
    /* A device walks down each column in order, and along each row of floats. */
    double chain = (double)input->height + (pt_type_is_float(input->type) ? input->width : 0);
    plan->gpu_seconds = 20e-6 + samples * 6e-12 + chain * 65e-9;
    return true;
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    pt_queue *queue = pt_step_queue(step);
    pt_gaps gaps = pt_gaps_of(&input->format, pt_step_plan(step)->input_meaning);
    if (!(gaps.flags & PT_GAPS_MASK) && !pt_gaps_may_lie_in(queue, &gaps, input)) {
        pt_summed_area(queue, input, pt_step_state(step), output);
        return;
    }
    pt_format format = output->format;
    format.type = input->format.type;
    pt_band zeroed = pt_band_new(queue, &format, input->top, input->rows);
    pt_gaps_zero(queue, &gaps, input, NULL, &zeroed, NULL);
    pt_summed_area(queue, &zeroed, pt_step_state(step), output);
    pt_buffer_free(queue, &zeroed.buffer);
}

static void end(pt_step *step) {
    pt_buffer_free(pt_step_queue(step), pt_step_state(step));
}

static const pt_param *const params[] = {NULL};

const pt_descriptor pt_builtin_integral = {
    .size = sizeof(pt_descriptor),
    .name = "integral",
    .title = "Integral Image",
    .summary = "Make the summed-area table, in 64-bit samples",
    .help = "Each pixel becomes the sum of all pixels above and to the left of it, itself "
            "included, so that four look-ups give the sum of any rectangle. No-data and "
            "transparent pixels add nothing. Save it as NPY or TIFF.",
    .params = params,
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_NOT_ON_LAYERS,
    .types = PT_TYPES_ALL,
    .state_size = sizeof(pt_buffer *),
    .plan = plan_integral,
    .apply = apply,
    .end = end,
};
