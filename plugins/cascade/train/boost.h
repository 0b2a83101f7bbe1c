/* Gradient boosting of small trees under the logistic loss. Sums are in integers and chance comes
 * from a hash, so the trees are the same on every machine. */
#ifndef PT_CASCADE_TRAIN_BOOST_H
#define PT_CASCADE_TRAIN_BOOST_H

#include "cascade/train/samples.h"

typedef struct train_booster train_booster;

/* It learns from the labelled samples that are present, except those whose byte in `held_out` is
 * set, if that is given. The caller frees the result. */
train_booster *train_booster_new(const train_samples *samples, const trained_model *candidates,
                                 const uint8_t *held_out, pt_error **error);
void train_booster_free(train_booster *booster);

/* Grows the next tree. */
void train_booster_grow(train_booster *booster, trained_tree *tree);

/* Of all the samples, from the trees so far. Borrowed. */
const int16_t *train_booster_scores(const train_booster *booster);

#endif
