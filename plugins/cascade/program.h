/* Fitting a model to one format of image, and turning it into a program. */
#ifndef PT_CASCADE_PROGRAM_H
#define PT_CASCADE_PROGRAM_H

#include <pixtally/meaning.h>

#include "cascade/model.h"
#include "shared/cascade.h"

typedef struct cascade_fit {
    const cascade_model *model;
    pt_format format;
    double white; /* the image's; 0 while it has yet to be found */
    pt_presence presence;
    uint32_t reach_x, reach_y;
    uint32_t planes;
    uint8_t sources[CASCADE_MAX_PLANES];
    bool has_floats;
    bool mixed;    /* some stage does not sum in the samples' own kind */
    uint64_t work; /* taps and tests for a pixel that is accepted */
} cascade_fit;

/* Fails if the model cannot run on that format. */
bool cascade_fit_model(cascade_fit *fit, const cascade_model *model, const pt_format *format,
                       const pt_meaning *meaning, pt_error **error);

/* A round ends once it has at least `least` work, and `percent` of all the work before it. */
typedef struct cascade_pace {
    uint32_t least, percent;
} cascade_pace;

/* For planes with these steps, in samples. It has one round. Free it with pt_free. */
cascade_program *cascade_program_new(const cascade_fit *fit, size_t row_step, size_t plane_step,
                                     bool count_all, pt_error **error);

void cascade_program_pace(cascade_program *program, cascade_pace pace);
size_t cascade_program_bytes(const cascade_program *program);

#endif
