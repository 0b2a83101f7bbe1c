/* What is gathered to find an image's white level. */
#ifndef PT_SHARED_WHITE_H
#define PT_SHARED_WHITE_H

#include "shared/portable.h"

/* Positive floats order as their bits do. One tally covers under 2^32 samples. */
typedef struct pt_white_tally {
    uint32_t largest_bits, samples, above_one;
} pt_white_tally;

/* Only a finite sample of a pixel that is present counts. */
PT_SHARED pt_white_tally pt_white_count(pt_white_tally tally, float sample, uint32_t present) {
    uint32_t bits = pt_float_bits(sample);
    uint32_t counts = present & (uint32_t)((bits & 0x7fffffffU) < 0x7f800000U);
    bits &= -(counts & (~bits >> 31));
    tally.largest_bits = bits > tally.largest_bits ? bits : tally.largest_bits;
    tally.samples += counts;
    tally.above_one += bits > 0x3f800000U;
    return tally;
}

#endif
