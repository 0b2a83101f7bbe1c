/* The calls of the cascade filter for a trained model, in the order of <pixtally/plugin.h>. */
#ifndef PT_CASCADE_TRAINED_STEP_H
#define PT_CASCADE_TRAINED_STEP_H

#include <pixtally/plugin.h>

#include "cascade/trained/model.h"

typedef struct trained_step trained_step;

bool trained_step_plan(const trained_model *model, const pt_format *input, pt_plan *plan,
                       pt_error **error);

/* With `direct`, every tree runs on every pixel. trained_step_end frees the result. */
trained_step *trained_step_begin(pt_step *step, const trained_model *model, double sensitivity,
                                 bool direct);
void trained_step_accumulate(trained_step *self, const pt_band *input);
void trained_step_finalize(trained_step *self);
void trained_step_apply(trained_step *self, const pt_band *input, const pt_band *mask);
void trained_step_finish(const trained_step *self);
void trained_step_end(trained_step *self);

#endif
