/* Resizing one image, band by band, on either back end. The rules of queue.h apply. */
#ifndef PT_GEOMETRY_RESIZE_RESAMPLER_H
#define PT_GEOMETRY_RESIZE_RESAMPLER_H

#include <pixtally/meaning.h>

#include "geometry/resize/taps.h"

typedef struct pt_resizing {
    pt_resize_axis across, down;
    pt_resize_kernel kernel;
    /* One result needs more rows than a band should hold. Every band of the input is then added
     * before any of the output is made, and the small result is kept meanwhile. */
    bool accumulates;
} pt_resizing;

/* It goes by sizes alone and never by the budget, since the bits depend on it. Pure. */
bool pt_resizing_should_accumulate(const pt_resizing *resizing, const pt_format *input);

typedef struct pt_resampler pt_resampler;

/* The caller frees the result before the queue and the cache. */
pt_resampler *pt_resampler_new(pt_queue *queue, pt_tap_cache *cache, const pt_resizing *resizing,
                               const pt_format *input, const pt_meaning *meaning);

/* Nulls the handle. */
void pt_resampler_free(pt_resampler **resampler);

/* Takes the next band of the input, if it accumulates. */
void pt_resampler_add(pt_resampler *resampler, const pt_band *input);

/* `input` holds all that the output's rows reach, or is NULL if it accumulates. */
void pt_resampler_make(pt_resampler *resampler, const pt_band *input, const pt_band *output);

#endif
