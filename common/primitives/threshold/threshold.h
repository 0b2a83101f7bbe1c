/* Parting an image's luma into a dark and a light class, and telling objects from noise. It takes
 * the common types with up to four channels; without RGB, luma is the first channel. No-data, NaN
 * and fully transparent pixels are left out. Both back ends find the same, at any band height.
 *
 * A step plans pt_threshold_passes, gives each band to pt_threshold_add, and calls
 * pt_threshold_end_pass from `finalize` until that returns true. The rules of queue.h apply. */
#ifndef PT_PRIMITIVES_THRESHOLD_THRESHOLD_H
#define PT_PRIMITIVES_THRESHOLD_THRESHOLD_H

#include <pixtally/meaning.h>

#include "primitives/tones/tones.h"

typedef struct pt_threshold pt_threshold;

/* Levels are in the samples' own units, so a white level plays no part. Each threshold is exact as
 * a float, and the light class is the luma above it. */
typedef struct pt_luma_classes {
    uint64_t pixels;        /* that count; if there are none, all else is 0 */
    double least, greatest; /* of the finite luma */
    double otsu;            /* OpenCV's at 8 bits; of a flat image, its level */
    /* `otsu`, unless that only cuts through noise from which a few small objects stand out: then a
     * level between the two. */
    double threshold;
    double dark_mean, light_mean; /* on either side of `threshold`; equal in a flat image */
    uint64_t light_pixels;
    double noise;     /* the deviation of the differences of neighbours in a row, over root 2 */
    bool has_objects; /* false for a flat image, and for noise alone */

    /* The histogram: a bin for each integer, or 65536 from `least` to `greatest` for floats. */
    const uint64_t *counts;
    uint32_t bins;
} pt_luma_classes;

/* The most that it may take; most images need one less. Floats need PT_FEATURE_DENORMALS. Pure. */
uint32_t pt_threshold_passes(const pt_format *format);

/* `format` is the whole image's, and `meaning` may be NULL. The caller frees the result before the
 * queue; it is NULL if the queue has failed, which the other calls accept. */
pt_threshold *pt_threshold_new(pt_queue *queue, const pt_format *format, const pt_meaning *meaning);
void pt_threshold_free(pt_threshold **threshold);

/* Both come before the first band. The first says that the image holds the means of windows of this
 * side, whose neighbours differ by less than their noise. The second gives the level of white, so
 * that the grain of blank paper counts as noise too, although scanners and JPEG smooth it. */
void pt_threshold_expect_means(pt_threshold *threshold, uint32_t side);
void pt_threshold_expect_paper(pt_threshold *threshold, double white);

/* `mask` is as for pt_histogram_add. */
void pt_threshold_add(pt_threshold *threshold, const pt_band *band, const pt_band *mask);

/* Waits for the queue. True once the classes are known, after which further passes do nothing;
 * false while it needs the image again, and if the queue has failed. */
bool pt_threshold_end_pass(pt_threshold *threshold);

/* After that. Borrowed until the threshold is freed. */
const pt_luma_classes *pt_threshold_classes(const pt_threshold *threshold);

/* The highest level in a bin of that histogram, for other methods to make their threshold of. */
double pt_threshold_bin_top(const pt_threshold *threshold, uint32_t bin);

/* Which pixels count, for pt_span_load and parts/tone_pixels.cl. Borrowed. */
const pt_tones *pt_threshold_tones(const pt_threshold *threshold);

#endif
