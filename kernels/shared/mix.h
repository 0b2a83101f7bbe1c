/* Mixing pixels, for resizing and turning. A pixel expands to planes of real numbers, a filter adds
 * up planes with its weights, and the sums settle into a pixel again.
 *
 * PT_WIDE, if it is 1 before this header, makes those numbers doubles. */
#ifndef PT_SHARED_MIX_H
#define PT_SHARED_MIX_H

#ifndef PT_WIDE
#define PT_WIDE 0
#endif

#if PT_WIDE
#define pt_real double
#define pt_real_bits uint64_t
#else
#define pt_real float
#define pt_real_bits uint32_t
#endif

#ifdef __OPENCL_VERSION__
#define BITS pt_real_bits
#define pt_mix_is_nodata pt_is_nodata
#define pt_mix_settled pt_settled
#define pt_mix_rint rint
#elif PT_WIDE
#define pt_mix_is_nodata pt_is_nodata64
#define pt_mix_settled pt_settled64
#define pt_mix_rint rint
#else
#define pt_mix_is_nodata pt_is_nodata32
#define pt_mix_settled pt_settled32
#define pt_mix_rint rintf
#endif

#include "shared/doubles.h"
#include "shared/gaps.h"

/* As in pt_type. */
enum {
    PT_MIX_U8,
    PT_MIX_I8,
    PT_MIX_U16,
    PT_MIX_I16,
    PT_MIX_U32,
    PT_MIX_I32,
    PT_MIX_U64,
    PT_MIX_I64,
    PT_MIX_F32,
    PT_MIX_F64,
};

/* What the planes are. */
enum {
    PT_MIX_PLAIN, /* the samples */
    PT_MIX_ALPHA, /* the colours times alpha, and then alpha, from 0 to 1 */
    PT_MIX_GAPS,  /* each sample times its weight, and then those weights */
};

typedef struct pt_mixing {
    pt_gaps gaps;
    uint64_t lowest, highest, white, opaque, per_opaque; /* each holds the bits of a pt_real */
    uint32_t type, weighing;
    uint32_t is_wide;
    uint32_t is_bilevel; /* colours settle at 0 or white */
} pt_mixing;

/* Less weight than this counts as none, which keeps its reciprocal finite. */
#define PT_MIX_LEAST_WEIGHT 0x1p-64F

/* Where gaps leave less of a kernel's weight, its negative lobes could blow up the quotient. */
#define PT_MIX_SOUND_WEIGHT 0.5F

/* Weights total 1 only up to rounding, so a float alpha past this is opaque. */
#define PT_MIX_NEARLY_OPAQUE (1 - 0x1p-17F)

PT_SHARED pt_real pt_mix_real(uint64_t bits) {
#if PT_WIDE
    return pt_bits_double(bits);
#else
    return pt_bits_float((uint32_t)bits);
#endif
}

/* OpenCL rounds the quotient of doubles correctly, but not that of floats. Those take Newton's
 * steps from a guess that is within an eighth. */
PT_SHARED pt_real pt_mix_quotient(pt_real total, pt_real weight) {
#if PT_WIDE
    return total / weight;
#else
    float inverse = pt_bits_float(0x7ef311c7U - pt_float_bits(weight));
    inverse += inverse * (1 - weight * inverse);
    inverse += inverse * (1 - weight * inverse);
    inverse += inverse * (1 - weight * inverse);
    return total * inverse;
#endif
}

PT_SHARED uint32_t pt_mix_sample_bytes(uint32_t type) {
    return type < PT_MIX_F32 ? 1U << type / 2 : type == PT_MIX_F32 ? 4 : 8;
}

PT_SHARED uint32_t pt_mix_pixel_bytes(const pt_mixing *mixing) {
    return pt_mix_sample_bytes(mixing->type) * mixing->gaps.channels;
}

PT_SHARED uint32_t pt_mix_planes(const pt_mixing *mixing) {
    return mixing->gaps.channels * (mixing->weighing == PT_MIX_GAPS ? 2 : 1);
}

/* The plane that holds the weight of a channel, unless the weighing is plain. */
PT_SHARED uint32_t pt_mix_weight_plane(const pt_mixing *mixing, uint32_t channel) {
    return mixing->gaps.channels + (mixing->weighing == PT_MIX_GAPS ? channel : (uint32_t)-1);
}

PT_SHARED pt_real_bits pt_mix_load(PT_GLOBAL const void *samples, uint32_t type, size_t at) {
    uint32_t bytes = pt_mix_sample_bytes(type);
    if (bytes == 1)
        return ((PT_GLOBAL const uint8_t *)samples)[at];
    if (bytes == 2)
        return ((PT_GLOBAL const uint16_t *)samples)[at];
    if (bytes == 4 || !PT_WIDE)
        return ((PT_GLOBAL const uint32_t *)samples)[at];
    return (pt_real_bits)((PT_GLOBAL const uint64_t *)samples)[at];
}

PT_SHARED void pt_mix_store(PT_GLOBAL void *samples, uint32_t type, size_t at, pt_real_bits bits) {
    uint32_t bytes = pt_mix_sample_bytes(type);
    if (bytes == 1)
        ((PT_GLOBAL uint8_t *)samples)[at] = (uint8_t)bits;
    else if (bytes == 2)
        ((PT_GLOBAL uint16_t *)samples)[at] = (uint16_t)bits;
    else if (bytes == 4 || !PT_WIDE)
        ((PT_GLOBAL uint32_t *)samples)[at] = (uint32_t)bits;
    else
        ((PT_GLOBAL uint64_t *)samples)[at] = bits;
}

PT_SHARED pt_real pt_mix_value(uint32_t type, pt_real_bits bits) {
#if PT_WIDE
    if (type == PT_MIX_F64)
        return pt_bits_double(bits);
    if (type == PT_MIX_I64)
        return (double)(int64_t)bits;
    if (type == PT_MIX_U64)
        return (double)bits;
    if (type == PT_MIX_U32)
        return (double)(uint32_t)bits;
#endif
    if (type == PT_MIX_F32)
        return pt_bits_float((uint32_t)bits);
    return (pt_real)(type == PT_MIX_I8    ? (int32_t)(int8_t)bits
                     : type == PT_MIX_I16 ? (int32_t)(int16_t)bits
                                          : (int32_t)bits);
}

PT_SHARED pt_real pt_mix_sample(const pt_mixing *mixing, PT_GLOBAL const void *pixel, size_t at) {
    return pt_mix_value(mixing->type, pt_mix_load(pixel, mixing->type, at));
}

/* For an integer type the value is whole and in range. A 64-bit maximum rounds up as a double. */
PT_SHARED pt_real_bits pt_mix_bits(uint32_t type, pt_real value) {
    if (type == PT_MIX_F32)
        return value == value ? pt_float_bits((float)value) : PT_NAN_BITS;
#if PT_WIDE
    if (type == PT_MIX_F64)
        return pt_canonical_bits(value);
    if (type == PT_MIX_U64)
        return value < 0x1p64 ? (uint64_t)value : ~(uint64_t)0;
    if (type == PT_MIX_I64)
        return value < 0x1p63 ? (uint64_t)(int64_t)value : ~PT_SIGN64_BIT;
    if (type >= PT_MIX_U32)
        return (uint32_t)(int64_t)value;
#endif
    return (uint32_t)(int32_t)value & (type < PT_MIX_U16 ? 0xffU : 0xffffU);
}

PT_SHARED pt_real pt_mix_clamp(pt_real value, pt_real lowest, pt_real highest) {
    value = value > lowest ? value : lowest;
    return value < highest ? value : highest;
}

/* From 0 to 1. Premultiplied planes have no other way to leave out a NaN than to hide its pixel. */
PT_SHARED pt_real pt_mix_alpha(const pt_mixing *mixing, PT_GLOBAL const void *pixel) {
    uint32_t last = mixing->gaps.channels - 1;
    pt_real alpha = pt_mix_sample(mixing, pixel, last);
    alpha = pt_mix_clamp(alpha * pt_mix_real(mixing->per_opaque), 0, 1);
    if (mixing->weighing == PT_MIX_ALPHA && mixing->type >= PT_MIX_F32)
        for (uint32_t channel = 0; channel < last; channel++) {
            pt_real color = pt_mix_sample(mixing, pixel, channel);
            alpha = color == color ? alpha : 0;
        }
    return alpha;
}

/* Whether the first `count` samples are all no-data. */
PT_SHARED bool pt_mix_all_nodata(const pt_mixing *mixing, PT_GLOBAL const void *pixel,
                                 uint32_t count) {
    bool all = true;
    for (uint32_t channel = 0; channel < count; channel++)
        all &= pt_mix_is_nodata(&mixing->gaps, pt_mix_load(pixel, mixing->type, channel));
    return all;
}

PT_SHARED pt_real pt_mix_gap_weight(const pt_mixing *mixing, PT_GLOBAL const void *pixel,
                                    uint32_t channel) {
    const pt_gaps *gaps = &mixing->gaps;
    pt_real weight = gaps->flags & PT_GAPS_ALPHA ? pt_mix_alpha(mixing, pixel) : 1;
    if (channel == pt_gaps_colors(gaps))
        return gaps->flags & PT_GAPS_MASK ? weight : 1;
    pt_real_bits bits = pt_mix_load(pixel, mixing->type, channel);
    pt_real value = pt_mix_value(mixing->type, bits);
    bool is_nodata = gaps->flags & PT_GAPS_WHOLE_PIXEL
                         ? pt_mix_all_nodata(mixing, pixel, pt_gaps_colors(gaps))
                         : pt_mix_is_nodata(gaps, bits);
    return (is_nodata | (value != value)) ? 0 : weight;
}

PT_SHARED pt_real pt_mix_expand(const pt_mixing *mixing, PT_GLOBAL const void *pixel,
                                uint32_t plane) {
    uint32_t channels = mixing->gaps.channels;
    if (mixing->weighing == PT_MIX_PLAIN)
        return pt_mix_sample(mixing, pixel, plane);
    if (plane >= channels)
        return pt_mix_gap_weight(mixing, pixel, plane - channels);
    pt_real weight = mixing->weighing == PT_MIX_ALPHA ? pt_mix_alpha(mixing, pixel)
                                                      : pt_mix_gap_weight(mixing, pixel, plane);
    pt_real value = plane == pt_gaps_colors(&mixing->gaps) ? pt_mix_alpha(mixing, pixel)
                                                           : pt_mix_sample(mixing, pixel, plane);
    if (mixing->weighing == PT_MIX_ALPHA && plane == channels - 1)
        return value;
    return weight > 0 ? value * weight : 0;
}

/* The value that a colour may have: within the range of an integer type, up to white. */
PT_SHARED pt_real pt_mix_limit(const pt_mixing *mixing, pt_real value) {
    pt_real white = pt_mix_real(mixing->white);
    if (mixing->is_bilevel)
        return value + value >= white ? white : 0;
    if (mixing->type >= PT_MIX_F32)
        return value;
    return pt_mix_clamp(value, pt_mix_real(mixing->lowest), pt_mix_real(mixing->highest));
}

PT_SHARED pt_real pt_mix_round(const pt_mixing *mixing, pt_real value) {
    return mixing->type >= PT_MIX_F32 ? value : pt_mix_rint(value);
}

PT_SHARED pt_real_bits pt_mix_color_bits(const pt_mixing *mixing, pt_real value) {
    return pt_mix_bits(mixing->type, pt_mix_round(mixing, pt_mix_limit(mixing, value)));
}

PT_SHARED pt_real_bits pt_mix_alpha_bits(const pt_mixing *mixing, pt_real alpha) {
    alpha = pt_mix_clamp(alpha, 0, 1);
    if (mixing->type >= PT_MIX_F32)
        alpha = alpha > PT_MIX_NEARLY_OPAQUE ? 1 : alpha < PT_MIX_LEAST_WEIGHT ? 0 : alpha;
    return pt_mix_bits(mixing->type, pt_mix_round(mixing, alpha * pt_mix_real(mixing->opaque)));
}

/* The sums of a channel's plane, and of the plane of its weight. */
typedef struct pt_mix_sums {
    pt_real total, weight;
} pt_mix_sums;

/* The pixels right under a result decide whether it is valid. Their mean stands in for it if gaps
 * took most of the kernel's weight. */
PT_SHARED pt_real_bits pt_mix_settle_gap(const pt_mixing *mixing, PT_GLOBAL const void *pixel,
                                         uint32_t channel, pt_mix_sums sums, pt_mix_sums under) {
    const pt_gaps *gaps = &mixing->gaps;
    bool is_valid = under.weight >= PT_MIX_LEAST_WEIGHT;
    bool is_sound = sums.weight >= PT_MIX_SOUND_WEIGHT;
    pt_real value = pt_mix_quotient(is_sound ? sums.total : under.total, is_sound   ? sums.weight
                                                                         : is_valid ? under.weight
                                                                                    : 1);
    if (channel == pt_gaps_colors(gaps))
        return pt_mix_settled(gaps, channel, pt_mix_alpha_bits(mixing, value), is_valid, false);
    value = pt_mix_limit(mixing, value);
    pt_real rounded = pt_mix_round(mixing, value);
    pt_real_bits bits = pt_mix_bits(mixing->type, rounded);
    bool lands = pt_gaps_may_move(gaps, channel);
    lands &= pt_mix_is_nodata(gaps, bits);
    if (gaps->flags & PT_GAPS_WHOLE_PIXEL)
        lands &= pt_mix_all_nodata(mixing, pixel, channel);
    return pt_mix_settled(gaps, channel, bits, is_valid + (is_valid & (rounded < value)), lands);
}

/* Stores one channel of a result, after those before it. Only PT_MIX_GAPS looks at `under`. */
PT_SHARED void pt_mix_settle(const pt_mixing *mixing, PT_GLOBAL void *pixel, uint32_t channel,
                             pt_mix_sums sums, pt_mix_sums under) {
    pt_real_bits bits;
    if (mixing->weighing == PT_MIX_PLAIN) {
        bits = pt_mix_color_bits(mixing, sums.total);
    } else if (mixing->weighing == PT_MIX_GAPS) {
        bits = pt_mix_settle_gap(mixing, pixel, channel, sums, under);
    } else {
        bits = pt_mix_alpha_bits(mixing, sums.weight);
        pt_real color = pt_mix_quotient(sums.total, bits ? sums.weight : 1);
        if (channel < mixing->gaps.channels - 1)
            bits = bits ? pt_mix_color_bits(mixing, color) : 0;
    }
    pt_mix_store(pixel, mixing->type, channel, bits);
}

PT_SHARED pt_mix_sums pt_mix_sums_at(const pt_mixing *mixing, PT_GLOBAL const pt_real *planes,
                                     uint32_t channel) {
    pt_mix_sums sums = {planes[channel], 1};
    if (mixing->weighing != PT_MIX_PLAIN)
        sums.weight = planes[pt_mix_weight_plane(mixing, channel)];
    return sums;
}

#endif
