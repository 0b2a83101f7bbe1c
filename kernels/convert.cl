/* Changing the sample type, and flattening. One build serves all types, which are numbered as in
 * pt_type. Needs fp64. */

#include "shared/convert.h"

#define INTEGER_TYPES(DO)                                                                          \
    DO(0, uchar)                                                                                   \
    DO(1, char) DO(2, ushort) DO(3, short) DO(4, uint) DO(5, int) DO(6, ulong) DO(7, long)
#define TYPE_F32 8

static inline double load_sample(global const uchar *row, uint at, uint type) {
#define LOAD(number, name)                                                                         \
    if (type == number)                                                                            \
        return ((global const name *)row)[at];
    INTEGER_TYPES(LOAD)
    LOAD(TYPE_F32, float)
    return ((global const double *)row)[at];
}

static inline void store_sample(global uchar *row, uint at, uint type, const pt_conversion *rule,
                                double sample) {
#define STORE(number, name)                                                                        \
    if (type == number)                                                                            \
        ((global name *)row)[at] = (name)whole;
    if (type < TYPE_F32) {
        double whole = pt_convert_to_whole(rule, sample);
        INTEGER_TYPES(STORE)
    } else if (type == TYPE_F32) {
        ((global float *)row)[at] = pt_convert_to_float(rule, sample);
    } else {
        ((global double *)row)[at] = pt_convert_to_double(sample);
    }
}

/* `colors` is the number of channels to flatten, or 0. `across` counts the output's samples. */
kernel void convert_samples(BAND(in), BAND(out), uint in_type, uint out_type, uint colors,
                            pt_conversion given_rule, uint across, uint rows) {
    const pt_conversion rule = given_rule;
    for (uint at = get_global_id(0); at < across * rows; at += get_global_size(0)) {
        uint x = at % across, y = at / across, pixel = colors ? x / colors : 0;
        double sample = load_sample(ROW(in, y), x + pixel, in_type);
        if (colors) {
            double alpha = load_sample(ROW(in, y), pixel * (colors + 1) + colors, in_type);
            sample = pt_convert_over_white(&rule, sample, alpha);
        }
        store_sample(ROW(out, y), x, out_type, &rule, sample);
    }
}
