/* Summing floats without error, in three tiers:
 *
 *   a run         up to 16 float32 of like magnitude add exactly in one double
 *   a pair        two doubles hold about 106 bits, and report what they could not take
 *   a long sum    a fixed-point integer as wide as the type's whole range takes the rest
 *
 * The sum is the pair plus the long sum. The last tier needs no floating point at all. */
#ifndef PT_SHARED_EXACT_SUM_H
#define PT_SHARED_EXACT_SUM_H

#include "shared/doubles.h"

/* On a device, work-items share long sums in local memory, and the code for them stays out of the
 * hot loops. */
#ifdef __OPENCL_VERSION__
#define PT_LONG_SPACE local
#define PT_RARE static __attribute__((noinline))
#define pt_word_add atomic_add
#define pt_word_or atomic_or
#define pt_leading_zeros clz
#else
#define PT_LONG_SPACE
#define PT_RARE PT_SHARED
#define pt_word_or(word, bits) (*(word) |= (bits))
#define pt_leading_zeros __builtin_clz

PT_SHARED uint32_t pt_word_add(uint32_t *word, uint32_t value) {
    uint32_t old = *word;
    *word = old + value;
    return old;
}
#endif

/* A long sum is a word of flags, then a two's complement number from its lowest word up. It counts
 * the type's smallest denormal, and has room for 2^32 of its largest number. */
#define PT_LONG_WORDS(is_f32) ((is_f32) ? 11 : 68)
#define PT_LONG_UNIT(is_f32) ((is_f32) ? -149 : -1074)

#define PT_LONG_USED 1U
#define PT_LONG_PLUS_INFINITY 2U
#define PT_LONG_MINUS_INFINITY 4U
#define PT_LONG_NAN (PT_LONG_PLUS_INFINITY | PT_LONG_MINUS_INFINITY)

/* Each carry follows from the old value of its word, so additions may interleave freely. */
PT_SHARED void pt_long_add_integer(PT_LONG_SPACE uint32_t *sum, bool is_f32, uint64_t magnitude,
                                   uint32_t position, bool negative) {
    uint32_t shift = position % 32;
    uint64_t piece = (uint32_t)(magnitude << shift), rest = magnitude >> (32 - shift);
    pt_word_or(sum, PT_LONG_USED);
    for (uint32_t at = 1 + position / 32; at < PT_LONG_WORDS(is_f32) && (piece | rest); at++) {
        uint32_t word = (uint32_t)piece, old = pt_word_add(sum + at, negative ? -word : word);
        piece = (piece >> 32) + (negative ? old < word : old + word < word) + (uint32_t)rest;
        rest >>= 32;
    }
}

PT_SHARED void pt_long_add_special(PT_LONG_SPACE uint32_t *sum, bool is_nan, bool negative) {
    pt_word_or(sum, is_nan     ? PT_LONG_NAN
                    : negative ? PT_LONG_MINUS_INFINITY
                               : PT_LONG_PLUS_INFINITY);
}

PT_RARE void pt_long_add_f32(PT_LONG_SPACE uint32_t *sum, uint32_t bits) {
    uint32_t exponent = bits >> 23 & 0xff, fraction = bits & 0x7fffff, normal = exponent != 0;
    if (exponent == 0xff)
        pt_long_add_special(sum, fraction != 0, bits >> 31);
    else if (bits << 1)
        pt_long_add_integer(sum, true, fraction | normal << 23, exponent - normal, bits >> 31);
}

/* The double is a whole number of the sum's units. */
PT_RARE void pt_long_add_f64(PT_LONG_SPACE uint32_t *sum, bool is_f32, uint64_t bits) {
    int32_t exponent = (int32_t)(bits >> 52 & 0x7ff), normal = exponent != 0;
    uint64_t fraction = bits << 12 >> 12, magnitude = fraction | (uint64_t)normal << 52;
    int32_t position = exponent - normal - 1074 - PT_LONG_UNIT(is_f32);
    if (exponent == 0x7ff)
        pt_long_add_special(sum, fraction != 0, bits >> 63);
    else if (magnitude)
        pt_long_add_integer(sum, is_f32, position < 0 ? magnitude >> -position : magnitude,
                            position < 0 ? 0 : position, bits >> 63);
}

PT_RARE void pt_long_add_long(PT_LONG_SPACE uint32_t *sum, bool is_f32,
                              PT_GLOBAL const uint32_t *other) {
    uint64_t piece = 0;
    pt_word_or(sum, other[0]);
    for (uint32_t at = 1; at < PT_LONG_WORDS(is_f32); at++) {
        piece += other[at];
        uint32_t word = (uint32_t)piece;
        piece = (piece >> 32) + (word && pt_word_add(sum + at, word) + word < word);
    }
}

/* A word of the absolute value, given the lowest word that is not zero. */
PT_SHARED uint32_t pt_long_magnitude(PT_LONG_SPACE const uint32_t *sum, int32_t at, int32_t lowest,
                                     bool negative) {
    return at < lowest ? 0 : negative ? ~sum[at] + (at == lowest) : sum[at];
}

/* The bits of the nearest double, with ties to even. */
PT_RARE uint64_t pt_long_round(PT_LONG_SPACE const uint32_t *sum, bool is_f32) {
    uint32_t special = sum[0] & PT_LONG_NAN;
    if (special == PT_LONG_NAN)
        return PT_NAN64_BITS;
    if (special)
        return PT_INFINITY64_BITS | (special == PT_LONG_MINUS_INFINITY ? PT_SIGN64_BIT : 0);

    int32_t lowest = 1, top = PT_LONG_WORDS(is_f32) - 1;
    bool negative = sum[top] >> 31;
    while (lowest <= top && !sum[lowest])
        lowest++;
    if (lowest > top)
        return 0;
    while (!pt_long_magnitude(sum, top, lowest, negative))
        top--;

    uint32_t first = pt_long_magnitude(sum, top, lowest, negative);
    int32_t zeros = pt_leading_zeros(first);
    uint64_t third = (uint64_t)pt_long_magnitude(sum, top - 2, lowest, negative) << zeros;
    uint64_t window = (uint64_t)first << 32 | pt_long_magnitude(sum, top - 1, lowest, negative);
    window = window << zeros | third >> 32 | ((uint32_t)third || lowest < top - 2);

    int32_t exponent = 32 * top - 1 - zeros + PT_LONG_UNIT(is_f32);
    uint64_t bits = PT_INFINITY64_BITS;
    if (exponent < -1022) {
        bits = window >> (11 - 1022 - exponent);
    } else if (exponent <= 1023) {
        bits = ((uint64_t)(exponent + 1022) << 52) + (window >> 11);
        bits += (window & 0x7ff) + (bits & 1) > 0x400;
    }
    return bits | (negative ? PT_SIGN64_BIT : 0);
}

#if PT_HAS_DOUBLES

typedef struct pt_pair {
    double high, low;
} pt_pair;

/* Knuth's two-sum: adds, and returns the rounding error. */
PT_SHARED double pt_two_sum(double *sum, double value) {
    double old = *sum, rounded = old + value, taken = rounded - old;
    *sum = rounded;
    return (old - (rounded - taken)) + (value - taken);
}

/* Returns what the pair could not hold; NaN after an overflow or a value that is not finite. */
PT_SHARED double pt_pair_try(pt_pair *pair, double value) {
    return pt_two_sum(&pair->low, pt_two_sum(&pair->high, value));
}

/* Returns what must go to the long sum, most often zero. The pair stays finite. */
PT_SHARED double pt_pair_add(pt_pair *pair, double value) {
    pt_pair next = *pair;
    double rest = pt_pair_try(&next, value);
    if (rest != rest)
        return value;
    *pair = next;
    return rest;
}

PT_SHARED void pt_long_add_pair(PT_LONG_SPACE uint32_t *sum, bool is_f32, pt_pair pair) {
    pt_long_add_f64(sum, is_f32, pt_double_bits(pair.high));
    pt_long_add_f64(sum, is_f32, pt_double_bits(pair.low));
}

/* Some processors and devices flush these when they convert them. */
PT_SHARED bool pt_f32_is_denormal(uint32_t bits) {
    return (bits << 1) - 1 < 0x00ffffffU;
}

#define PT_RUN_LENGTH 16

/* `largest` and `smallest` are magnitudes shifted left; the second is less one, to pass over 0. */
typedef struct pt_run {
    double sum;
    uint32_t largest, smallest;
} pt_run;

PT_SHARED pt_run pt_run_of(uint32_t bits) {
    pt_run run = {pt_bits_float(bits), bits << 1, (bits << 1) - 1};
    return run;
}

PT_SHARED pt_run pt_run_join(pt_run a, pt_run b) {
    pt_run run = {a.sum + b.sum, a.largest > b.largest ? a.largest : b.largest,
                  a.smallest < b.smallest ? a.smallest : b.smallest};
    return run;
}

/* Of a double's 53 bits, 24 go to a float and 4 to carries; the exponents may span the rest. */
PT_SHARED bool pt_run_is_exact(pt_run run) {
    int32_t lowest = (int32_t)(run.smallest >> 24);
    return ((int32_t)(run.largest >> 24) - lowest <= 53 - 24 - 4) & (lowest != 0);
}

#endif

#endif
