/* Inverting a sample, and making a pixel grey. Samples of every type are handled as unsigned bits
 * of their size. */
#ifndef PT_SHARED_POINTWISE_H
#define PT_SHARED_POINTWISE_H

#include "shared/doubles.h"
#include "shared/gaps.h"
#include "shared/luma.h"

typedef struct pt_pointwise {
    pt_gaps gaps;  /* of the input */
    uint64_t sign; /* the top bit of a signed integer, without which it orders as unsigned */
    /* The ends that inverting swaps: integers with `sign` toggled, or the bits of a float. */
    uint64_t black, white;
    uint64_t total; /* of the two integers */
    uint32_t is_float, unused;
} pt_pointwise;

PT_SHARED uint32_t pt_canonical_float_bits(float value) {
    return value == value ? pt_float_bits(value) : PT_NAN_BITS;
}

PT_SHARED uint64_t pt_invert_double(uint64_t white, uint64_t sample) {
#if PT_HAS_DOUBLES
    return pt_canonical_bits(pt_bits_double(white) - pt_bits_double(sample));
#else
    return sample;
#endif
}

PT_SHARED uint64_t pt_luma_of_doubles(uint64_t red, uint64_t green, uint64_t blue) {
#if PT_HAS_DOUBLES
    const double unit = 0x1p-15;
    return pt_canonical_bits(
        (PT_LUMA_RED * unit * pt_bits_double(red) + PT_LUMA_GREEN * unit * pt_bits_double(green)) +
        PT_LUMA_BLUE * unit * pt_bits_double(blue));
#else
    return green;
#endif
}

/* The high bits are weighed apart, so that nothing overflows. */
PT_SHARED uint64_t pt_luma_of_longs(uint64_t red, uint64_t green, uint64_t blue) {
    const int32_t low = (1 << PT_LUMA_SHIFT) - 1;
    return PT_LUMA_RED * (red >> PT_LUMA_SHIFT) + PT_LUMA_GREEN * (green >> PT_LUMA_SHIFT) +
           PT_LUMA_BLUE * (blue >> PT_LUMA_SHIFT) +
           pt_luma((int32_t)red & low, (int32_t)green & low, (int32_t)blue & low);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): types cannot be put in parentheses */
#define PT_DEFINE_POINTWISE(suffix, bits)                                                          \
    PT_SHARED bits pt_invert##suffix(const pt_pointwise *rule, bits sample) {                      \
        if (sizeof(bits) == 8 && rule->is_float)                                                   \
            return (bits)pt_invert_double(rule->white, sample);                                    \
        if (sizeof(bits) == 4 && rule->is_float)                                                   \
            return (bits)pt_canonical_float_bits(pt_bits_float((uint32_t)rule->white) -            \
                                                 pt_bits_float((uint32_t)sample));                 \
        bits sign = rule->sign, black = rule->black, white = rule->white, key = sample ^ sign;     \
        key = key < black ? black : key;                                                           \
        key = key > white ? white : key;                                                           \
        return (bits)((bits)rule->total - key) ^ sign;                                             \
    }                                                                                              \
    /* No-data stays, and a valid result steps aside from it. */                                   \
    PT_SHARED bits pt_invert_among_gaps##suffix(const pt_pointwise *rule,                          \
                                                PT_GLOBAL const bits *pixel, uint32_t channel) {   \
        const pt_gaps *gaps = &rule->gaps;                                                         \
        if (channel == pt_gaps_colors(gaps) || pt_is_nodata_at##suffix(gaps, pixel, channel))      \
            return pixel[channel];                                                                 \
        bits result = pt_invert##suffix(rule, pixel[channel]);                                     \
        bool lands = pt_gaps_may_move(gaps, channel) && pt_is_nodata##suffix(gaps, result);        \
        for (uint32_t c = 0; lands && gaps->flags & PT_GAPS_WHOLE_PIXEL && c < channel; c++)       \
            lands = pt_is_nodata##suffix(gaps, pt_invert##suffix(rule, pixel[c]));                 \
        return lands ? (bits)gaps->below : result;                                                 \
    }                                                                                              \
    PT_SHARED bits pt_any_luma##suffix(const pt_pointwise *rule, bits red, bits green,             \
                                       bits blue) {                                                \
        if (sizeof(bits) == 8 && rule->is_float)                                                   \
            return (bits)pt_luma_of_doubles(red, green, blue);                                     \
        if (sizeof(bits) == 4 && rule->is_float)                                                   \
            return (bits)pt_canonical_float_bits(pt_luma_float(pt_bits_float((uint32_t)red),       \
                                                               pt_bits_float((uint32_t)green),     \
                                                               pt_bits_float((uint32_t)blue)));    \
        bits sign = rule->sign, r = red ^ sign, g = green ^ sign, b = blue ^ sign;                 \
        return sign ^ (sizeof(bits) > 2 ? (bits)pt_luma_of_longs(r, g, b)                          \
                                        : (bits)pt_luma((int32_t)r, (int32_t)g, (int32_t)b));      \
    }                                                                                              \
    /* A pixel that is grey already keeps its level, which a float's rounding might not. */        \
    PT_SHARED bits pt_gray##suffix(const pt_pointwise *rule, bits red, bits green, bits blue) {    \
        const pt_gaps *gaps = &rule->gaps;                                                         \
        bits luma = pt_any_luma##suffix(rule, red, green, blue);                                   \
        if (sizeof(bits) > 2)                                                                      \
            luma = red == green && green == blue ? red : luma;                                     \
        if (!(gaps->flags & PT_GAPS_NODATA))                                                       \
            return luma;                                                                           \
        bool is_missing = pt_is_nodata##suffix(gaps, red) && pt_is_nodata##suffix(gaps, green) &&  \
                          pt_is_nodata##suffix(gaps, blue);                                        \
        luma = pt_is_nodata##suffix(gaps, luma) ? (bits)gaps->below : luma;                        \
        return is_missing ? (bits)gaps->nodata : luma;                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef __OPENCL_VERSION__
PT_DEFINE_POINTWISE(, BITS)
#else
PT_DEFINE_POINTWISE(8, uint8_t)
PT_DEFINE_POINTWISE(16, uint16_t)
PT_DEFINE_POINTWISE(32, uint32_t)
PT_DEFINE_POINTWISE(64, uint64_t)
#endif

#endif
