/* Which samples are missing, by no-data or transparency, and what the others weigh. Samples and
 * weights are handled as unsigned bits of the sample's size. */
#ifndef PT_SHARED_GAPS_H
#define PT_SHARED_GAPS_H

#include "shared/portable.h"

#define PT_GAPS_NODATA 1U
#define PT_GAPS_WHOLE_PIXEL 2U /* no-data counts only where every colour has it */
#define PT_GAPS_ALPHA 4U
#define PT_GAPS_MASK 8U /* the alpha of a result is 0 or opaque */

typedef struct pt_gaps {
    uint64_t nodata;       /* what a missing result is given; 0 if there is no such value */
    uint64_t below, above; /* what a valid result is given in its place */
    /* A sample is no-data if its `compared` bits are among the `count` values from `first` on. That
     * covers both zeros of a float, and every NaN. */
    uint64_t compared, first, count;
    uint64_t magnitude, opaque; /* the bits of alpha that make a pixel visible, and its top value */
    /* An alpha up to `heaviest` is the weight of its colours. All else weighs `full` or 0. */
    uint64_t heaviest, full;
    uint64_t zero_alpha_weight; /* of that sample itself */
    uint32_t channels, flags;
} pt_gaps;

/* What is known about a result. */
#define PT_MISSING 0
#define PT_VALID 1
#define PT_ROUNDED_DOWN 2

PT_SHARED uint32_t pt_gaps_colors(const pt_gaps *gaps) {
    return gaps->channels - ((gaps->flags & PT_GAPS_ALPHA) != 0);
}

/* Whether a valid result in this channel must move if it is no-data. In a whole pixel only the last
 * colour does, and only if the others are no-data too. */
PT_SHARED bool pt_gaps_may_move(const pt_gaps *gaps, uint32_t channel) {
    return gaps->flags & PT_GAPS_WHOLE_PIXEL ? channel + 1 == pt_gaps_colors(gaps)
                                             : channel < pt_gaps_colors(gaps);
}

/* Defines the functions for one size of sample. They have no branch on data, so that loops over
 * them vectorise. */
/* NOLINTBEGIN(bugprone-macro-parentheses): types cannot be put in parentheses */
#define PT_DEFINE_GAPS(suffix, bits)                                                               \
    PT_SHARED bool pt_is_nodata##suffix(const pt_gaps *gaps, bits sample) {                        \
        return (bits)((sample & (bits)gaps->compared) - (bits)gaps->first) < (bits)gaps->count;    \
    }                                                                                              \
    PT_SHARED bool pt_is_nodata_at##suffix(const pt_gaps *gaps, PT_GLOBAL const bits *pixel,       \
                                           uint32_t channel) {                                     \
        if (!(gaps->flags & PT_GAPS_WHOLE_PIXEL))                                                  \
            return pt_is_nodata##suffix(gaps, pixel[channel]);                                     \
        bool all = true;                                                                           \
        for (uint32_t c = 0; c < pt_gaps_colors(gaps); c++)                                        \
            all &= pt_is_nodata##suffix(gaps, pixel[c]);                                           \
        return all;                                                                                \
    }                                                                                              \
    PT_SHARED bits pt_weight##suffix(const pt_gaps *gaps, uint32_t channel, bool is_nodata,        \
                                     bits last) {                                                  \
        bits full = gaps->full, alpha = last & (bits)gaps->magnitude;                              \
        if (channel == pt_gaps_colors(gaps))                                                       \
            return alpha ? full : (bits)gaps->zero_alpha_weight;                                   \
        bits weight = gaps->flags & PT_GAPS_ALPHA && alpha <= (bits)gaps->heaviest ? alpha : full; \
        return is_nodata ? 0 : weight;                                                             \
    }                                                                                              \
    PT_SHARED bits pt_weight_at##suffix(const pt_gaps *gaps, PT_GLOBAL const bits *pixel,          \
                                        uint32_t channel) {                                        \
        return pt_weight##suffix(gaps, channel, pt_is_nodata_at##suffix(gaps, pixel, channel),     \
                                 pixel[gaps->channels - 1]);                                       \
    }                                                                                              \
    /* The sample to store for a result, which `lands` on no-data or not. */                       \
    PT_SHARED bits pt_settled##suffix(const pt_gaps *gaps, uint32_t channel, bits result,          \
                                      uint8_t status, bool lands) {                                \
        if (channel == pt_gaps_colors(gaps))                                                       \
            return status == PT_MISSING ? 0 : gaps->flags & PT_GAPS_MASK ? gaps->opaque : result;  \
        bits moved = status == PT_ROUNDED_DOWN ? (bits)gaps->above : (bits)gaps->below;            \
        return status == PT_MISSING ? (bits)gaps->nodata : lands ? moved : result;                 \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef __OPENCL_VERSION__
PT_DEFINE_GAPS(, BITS)
#else
PT_DEFINE_GAPS(8, uint8_t)
PT_DEFINE_GAPS(16, uint16_t)
PT_DEFINE_GAPS(32, uint32_t)
PT_DEFINE_GAPS(64, uint64_t)
#endif

#endif
