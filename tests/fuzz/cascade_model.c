/* JSON pixel models: parsed, and then fitted to each common sample type. */
#include "cascade/program.h"

#include <pixtally/host.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pt_error *error = NULL;
    cascade_model *model = cascade_model_parse("model", (const char *)data, size, &error);
    static const pt_type types[] = {PT_U8, PT_U16, PT_I16, PT_F32};
    for (uint32_t i = 0; model && i < 4; i++) {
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
