/* Which pixels belong to objects, and which objects are kept. */
#ifndef PT_SHARED_OBJECTS_H
#define PT_SHARED_OBJECTS_H

#include "shared/gaps.h"

/* How to read pixels of any type, with samples as unsigned bits. */
typedef struct pt_pixel_rule {
    pt_gaps gaps;
    uint64_t largest; /* a magnitude above this is NaN */
    uint32_t sample_bytes;
    uint32_t is_plain; /* one channel, and no value but 0 is background */
} pt_pixel_rule;

PT_SHARED uint64_t pt_sample_bits(PT_GLOBAL const void *samples, size_t at, uint32_t bytes) {
    return bytes == 1   ? ((PT_GLOBAL const uint8_t *)samples)[at]
           : bytes == 2 ? ((PT_GLOBAL const uint16_t *)samples)[at]
           : bytes == 4 ? ((PT_GLOBAL const uint32_t *)samples)[at]
                        : ((PT_GLOBAL const uint64_t *)samples)[at];
}

PT_SHARED bool pt_bits_are_nodata(const pt_pixel_rule *rule, uint64_t sample) {
    return (sample & rule->gaps.compared) - rule->gaps.first < rule->gaps.count;
}

/* Whether a sample of pixel `x` is not no-data, NaN or a colour under an alpha of 0. */
PT_SHARED bool pt_sample_is_present(const pt_pixel_rule *rule, PT_GLOBAL const void *row, size_t x,
                                    uint32_t channel) {
    uint32_t colors = pt_gaps_colors(&rule->gaps), bytes = rule->sample_bytes;
    size_t first = x * rule->gaps.channels;
    uint64_t sample = pt_sample_bits(row, first + channel, bytes);
    if ((sample & rule->gaps.magnitude) > rule->largest)
        return false;
    if (channel == colors)
        return true;
    if (colors < rule->gaps.channels &&
        !(pt_sample_bits(row, first + colors, bytes) & rule->gaps.magnitude))
        return false;
    bool is_nodata = pt_bits_are_nodata(rule, sample);
    if (is_nodata && rule->gaps.flags & PT_GAPS_WHOLE_PIXEL)
        for (uint32_t c = 0; c < colors; c++)
            is_nodata &= pt_bits_are_nodata(rule, pt_sample_bits(row, first + c, bytes));
    return !is_nodata;
}

PT_SHARED bool pt_pixel_is_set(const pt_pixel_rule *rule, PT_GLOBAL const void *row, size_t x) {
    for (uint32_t c = 0; c < pt_gaps_colors(&rule->gaps); c++)
        if (pt_sample_bits(row, x * rule->gaps.channels + c, rule->sample_bytes) &
                rule->gaps.magnitude &&
            pt_sample_is_present(rule, row, x, c))
            return true;
    return false;
}

typedef struct pt_keep_rule {
    uint64_t min_area, max_area;
    uint64_t drops_border;
} pt_keep_rule;

#define PT_ANY_AREA (~(uint64_t)0)

PT_SHARED bool pt_keep_needs_area(const pt_keep_rule *rule) {
    return rule->min_area > 1 || rule->max_area != PT_ANY_AREA;
}

PT_SHARED bool pt_object_is_kept(const pt_keep_rule *rule, uint64_t area, bool touches_border) {
    return !(rule->drops_border && touches_border) &&
           (!pt_keep_needs_area(rule) || (area >= rule->min_area && area <= rule->max_area));
}

#endif
