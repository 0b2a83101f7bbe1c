#include "cascade/trained/step.h"

#include "base/meaning.h"
#include "base/sizes.h"
#include "cascade/tables.h"
#include "cascade/trained/contrast.h"
#include "cascade/trained/cpu.h"
#include "cascade/trained/device.h"

struct trained_step {
    pt_step *step;
    double sensitivity;
    bool direct;
    trained_fit fit;
    trained_contrast contrast;
    trained_cpu *cpu; /* neither back end is opened for an image of noise alone */
    trained_device *device;
};

bool trained_step_plan(const trained_model *model, const pt_format *input, pt_plan *plan,
                       pt_error **error) {
    plan->joins_channels = model->channels > 1 && input->channels == 1 &&
                           pt_meaning_channel_pages(plan->input_meaning) > 1;
    if (plan->joins_channels)
        return true;
    trained_fit fit;
    if (!trained_fit_open(&fit, model, input, plan->input_meaning, error))
        return false;
    plan->passes = trained_contrast_passes(&fit);
    plan->halo = model->reach;
    plan->needs = trained_device_needs(input);
    plan->scratch = sizeof(float);
    double pixels = (double)input->width * (double)input->height;
    plan->cpu_seconds = pixels * (6e-9 + 0.5e-9 * model->plane_count);
    plan->gpu_seconds = 400e-6 + pixels * (40e-12 + 3e-12 * model->plane_count);
    return true;
}

trained_step *trained_step_begin(pt_step *step, const trained_model *model, double sensitivity,
                                 bool direct) {
    trained_step *self = pt_alloc(1, sizeof *self, pt_step_error(step));
    if (!self)
        return NULL;
    *self = (trained_step){.step = step, .sensitivity = sensitivity, .direct = direct};
    const pt_meaning *meaning = pt_step_plan(step)->input_meaning;
    if (trained_fit_open(&self->fit, model, pt_step_input(step), meaning, pt_step_error(step)))
        trained_contrast_open(&self->contrast, pt_step_queue(step), &self->fit, meaning);
    return self;
}

void trained_step_accumulate(trained_step *self, const pt_band *input) {
    trained_contrast_add(&self->contrast, input);
}

void trained_step_finalize(trained_step *self) {
    if (!trained_contrast_end_pass(&self->contrast))
        return;
    pt_step_end_passes(self->step);
    trained_fit_scale(&self->fit, self->contrast.classes);
    if (self->fit.is_empty)
        return;
    pt_queue *queue = pt_step_queue(self->step);
    if (pt_queue_device(queue))
        self->device = trained_device_new(queue, &self->fit, self->sensitivity, self->direct);
    else
        self->cpu = trained_cpu_new(queue, &self->fit, self->sensitivity, self->direct);
}

static void clear_mask(pt_queue *queue, const pt_band *mask) {
    if (pt_queue_device(queue))
        pt_buffer_zero(queue, mask->buffer, mask->offset, mask->rows * mask->pitch);
    else
        for (uint64_t y = mask->top; y < mask->top + mask->rows; y++)
            memset(pt_band_row(mask, y), 0, mask->format.width);
}

void trained_step_apply(trained_step *self, const pt_band *input, const pt_band *mask) {
    if (self->device)
        trained_device_apply(self->device, input, mask);
    else if (self->cpu)
        trained_cpu_apply(self->cpu, input, mask);
    else
        clear_mask(pt_step_queue(self->step), mask);
}

void trained_step_finish(const trained_step *self) {
    trained_tally tally = {0};
    if (self->device)
        trained_device_tally(self->device, &tally);
    else if (self->cpu)
        trained_cpu_tally(self->cpu, &tally);
    const trained_model *model = self->fit.model;
    struct {
        uint64_t stage, survivors, trees, undecided, accepted;
    } rows[TRAINED_MAX_STAGES];
    uint64_t accepted = 0;
    for (uint32_t i = 0; i < model->stage_count; i++) {
        accepted += tally.accepted[i];
        rows[i].stage = i + 1;
        rows[i].survivors = accepted + tally.undecided[i];
        rows[i].trees = model->stages[i].end_tree;
        rows[i].undecided = tally.undecided[i];
        rows[i].accepted = accepted;
    }
    const pt_column columns[] = {
        {"stage", PT_U64, &rows->stage, sizeof *rows},
        {"survivors", PT_U64, &rows->survivors, sizeof *rows},
        {"trees", PT_U64, &rows->trees, sizeof *rows},
        {"undecided", PT_U64, &rows->undecided, sizeof *rows},
        {"accepted", PT_U64, &rows->accepted, sizeof *rows},
    };
    if (pt_filter_bool(pt_step_filter(self->step), "stats"))
        pt_step_table(self->step, "stats", columns, PT_COUNT(columns), model->stage_count);
    cascade_report_count(self->step, accepted);
}

void trained_step_end(trained_step *self) {
    trained_contrast_close(&self->contrast);
    trained_device_free(self->device);
    trained_cpu_free(self->cpu);
    pt_free(self);
}
