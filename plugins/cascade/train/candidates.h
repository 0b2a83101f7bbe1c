/* The planes and features that training chooses among. */
#ifndef PT_CASCADE_TRAIN_CANDIDATES_H
#define PT_CASCADE_TRAIN_CANDIDATES_H

#include <pixtally/format.h>

#include "cascade/trained/model.h"

/* Starts a model afresh with the source planes for images of this kind. */
void train_choose_sources(trained_model *model, pt_color color, uint32_t channels);

/* Adds the other planes and the features to it. */
void train_add_candidates(trained_model *model);

#endif
