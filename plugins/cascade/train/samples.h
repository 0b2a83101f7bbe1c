/* The pixels that a model learns from, with every candidate feature of each. */
#ifndef PT_CASCADE_TRAIN_SAMPLES_H
#define PT_CASCADE_TRAIN_SAMPLES_H

#include "cascade/train/strokes.h"
#include "cascade/trained/fit.h"

typedef struct train_samples {
    /* By frame and tile. Besides strokes there are unlabelled pixels, spread evenly over the
     * images, which show where a cascade can exit. */
    train_pixel *pixels;
    size_t count;
    size_t stride;     /* from one feature's values to the next: whole cells */
    uint8_t *present;  /* 0 for a pixel that is no-data or transparent in the image */
    int16_t *measured; /* until they are scaled to `bytes` */
    int8_t *bytes;
    int8_t *
        varied; /* the same, but every other one as if its image were scaled a little differently */
    double drawn[2]; /* the share of each label's pixels that is here */
} train_samples;

static inline bool train_is_stroke(const train_samples *samples, size_t index) {
    return samples->pixels[index].label != TRAIN_UNLABELLED && samples->present[index];
}

/* What the first pass learns about a frame. */
typedef struct train_frame {
    uint64_t width, height; /* 0 if it has no strokes */
    trained_classes classes[TRAINED_MAX_CHANNELS];
} train_frame;

bool train_samples_open(train_samples *samples, const train_draw draws[2],
                        const train_frame *frames, uint32_t frame_count, uint32_t feature_count,
                        pt_error **error);

/* Measures those of the step's current frame, whose rows are in `image`. */
void train_samples_measure(train_samples *samples, pt_step *step, const trained_fit *fit,
                           pt_store *image);

/* Gives each feature the offset and shift that fit its values into a byte, and makes the bytes. */
bool train_samples_scale(train_samples *samples, pt_context *context, trained_model *model,
                         pt_error **error);

/* Accepts zeroed samples. */
void train_samples_close(train_samples *samples);

#endif
