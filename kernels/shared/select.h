/* Making a pixel from some channels of another, so that what was missing stays missing and what
 * was valid stays valid. */
#ifndef PT_SHARED_SELECT_H
#define PT_SHARED_SELECT_H

#include "shared/gaps.h"

/* `picks` has an input channel for each of the result's. The two gaps have one no-data value, but
 * may differ in whether it marks single samples or whole pixels. */
/* NOLINTBEGIN(bugprone-macro-parentheses): types cannot be put in parentheses */
#define PT_DEFINE_SELECT(suffix, bits)                                                             \
    PT_SHARED bool pt_pick_is_nodata##suffix(const pt_gaps *gaps, PT_GLOBAL const bits *pixel,     \
                                             uint32_t channel) {                                   \
        return channel < pt_gaps_colors(gaps) && pt_is_nodata_at##suffix(gaps, pixel, channel);    \
    }                                                                                              \
    PT_SHARED void pt_select##suffix(const pt_gaps *in, const pt_gaps *out,                        \
                                     PT_GLOBAL const uint32_t *picks, PT_GLOBAL const bits *pixel, \
                                     PT_GLOBAL bits *result) {                                     \
        for (uint32_t c = 0; c < out->channels; c++)                                               \
            result[c] = pixel[picks[c]];                                                           \
        if (!(out->flags & PT_GAPS_NODATA))                                                        \
            return;                                                                                \
        bool lacks_a_color = false;                                                                \
        for (uint32_t c = 0; out->flags & PT_GAPS_WHOLE_PIXEL && c < pt_gaps_colors(out); c++)     \
            lacks_a_color |= pt_pick_is_nodata##suffix(in, pixel, picks[c]);                       \
        for (uint32_t c = 0; c < pt_gaps_colors(out); c++)                                         \
            if (lacks_a_color)                                                                     \
                result[c] = out->nodata;                                                           \
            else if (pt_gaps_may_move(out, c) && pt_is_nodata_at##suffix(out, result, c) &&        \
                     !pt_pick_is_nodata##suffix(in, pixel, picks[c]))                              \
                result[c] = out->below;                                                            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef __OPENCL_VERSION__
PT_DEFINE_SELECT(, BITS)
#else
PT_DEFINE_SELECT(8, uint8_t)
PT_DEFINE_SELECT(16, uint16_t)
PT_DEFINE_SELECT(32, uint32_t)
PT_DEFINE_SELECT(64, uint64_t)
#endif

#endif
