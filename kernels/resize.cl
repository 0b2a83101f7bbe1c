/* Resizing, in one launch down and one across, or both at once. The build defines PT_WIDE, and
 * ROWS, how many rows a work-item makes. `units` is the number of work-items side by side, and all
 * bands but the input start at the part's top. */
#include "shared/resize.h"

#if PT_WIDE
#define real4 double4
#define convert_real4 convert_double4
#else
#define real4 float4
#define convert_real4 convert_float4
#endif

#define EACH_ROW(j) _Pragma("unroll") for (uint j = 0; j < ROWS; j++)
#if IS_GPU
#define LOAD_AHEAD _Pragma("unroll 4")
#else
#define LOAD_AHEAD
#endif
#define TABLE(name) global const pt_tap_table *name

#define FIND_ITEM(rows_each)                                                                       \
    const pt_resize_part part = given;                                                             \
    const pt_mixing mixing = given_mixing;                                                         \
    const uint y = (uint)get_global_id(0) / units * (rows_each);                                   \
    const uint unit = (uint)get_global_id(0) % units;                                              \
    if (y >= part.rows)                                                                            \
    return

/* A work-item at the bottom repeats the last row, and does not store it again. */
#define ROW_OF(j) min(y + (j), part.rows - 1)

PT_SHARED real4 load_samples(global const uchar *row, uint type, uint at) {
    if (type == PT_MIX_U16)
        return convert_real4(((global const ushort4 *)row)[at]);
    return (real4)(pt_mix_value(type, pt_mix_load(row, type, 4 * at)),
                   pt_mix_value(type, pt_mix_load(row, type, 4 * at + 1)),
                   pt_mix_value(type, pt_mix_load(row, type, 4 * at + 2)),
                   pt_mix_value(type, pt_mix_load(row, type, 4 * at + 3)));
}

/* Adds to `totals` the taps that lie in the input's band. `load` reads element `at` of `row`. */
#define SUM_DOWN(weight_type, total_type, load)                                                    \
    pt_tap_span spans[ROWS];                                                                       \
    global const weight_type *weights[ROWS];                                                       \
    EACH_ROW(j) {                                                                                  \
        spans[j] = pt_tap_spans(down)[part.top + ROW_OF(j)];                                       \
        weights[j] = PT_TAP_WEIGHTS(weight_type, down, part.top + ROW_OF(j));                      \
    }                                                                                              \
    uint first = max((ulong)spans[0].first, part.input_top);                                       \
    uint end = min((ulong)spans[ROWS - 1].first + spans[ROWS - 1].count, part.input_end);          \
    global const uchar *row = ROW(in, first - part.input_top);                                     \
    LOAD_AHEAD for (uint r = first; r < end; r++, row += in_pitch) {                               \
        total_type value = load;                                                                   \
        EACH_ROW(j) {                                                                              \
            if (r - spans[j].first < spans[j].count)                                               \
                totals[j] += (total_type)weights[j][r - spans[j].first] * value;                   \
        }                                                                                          \
    }

/* Goes on from what earlier bands have left in `sums`. `store` turns `total` into what is kept. */
#define DOWN_KERNEL(name, lanes, weight_type, total_type, kept_type, resume, load, store)          \
    kernel void name(BAND(in), BAND(sums), TABLE(down), pt_resize_part given,                      \
                     pt_mixing given_mixing, uint units) {                                         \
        FIND_ITEM(ROWS);                                                                           \
        const uint at = part.left * part.planes / lanes + unit;                                    \
        total_type totals[ROWS];                                                                   \
        EACH_ROW(j) {                                                                              \
            totals[j] = 0;                                                                         \
            if (pt_tap_spans(down)[part.top + ROW_OF(j)].first < part.input_top)                   \
                totals[j] = resume(((global const kept_type *)ROW(sums, ROW_OF(j)))[at]);          \
        }                                                                                          \
        SUM_DOWN(weight_type, total_type, load)                                                    \
        EACH_ROW(j) {                                                                              \
            total_type total = totals[j];                                                          \
            if (y + j < part.rows)                                                                 \
                ((global kept_type *)ROW(sums, y + j))[at] = store;                                \
        }                                                                                          \
    }

DOWN_KERNEL(down_plain, 4, pt_real, real4, real4, , load_samples(row, mixing.type, at), total)
DOWN_KERNEL(down_weighed, 1, pt_real, pt_real, pt_real, ,
            pt_mix_expand(&mixing, row + at / part.planes * pt_mix_pixel_bytes(&mixing),
                          at % part.planes),
            total)

#define ACROSS_PARAMETERS                                                                          \
    BAND(in), BAND(sums), BAND(under), BAND(out), TABLE(across), TABLE(down), TABLE(across_under), \
        TABLE(down_under), pt_resize_part given, pt_mixing given_mixing, uint units

/* Gives `totals` for sample `unit` of each row. Weights and column sums are of one type, and
 * `column` reads sum `at` of row `j`. */
#define SUM_ACROSS(type, total_type, column)                                                       \
    const uint x = unit / part.planes, channel = unit - x * part.planes;                           \
    const pt_tap_span span = pt_tap_spans(across)[x];                                              \
    global const type *weights = PT_TAP_WEIGHTS(type, across, x);                                  \
    total_type totals[ROWS];                                                                       \
    EACH_ROW(j) totals[j] = 0;                                                                     \
    for (uint k = 0, at = span.first * part.planes + channel; k < span.count;                      \
         k++, at += part.planes)                                                                   \
    EACH_ROW(j) totals[j] += weights[k] * (column)
#define STORED_COLUMN(type) ((global const type *)ROW(sums, ROW_OF(j)))[at]

/* Stores `totals`, and makes those again that a NaN has spoilt. */
#define STORE_PLAIN()                                                                              \
    uint nans = 0;                                                                                 \
    EACH_ROW(j) {                                                                                  \
        if (y + j < part.rows) {                                                                   \
            pt_mix_store(ROW(out, y + j), mixing.type, unit,                                       \
                         pt_mix_color_bits(&mixing, totals[j]));                                   \
            nans |= (uint)(totals[j] != totals[j]) << j;                                           \
        }                                                                                          \
    }                                                                                              \
    for (uint j = 0; nans >> j; j++) {                                                             \
        pt_resize_channel input = {ROW(in, 0) + channel * pt_mix_sample_bytes(mixing.type),        \
                                   in_pitch, part.input_top, mixing.type, part.planes};            \
        if (nans >> j & 1)                                                                         \
            pt_mix_store(ROW(out, y + j), mixing.type, unit,                                       \
                         pt_resize_around_nan(input, across, down, across_under, down_under, x,    \
                                              part.top + y + j));                                  \
    }

kernel void across_plain(ACROSS_PARAMETERS) {
    FIND_ITEM(ROWS);
    SUM_ACROSS(pt_real, pt_real, STORED_COLUMN(pt_real));
    STORE_PLAIN()
}

PT_SHARED pt_mix_sums weigh_across(const pt_mixing *mixing, global const uchar *row, TABLE(table),
                                   uint x, uint channel) {
    pt_tap_span span = pt_tap_spans(table)[x];
    global const pt_real *weights = PT_TAP_WEIGHTS(pt_real, table, x);
    pt_mix_sums totals = {0, 0};
    for (uint k = 0; k < span.count; k++) {
        pt_mix_sums column = pt_mix_sums_at(
            mixing, (global const pt_real *)row + (span.first + k) * pt_mix_planes(mixing),
            channel);
        totals.total += weights[k] * column.total;
        totals.weight += weights[k] * column.weight;
    }
    return totals;
}

/* A work-item makes one whole pixel, as its channels settle together. */
kernel void across_weighed(ACROSS_PARAMETERS) {
    FIND_ITEM(1);
    for (uint channel = 0; channel < mixing.gaps.channels; channel++) {
        pt_mix_sums all = weigh_across(&mixing, ROW(sums, y), across, unit, channel), central = all;
        if (mixing.weighing == PT_MIX_GAPS)
            central = weigh_across(&mixing, ROW(under, y), across_under, unit, channel);
        pt_mix_settle(&mixing, ROW(out, y) + unit * pt_mix_pixel_bytes(&mixing), channel, all,
                      central);
    }
}

#if !PT_WIDE

DOWN_KERNEL(down_fixed, 4, short, int4, short4, convert_int4,
            convert_int4(((global const uchar4 *)row)[at]),
            convert_short4(PT_RESIZE_ROUND(total, (int)down->shift - PT_RESIZE_PLACES)))
DOWN_KERNEL(down_floats, 4, pt_real, real4, real4, ,
            convert_real4(((global const float4 *)row)[at]), total)

/* Both passes, with the column sums in local memory. A work-group makes `units` pixels of its rows,
 * whose taps lie within four samples for each work-item. */
kernel void floats_at_once(ACROSS_PARAMETERS) {
    local float4 columns[ROWS][GROUP_SIZE];
    const pt_resize_part part = given;
    const pt_mixing mixing = given_mixing;
    const uint strips = (across->length + units - 1) / units, item = get_local_id(0);
    const uint y = (uint)get_group_id(0) / strips * ROWS;
    const uint left = (uint)get_group_id(0) % strips * units,
               right = min(left + units, across->length);
    const pt_tap_span last = pt_tap_spans(across)[right - 1];
    const uint start = pt_tap_spans(across)[left].first * part.planes / 4;
    if (4 * (start + item) < (last.first + last.count) * part.planes) {
        float4 totals[ROWS];
        EACH_ROW(j) totals[j] = 0;
        SUM_DOWN(float, float4, ((global const float4 *)row)[start + item])
        EACH_ROW(j) columns[j][item] = totals[j];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint unit = left * part.planes + item; unit < right * part.planes; unit += GROUP_SIZE) {
        SUM_ACROSS(float, float, ((local const float *)columns[j])[at - 4 * start]);
        STORE_PLAIN()
    }
}

kernel void across_fixed(ACROSS_PARAMETERS) {
    FIND_ITEM(ROWS);
    SUM_ACROSS(short, int, STORED_COLUMN(short));
    EACH_ROW(j) {
        if (y + j < part.rows)
            ROW(out, y + j)[unit] = pt_resize_byte(totals[j], across->shift, part.white_byte);
    }
}

kernel void pick_nearest(ACROSS_PARAMETERS) {
    FIND_ITEM(1);
    uint bytes = pt_mix_pixel_bytes(&mixing);
    global const uchar *from = ROW(in, pt_tap_spans(down)[part.top + y].first - part.input_top) +
                               pt_tap_spans(across)[unit].first * bytes;
    global uchar *to = ROW(out, y) + unit * bytes;
    if (bytes % 4 == 0)
        for (uint i = 0; i < bytes / 4; i++)
            ((global uint *)to)[i] = ((global const uint *)from)[i];
    else
        for (uint i = 0; i < bytes; i++)
            to[i] = from[i];
}

#endif
