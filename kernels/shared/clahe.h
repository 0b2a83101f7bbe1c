/* The arithmetic of CLAHE.
 *
 * A cell is the rectangle between the centres of four tiles, so C x R tiles make (C + 1) x (R + 1)
 * cells. For each cell, plane and entry, the table holds the four tiles' values side by side (upper
 * left, upper right, lower left, lower right), which one load fetches. */
#ifndef PT_SHARED_CLAHE_H
#define PT_SHARED_CLAHE_H

#include "shared/quotient.h"
#include "shared/tones.h"

typedef struct pt_clahe_rule {
    uint64_t clip_digits; /* the clip limit is clip_digits / 2^clip_shift; 0 for none */
    uint32_t clip_shift;
    uint32_t columns, rows, planes, bins;
    /* 1 or 2: one entry a bin, of that many bytes. 4: one float a bin edge, to interpolate. */
    uint32_t entry_bytes;
    float span;                  /* the output's highest level less its lowest */
    float per_width, per_height; /* reciprocals of a tile's sides */
    uint32_t unused;
} pt_clahe_rule;

PT_SHARED uint32_t pt_clahe_entries(const pt_clahe_rule *rule) {
    return rule->bins + (rule->entry_bytes == 4);
}

/* The index of the first set of four. */
PT_SHARED uint32_t pt_clahe_cell_start(const pt_clahe_rule *rule, uint32_t column, uint32_t row,
                                       uint32_t plane) {
    return ((row * (rule->columns + 1) + column) * rule->planes + plane) * pt_clahe_entries(rule);
}

/* max(1, trunc(clip * area / bins)) with the product rounded as a double's is, in integers. */
PT_SHARED uint64_t pt_clahe_limit(const pt_clahe_rule *rule, uint64_t area) {
    if (!rule->clip_digits || !area)
        return ~(uint64_t)0;
    uint64_t low = rule->clip_digits * area;
#ifdef __OPENCL_VERSION__
    uint64_t high = mul_hi(rule->clip_digits, area);
#else
    uint64_t high = (uint64_t)((unsigned __int128)rule->clip_digits * area >> 64);
#endif
    int32_t length = high ? 64 + pt_bit_length(high) : pt_bit_length(low);
    uint64_t half_step = length > 53 ? (uint64_t)1 << (length - 54) : 0;
    low += half_step;
    high += low < half_step;
    uint32_t shift = rule->clip_shift;
    uint64_t whole = shift >= 128  ? 0
                     : shift >= 64 ? high >> (shift - 64)
                                   : high << (64 - shift) | low >> shift;
    return whole < rule->bins ? 1 : whole / rule->bins;
}

/* How one tile's clipped counts become entries. */
typedef struct pt_clahe_tile {
    uint64_t area;
    uint64_t each;           /* of the excess, what every bin gets */
    uint32_t left, interval; /* and what goes to every so many bins */
    float scale;
} pt_clahe_tile;

PT_SHARED pt_clahe_tile pt_clahe_share_out(const pt_clahe_rule *rule, uint64_t area,
                                           uint64_t kept) {
    /* A tile with no pixel counted acts as if its histogram were level. */
    pt_clahe_tile tile;
    tile.area = area ? area : rule->bins;
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): there is at least one bin
    tile.each = (tile.area - kept) / rule->bins;
    tile.left = (uint32_t)(tile.area - kept - tile.each * rule->bins);
    tile.interval = tile.left ? rule->bins / tile.left : 1;
    tile.scale = pt_float_quotient(rule->bins - 1, (uint64_t)(float)tile.area);
    return tile;
}

/* `kept` is the sum of the clipped counts up to and including `bin`. */
PT_SHARED float pt_clahe_entry(const pt_clahe_rule *rule, const pt_clahe_tile *tile, uint32_t bin,
                               uint64_t kept) {
    uint32_t extra = bin / tile->interval + 1;
    uint64_t cumulative = kept + (bin + 1) * tile->each + (extra < tile->left ? extra : tile->left);
    if (rule->entry_bytes == 4)
        return pt_float_quotient(cumulative, tile->area) * rule->span;
    return (float)pt_tone_round((float)cumulative * tile->scale);
}

/* Stores some of a tile's entries in each cell that it is a corner of. At the image's border, a
 * tile is several corners of one cell. */
PT_SHARED void pt_clahe_store(const pt_clahe_rule *rule, PT_GLOBAL void *table, uint32_t column,
                              uint32_t row, uint32_t plane, uint32_t first, const float *entries,
                              uint32_t count) {
    uint32_t last_x = 2 * column + 2 + (column + 1 == rule->columns);
    uint32_t last_y = 2 * row + 2 + (row + 1 == rule->rows);
    for (uint32_t y = 2 * row + (row > 0); y <= last_y; y++)
        for (uint32_t x = 2 * column + (column > 0); x <= last_x; x++) {
            uint32_t at =
                (pt_clahe_cell_start(rule, x / 2, y / 2, plane) + first) * 4 + y % 2 * 2 + x % 2;
            for (uint32_t i = 0; i < count; i++, at += 4)
                if (rule->entry_bytes == 1)
                    ((PT_GLOBAL uint8_t *)table)[at] = (uint8_t)entries[i];
                else if (rule->entry_bytes == 2)
                    ((PT_GLOBAL uint16_t *)table)[at] = (uint16_t)entries[i];
                else
                    ((PT_GLOBAL float *)table)[at] = entries[i];
        }
}

/* A pixel's coordinate in tiles, from the first one's centre. */
PT_SHARED float pt_clahe_place(float coordinate, float per_side) {
    return coordinate * per_side - 0.5F;
}

PT_SHARED int32_t pt_clahe_cell(float place, uint32_t tiles) {
    int32_t cell = (int32_t)place + (place >= 0); /* a place is above -1 */
    return cell < (int32_t)tiles ? cell : (int32_t)tiles;
}

/* The share of the cell's second tile. */
PT_SHARED float pt_clahe_weight(float place, int32_t cell) {
    return place - (float)(cell - 1);
}

PT_SHARED float pt_clahe_between(float lower, float upper, float fraction) {
    return lower + (upper - lower) * fraction;
}

PT_SHARED float pt_clahe_weigh(float upper_left, float upper_right, float lower_left,
                               float lower_right, float left, float right, float up, float down) {
    return (upper_left * left + upper_right * right) * up +
           (lower_left * left + lower_right * right) * down;
}

PT_SHARED float pt_clahe_blend(float upper_left, float upper_right, float lower_left,
                               float lower_right, float across, float down) {
    return pt_clahe_weigh(upper_left, upper_right, lower_left, lower_right, 1 - across, across,
                          1 - down, down);
}

#endif
