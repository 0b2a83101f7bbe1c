/* The C back end works on spans of a row, short enough to stay in the first cache. Any pixels can
 * be unpacked into planes of floats, so that each later loop is written and vectorised once. */
#ifndef PT_PRIMITIVES_TONES_SPAN_H
#define PT_PRIMITIVES_TONES_SPAN_H

#include "primitives/tones/tones.h"

#define PT_SPAN 512
/* Packed samples take less room. */
#define PT_PACKED_SPAN 2048

typedef struct pt_span {
    _Alignas(64) float samples[4][PT_SPAN];
    float luma[PT_SPAN];
    int32_t counts[PT_SPAN]; /* 1 for a pixel that counts, else 0 */
} pt_span;

/* Unpacked spans take long enough to work on for later ones to arrive meanwhile. */
static inline void pt_span_prefetch(const uint8_t *pixels, size_t bytes) {
    for (size_t at = 0; at < bytes; at += 64)
        __builtin_prefetch(pixels + at, 0, 2);
}

/* The planes lie PT_SPAN floats apart. */
void pt_span_unpack(const pt_format *format, const void *pixels, size_t count, float *planes);

/* Integer levels must be whole and within the type. */
void pt_span_pack(const pt_format *format, const float *planes, size_t count, void *pixels);

/* `mask` may be NULL. */
void pt_span_load(pt_span *span, const pt_tones *tones, const void *pixels, const uint8_t *mask,
                  size_t count);

static inline const float *pt_span_levels(const pt_span *span, const pt_tones *tones,
                                          uint32_t plane) {
    return tones->is_luma ? span->luma : span->samples[plane];
}

/* A level that is in no bin gets the nearest. */
void pt_span_bins(const pt_tones *tones, const float *levels, size_t count, int32_t *bins);

/* Whether every pixel counts, and packed samples can serve as bins: true of most spans of 8-bit
 * pixels, and of 16-bit ones without luma or alpha. */
bool pt_span_is_plain(const pt_tones *tones, const void *pixels, const uint8_t *mask, size_t count);

#endif
