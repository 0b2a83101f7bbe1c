/* The arithmetic of resizing. Each result adds up its taps in order, starting from 0: first down
 * the columns, and then across those sums. */
#ifndef PT_SHARED_RESIZE_H
#define PT_SHARED_RESIZE_H

#include "shared/mix.h"

/* The input pixels of one result, along one axis. Neither end falls from one result to the next. */
typedef struct pt_tap_span {
    uint32_t first, count;
} pt_tap_span;

/* It is followed by a span for each result, and then by `stride` weights for each, of which those
 * past the span's count are 0. */
typedef struct pt_tap_table {
    uint32_t length, stride;
    uint32_t shift; /* the binary places of weights in fixed point */
    uint32_t unused;
} pt_tap_table;

PT_SHARED PT_GLOBAL const pt_tap_span *pt_tap_spans(PT_GLOBAL const pt_tap_table *table) {
    return (PT_GLOBAL const pt_tap_span *)(table + 1);
}

#define PT_TAP_WEIGHTS(type, table, index)                                                         \
    ((PT_GLOBAL const type *)(pt_tap_spans(table) + (table)->length) +                             \
     (size_t)(index) * (table)->stride)

/* Some rows of the output, and the input that is at hand for them. */
typedef struct pt_resize_part {
    uint64_t input_top, input_end;
    uint32_t top, rows;
    uint32_t left, right; /* the input's columns that any result needs */
    uint32_t planes, white_byte;
} pt_resize_part;

/* Opaque bytes take weights in fixed point. Their column sums keep this many binary places in 16
 * bits, which leaves room for any overshoot. */
#define PT_RESIZE_PLACES 6

#define PT_RESIZE_ROUND(sum, shift) (((sum) + (1 << ((shift)-1))) >> (shift))

PT_SHARED uint8_t pt_resize_byte(int32_t sum, uint32_t shift, int32_t white) {
    int32_t level = PT_RESIZE_ROUND(sum, shift + PT_RESIZE_PLACES);
    return (uint8_t)(level < 0 ? 0 : level < white ? level : white);
}

/* One channel of the input's band. */
typedef struct pt_resize_channel {
    PT_GLOBAL const uint8_t *rows;
    uint64_t pitch, top;
    uint32_t type, step;
} pt_resize_channel;

/* Adds up those taps of a result that are not NaN. */
PT_SHARED pt_mix_sums pt_resize_sum_numbers(pt_resize_channel input,
                                            PT_GLOBAL const pt_tap_table *across,
                                            PT_GLOBAL const pt_tap_table *down, uint32_t x,
                                            uint32_t y) {
    pt_tap_span columns = pt_tap_spans(across)[x], rows = pt_tap_spans(down)[y];
    PT_GLOBAL const pt_real *shares = PT_TAP_WEIGHTS(pt_real, across, x);
    pt_mix_sums sums = {0, 0};
    for (uint32_t j = 0; j < rows.count; j++) {
        PT_GLOBAL const uint8_t *row = input.rows + (rows.first + j - input.top) * input.pitch;
        pt_real total = 0, weight = 0;
        for (uint32_t i = 0; i < columns.count; i++) {
            size_t at = (size_t)(columns.first + i) * input.step;
            pt_real value = pt_mix_value(input.type, pt_mix_load(row, input.type, at));
            total += value == value ? shares[i] * value : 0;
            weight += value == value ? shares[i] : 0;
        }
        sums.total += PT_TAP_WEIGHTS(pt_real, down, y)[j] * total;
        sums.weight += PT_TAP_WEIGHTS(pt_real, down, y)[j] * weight;
    }
    return sums;
}

/* Floats are first resized as if they held no NaN, which is far faster. This makes a result that
 * came out as NaN again, by the rule for gaps. */
PT_SHARED pt_real_bits pt_resize_around_nan(pt_resize_channel input,
                                            PT_GLOBAL const pt_tap_table *across,
                                            PT_GLOBAL const pt_tap_table *down,
                                            PT_GLOBAL const pt_tap_table *across_under,
                                            PT_GLOBAL const pt_tap_table *down_under, uint32_t x,
                                            uint32_t y) {
    pt_mix_sums sums = pt_resize_sum_numbers(input, across_under, down_under, x, y);
    if (sums.weight == 0)
        return pt_mix_bits(input.type, pt_bits_float(PT_NAN_BITS));
    pt_mix_sums all = pt_resize_sum_numbers(input, across, down, x, y);
    if (all.weight >= PT_MIX_SOUND_WEIGHT)
        sums = all;
    return pt_mix_bits(input.type, pt_mix_quotient(sums.total, sums.weight));
}

#endif
