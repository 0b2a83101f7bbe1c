/* JSON pixel models: parsed, and then fitted to each common sample type, or run if trained. */
#include "cascade/program.h"

#include <pixtally/host.h>

#include "cascade/trained/cpu.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What the parser takes must be written so that it takes it again, and must stay within its planes.
 */
static void run_trained(const trained_model *model) {
    char *json = trained_model_write(model, &(trained_accuracy){0}, NULL);
    cascade_model *again = cascade_model_parse("again", json, strlen(json), NULL);
    if (!again)
        abort();
    cascade_model_free(again);
    pt_free(json);

    static uint8_t pixels[3][17 * TRAINED_MAX_CHANNELS] = {{9, 200}, {70}}, accepted[3][17];
    pt_format format = pt_format_make(17, 3, model->channels, PT_U8);
    format.color = model->channels == 3 ? PT_RGB : PT_BANDS;
    format.alpha = false;
    pt_format mask_format = pt_format_make(17, 3, 1, PT_U8);
    pt_context *context = pt_context_new(NULL);
    pt_context_set(context, "device", "cpu", NULL);
    pt_queue *queue = pt_queue_open(context, NULL);
    trained_fit fit;
    if (!queue || !trained_fit_open(&fit, model, &format, &(pt_meaning){0}, NULL))
        abort();
    trained_fit_scale(&fit, (trained_classes[TRAINED_MAX_CHANNELS]){{.light_mean = 50}});
    pt_band input = pt_band_from(queue, &format, pixels, sizeof *pixels);
    pt_band mask = pt_band_from(queue, &mask_format, accepted, sizeof *accepted);
    trained_cpu *cpu = trained_cpu_new(queue, &fit, 0, true);
    trained_cpu_apply(cpu, &input, &mask);
    trained_cpu_free(cpu);
    pt_buffer_free(queue, &input.buffer);
    pt_buffer_free(queue, &mask.buffer);
    pt_queue_close(&queue);
    pt_context_free(&context);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pt_error *error = NULL;
    cascade_model *model = cascade_model_parse("model", (const char *)data, size, &error);
    static const pt_type types[] = {PT_U8, PT_U16, PT_I16, PT_F32};
    if (model && model->trained)
        run_trained(model->trained);
    for (uint32_t i = 0; model && !model->trained && i < 4; i++) {
        pt_format format = pt_format_make(2000, 30, 4 - i, types[i]);
        cascade_fit fit;
        if (!cascade_fit_model(&fit, model, &format, &(pt_meaning){.white = 255}, &error))
            continue;
        cascade_program *program = cascade_program_new(&fit, 4096, 1 << 20, false, &error);
        if (program)
            cascade_program_pace(program, (cascade_pace){1, 0});
        pt_free(program);
    }
    cascade_model_free(model);
    pt_error_free(&error);
    return 0;
}
