/* From samples to a cascade: its trees, the exits between them, and its accuracy. */
#ifndef PT_CASCADE_TRAIN_LEARN_H
#define PT_CASCADE_TRAIN_LEARN_H

#include "cascade/train/samples.h"

/* Gives stages to a model of candidates, and drops those that they do not use. The model learns
 * from all strokes. The accuracy is that of a twin which did not see some, and has no pixels if
 * there are too few to hold any out. It reports progress, and returns false if the step has failed.
 */
bool train_learn(pt_step *step, const train_samples *samples, trained_model *model,
                 trained_accuracy *held_out);

#endif
