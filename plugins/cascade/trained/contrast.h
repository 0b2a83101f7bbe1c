/* Finding the dark and the light class of each channel that a model scales by its own histogram.
 * The rules of queue.h apply. */
#ifndef PT_CASCADE_TRAINED_CONTRAST_H
#define PT_CASCADE_TRAINED_CONTRAST_H

#include "cascade/trained/fit.h"
#include "primitives/threshold/threshold.h"

typedef struct trained_contrast {
    pt_queue *queue;
    const trained_fit *fit;
    pt_threshold *thresholds[TRAINED_MAX_CHANNELS];
    trained_classes classes[TRAINED_MAX_CHANNELS];
} trained_contrast;

/* The most that it may take. */
uint32_t trained_contrast_passes(const trained_fit *fit);

void trained_contrast_open(trained_contrast *contrast, pt_queue *queue, const trained_fit *fit,
                           const pt_meaning *meaning);
void trained_contrast_add(trained_contrast *contrast, const pt_band *band);

/* True once `classes` is filled in; false while it needs the image again. */
bool trained_contrast_end_pass(trained_contrast *contrast);

/* Accepts one that is zeroed, and leaves `classes`. */
void trained_contrast_close(trained_contrast *contrast);

#endif
