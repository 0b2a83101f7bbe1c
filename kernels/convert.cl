/* Changing the sample type, and flattening. One build serves all types, which are numbered as in
 * pt_type. Needs fp64. */

#include "parts/carry.cl"
#include "shared/convert.h"

#define INTEGER_TYPES(DO)                                                                          \
    DO(0, uchar)                                                                                   \
    DO(1, char) DO(2, ushort) DO(3, short) DO(4, uint) DO(5, int) DO(6, ulong) DO(7, long)
#define TYPE_F32 8

/* A work-item takes four samples in a row, which a padded row always has. */
#define FOUR(function)                                                                             \
    (function(rule, samples.x), function(rule, samples.y), function(rule, samples.z),              \
     function(rule, samples.w))
#define TO_DOUBLE(rule, sample) pt_convert_to_double(sample)

static inline double4 load_four(global const uchar *row, uint index, uint type) {
#define LOAD(number, name)                                                                         \
    if (type == number)                                                                            \
        return convert_double4(((global const name##4 *)row)[index]);
    INTEGER_TYPES(LOAD)
    LOAD(TYPE_F32, float)
    return ((global const double4 *)row)[index];
}

static inline double load_one(global const uchar *row, uint at, uint type) {
    double4 four = load_four(row, at / 4, type);
    double2 two = at & 2 ? four.hi : four.lo;
    return at & 1 ? two.y : two.x;
}

/* `at` counts the colour samples alone. PoCL 6 aborts in its optimizer if this is inlined. */
__attribute__((noinline)) static double load_flat(global const uchar *row, uint type,
                                                  const pt_conversion *rule, uint colors, uint at) {
    uint pixel = at / colors;
    return pt_convert_over_white(rule, load_one(row, at + pixel, type),
                                 load_one(row, pixel * (colors + 1) + colors, type));
}

static inline void store_four(global uchar *row, uint index, uint type, const pt_conversion *rule,
                              double4 samples) {
#define STORE(number, name)                                                                        \
    if (type == number)                                                                            \
        ((global name##4 *)row)[index] = convert_##name##4(whole);
    if (type < TYPE_F32) {
        double4 whole = (double4)FOUR(pt_convert_to_whole);
        INTEGER_TYPES(STORE)
    } else if (type == TYPE_F32) {
        ((global float4 *)row)[index] = (float4)FOUR(pt_convert_to_float);
    } else {
        ((global double4 *)row)[index] = (double4)FOUR(TO_DOUBLE);
    }
}

/* `colors` is the number of channels to flatten, or 0. `across` counts the output's fours. */
kernel void convert_samples(BAND(in), BAND(out), uint in_type, uint out_type, uint colors,
                            pt_conversion given_rule, uint across, uint rows) {
    const pt_conversion rule = given_rule;
    for (uint at = get_global_id(0); at < across * rows; at += get_global_size(0)) {
        uint x = at % across, y = at / across;
        double4 samples = 0;
        if (!colors)
            samples = load_four(ROW(in, y), x, in_type);
        for (uint k = 0; colors && k < 4; k++)
            samples =
                (double4)(samples.yzw, load_flat(ROW(in, y), in_type, &rule, colors, 4 * x + k));
        store_four(ROW(out, y), x, out_type, &rule, samples);
    }
}

kernel void amend_pixels(BAND(in), BAND(out), pt_conversion given_rule, uint width, uint rows) {
    const pt_conversion rule = given_rule;
    uint x = (uint)get_global_id(0) % width, y = (uint)get_global_id(0) / width;
    if (y < rows)
        pt_convert_amend(&rule, ROW(in, y), ROW(out, y), x);
}

kernel void make_bilevel(BAND(in), BAND(out), pt_conversion given_rule, uint width, uint rows) {
    const pt_conversion rule = given_rule;
    uint x = (uint)get_global_id(0) % width, y = (uint)get_global_id(0) / width;
    if (y < rows)
        ((global uchar *)ROW(out, y))[x] = pt_convert_is_white(&rule, ROW(in, y), x) ? 255 : 0;
}

#define CENSUS_WORDS 10
#define FIRST_BIT_SET 4

/* `total` is a pt_census, as pairs of a low and a high word. */
kernel void take_census(BAND(in), pt_conversion given_rule, uint width, uint rows,
                        global uint *total) {
    local uint words[CENSUS_WORDS];
    const pt_conversion rule = given_rule;
    uint item = get_local_id(0);
    if (item < CENSUS_WORDS)
        words[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    pt_census own = {0, 0, 0, 0, 0};
    for (uint at = get_global_id(0); at < width * rows; at += get_global_size(0))
        pt_census_add_pixel(&own, &rule, ROW(in, at / width), at % width);
    atomic_add(words, (uint)own.counted);
    atomic_add(words + 2, (uint)own.clamped);
    atomic_or(words + 4, (uint)own.ones);
    atomic_or(words + 5, (uint)(own.ones >> 32));
    atomic_or(words + 6, (uint)own.zeros);
    atomic_or(words + 7, (uint)(own.zeros >> 32));
    atomic_or(words + 8, (uint)own.results);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (item < FIRST_BIT_SET && item % 2 == 0)
        add_with_carry(total + item, total + item + 1, words[item]);
    if (item >= FIRST_BIT_SET && item < CENSUS_WORDS)
        atomic_or(total + item, words[item]);
}
