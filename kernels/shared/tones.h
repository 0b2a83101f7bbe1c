/* Sorting levels into bins, and putting new levels in their place. A level is the value of a sample
 * or of a pixel's luma. */
#ifndef PT_SHARED_TONES_H
#define PT_SHARED_TONES_H

#include "shared/luma.h"

/* Floats hold every 16-bit level exactly, so C needs no other type. A GPU converts slowly, so
 * kernels keep integers as they are. */
#ifndef PT_LEVEL
#define PT_LEVEL float
#endif

/* Equal bins fail floats with outliers. Floats can instead be sorted into cells, by the upper half
 * of their key, and each cell can be cut into as many equal bins as it deserves. */
#define PT_BY_CELL 1
#define PT_WITHIN_CELLS 2
#define PT_CELLS 65536

typedef struct pt_tone_rule {
    uint32_t planes, bins;
    uint32_t by_value; /* one bin a value, from `lowest` on */
    uint32_t by_key;   /* 0, PT_BY_CELL or PT_WITHIN_CELLS */
    int32_t lowest;
    uint32_t has_nodata;
    float nodata;
    float first, last;                /* levels outside are in no bin */
    float unit, low, low_rest, scale; /* see pt_tone_position */
    float margin; /* a position this near a whole number must be checked against the edges */
} pt_tone_rule;

/* The levels that a filter may put out. */
typedef struct pt_tone_limits {
    float lowest, highest;
    float nodata, instead;
    /* For shared/tone_color.h: the input's black, a power of two that brings its levels near 1, and
     * in those units the luma below which colour is noise. */
    float black, unit, noise;
} pt_tone_limits;

/* The first rows of the tiles that a launch covers, and how a band lies on them. */
typedef struct pt_tile_layout {
    uint64_t height, tile_height;
    uint64_t top, bottom; /* of the band */
    uint32_t width, tile_width;
    uint32_t columns, first_row;
} pt_tile_layout;

/* Tiles that reach past the image see its reflection, without the edge pixel repeated. */
PT_SHARED uint64_t pt_tile_reflect(uint64_t at, uint64_t size) {
    if (size == 1)
        return 0;
    while (at >= size)
        at = at <= 2 * size - 2 ? 2 * size - 2 - at : at - (2 * size - 2);
    return at;
}

/* Where a level lies, from 0 to the number of bins. `unit` is a power of two that keeps the widest
 * and the narrowest ranges within float; `low_rest` is what `low` lost in rounding. */
PT_SHARED float pt_tone_position(const pt_tone_rule *rule, float level) {
    float position = ((level * rule->unit - rule->low) - rule->low_rest) * rule->scale;
    float end = (float)(int32_t)rule->bins;
    position = position > 0 ? position : 0;
    return position < end ? position : end;
}

PT_SHARED int32_t pt_tone_guess(const pt_tone_rule *rule, float position) {
    int32_t bin = (int32_t)position, last = (int32_t)rule->bins - 1;
    return bin < last ? bin : last;
}

PT_SHARED bool pt_tone_is_unsure(const pt_tone_rule *rule, float position, int32_t guess) {
    float fraction = position - (float)guess;
    return (fraction < rule->margin) | (fraction > 1 - rule->margin);
}

/* `edges` holds the least float of each bin. */
PT_SHARED int32_t pt_tone_settle(const pt_tone_rule *rule, PT_GLOBAL const float *edges,
                                 float level, int32_t bin) {
    while (bin > 0 && level < edges[bin])
        bin--;
    while (bin + 1 < (int32_t)rule->bins && level >= edges[bin + 1])
        bin++;
    return bin;
}

/* Both zeros have the same. */
PT_SHARED uint32_t pt_tone_key(float level) {
    return pt_float_key(pt_float_bits(level + 0.0F));
}

/* `starts` holds each cell's first bin, and then the number of bins. */
PT_SHARED int32_t pt_tone_bin_within_cell(PT_GLOBAL const uint32_t *starts, float level) {
    uint32_t key = pt_tone_key(level), first = starts[key >> 16];
    uint32_t bin = first + ((key & 0xffff) * (starts[(key >> 16) + 1] - first) >> 16);
    return (int32_t)(bin < PT_CELLS ? bin : PT_CELLS - 1);
}

PT_SHARED bool pt_tone_is_inside(const pt_tone_rule *rule, float level) {
    return (level >= rule->first) & (level <= rule->last);
}

PT_SHARED bool pt_tone_is_finite(float level) {
    return (pt_float_bits(level) & 0x7fffffffU) < 0x7f800000U;
}

PT_SHARED bool pt_tone_is_nan(float level) {
    return (pt_float_bits(level) & 0x7fffffffU) > 0x7f800000U;
}

/* To the nearest whole number, ties to even, for 0 to 2^22. */
PT_SHARED int32_t pt_tone_round(float value) {
    return (int32_t)(pt_float_bits(value + 0x1p23F) - 0x4b000000U);
}

/* A colour sample after its pixel's luma has changed. */
PT_SHARED PT_LEVEL pt_tone_shift(PT_LEVEL sample, PT_LEVEL change, PT_LEVEL lowest,
                                 PT_LEVEL highest) {
    PT_LEVEL moved = sample + change;
    moved = moved > lowest ? moved : lowest;
    return moved < highest ? moved : highest;
}

#endif
