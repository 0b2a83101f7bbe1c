/* The host's side of shared/mix.h. */
#ifndef PT_PRIMITIVES_WARP_MIX_H
#define PT_PRIMITIVES_WARP_MIX_H

#include <pixtally/meaning.h>
#include <pixtally/queue.h>

#include "shared/mix.h"

/* Whether a float is too short for samples of this type. */
bool pt_mix_needs_doubles(pt_type type);

/* The PT_FEATURE_* that a device needs. */
uint32_t pt_mix_needs(pt_type type, bool is_wide);

/* NaN has no weight in it. */
pt_mixing pt_mixing_of(const pt_format *format, const pt_meaning *meaning, bool is_wide);

/* Of one pixel's planes. */
static inline size_t pt_mix_plane_bytes(const pt_mixing *mixing) {
    return pt_mix_planes(mixing) * (mixing->is_wide ? sizeof(double) : sizeof(float));
}

/* One pixel from a sample for each channel, rounded and clamped to the type, in a buffer that the
 * caller frees. NULL gives a pixel that is transparent or no-data if the image has either, and
 * otherwise zeros. The rules of queue.h apply. */
pt_buffer *pt_mix_new_pixel(pt_queue *queue, const pt_format *format, const pt_gaps *gaps,
                            const double *samples);

/* Loops over `count` packed pixels, for each width of number. `under` is read only with gaps. */
void pt_mix_expand_floats(const pt_mixing *mixing, float *planes, const void *pixels, size_t count);
void pt_mix_settle_floats(const pt_mixing *mixing, void *pixels, const float *sums,
                          const float *under, size_t count);
void pt_mix_expand_doubles(const pt_mixing *mixing, double *planes, const void *pixels,
                           size_t count);
void pt_mix_settle_doubles(const pt_mixing *mixing, void *pixels, const double *sums,
                           const double *under, size_t count);

/* The name of such a function for the pt_real in force. */
#if PT_WIDE
#define PT_FOR_REALS(name) name##_doubles
#else
#define PT_FOR_REALS(name) name##_floats
#endif
#define pt_mix_expand_reals PT_FOR_REALS(pt_mix_expand)
#define pt_mix_settle_reals PT_FOR_REALS(pt_mix_settle)

#endif
