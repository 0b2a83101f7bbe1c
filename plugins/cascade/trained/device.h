/* A trained cascade's OpenCL back end. It makes the planes of a slice of the image, and then runs
 * rounds of stages, each on the list of pixels that the one before left undecided. The lists and
 * their lengths stay on the device. The rules of queue.h apply. */
#ifndef PT_CASCADE_TRAINED_DEVICE_H
#define PT_CASCADE_TRAINED_DEVICE_H

#include <pixtally/queue.h>

#include "cascade/trained/fit.h"

typedef struct trained_device trained_device;

/* The PT_FEATURE_* that an image of this format takes. */
uint32_t trained_device_needs(const pt_format *format);

/* With `direct`, every tree runs on every pixel, in one round. */
trained_device *trained_device_new(pt_queue *queue, const trained_fit *fit, double sensitivity,
                                   bool direct);
void trained_device_apply(trained_device *device, const pt_band *input, const pt_band *mask);
void trained_device_tally(const trained_device *device, trained_tally *tally);
void trained_device_free(trained_device *device);

/* trained_amount for each pixel, into a band of floats. */
void trained_device_amounts(pt_queue *queue, const trained_fit *fit, uint32_t channel,
                            const pt_band *from, const pt_band *to);

#endif
