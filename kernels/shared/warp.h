/* Where the pixels of a turned image come from, and how its neighbours are blended. */
#ifndef PT_SHARED_WARP_H
#define PT_SHARED_WARP_H

#include "shared/mix.h"

/* Places in the input are in fixed point, with the centre of its first pixel at 0. */
#define PT_WARP_BITS 30
#define PT_WARP_HALF ((int64_t)1 << (PT_WARP_BITS - 1))

/* One coordinate of the input as a function of the output's pixel. */
typedef struct pt_warp_axis {
    int64_t origin, per_column, per_row;
} pt_warp_axis;

/* A rectangle of output to make, and the rectangle of input that is at hand for it. All else counts
 * as outside the image. */
typedef struct pt_warp_block {
    pt_warp_axis x, y; /* from the corner of the one to the corner of the other */
    uint64_t input_width, input_height;
    uint64_t left, width, height; /* `left` counts within the output's band */
    uint32_t pixel_bytes, is_cubic;
} pt_warp_block;

PT_SHARED int64_t pt_warp_place(pt_warp_axis axis, int64_t column, int64_t row) {
    return axis.origin + axis.per_column * column + axis.per_row * row;
}

PT_SHARED int64_t pt_warp_nearest(int64_t place) {
    return (place + PT_WARP_HALF) >> PT_WARP_BITS;
}

/* The first of the four pixels around a place. */
PT_SHARED int64_t pt_warp_first_tap(int64_t place) {
    return (place >> PT_WARP_BITS) - 1;
}

PT_SHARED bool pt_warp_is_inside(const pt_warp_block *block, int64_t x, int64_t y) {
    return ((uint64_t)x < block->input_width) & ((uint64_t)y < block->input_height);
}

/* It takes the low bits of a place, and keeps as many as a float holds. */
PT_SHARED pt_real pt_warp_fraction(uint32_t place) {
    return (pt_real)(int32_t)(place >> (PT_WARP_BITS - 24) & 0xffffff) * 0x1p-24F;
}

PT_SHARED pt_real pt_warp_weight(bool is_cubic, int tap, pt_real t) {
    if (!is_cubic)
        return tap == 1 ? 1 - t : tap == 2 ? t : 0;
    return tap == 0   ? ((1 - 0.5F * t) * t - 0.5F) * t
           : tap == 1 ? (1.5F * t - 2.5F) * (t * t) + 1
           : tap == 2 ? ((2 - 1.5F * t) * t + 0.5F) * t
                      : (0.5F * t - 0.5F) * (t * t);
}

/* The one order in which four taps are added: down each column, and then across. */
#define PT_WARP_BLEND(weights, a, b, c, d)                                                         \
    (((weights)[0] * (a) + (weights)[1] * (b)) + ((weights)[2] * (c) + (weights)[3] * (d)))

#endif
