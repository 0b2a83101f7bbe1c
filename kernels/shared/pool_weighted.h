/* The arithmetic of pooling and stacking where samples have weights, as in shared/gaps.h.
 *
 * An extreme has two planes of lanes: the best rank, and the greatest weight. A sum has the total
 * of weight times sample, and the total weight. Where those could pass 64 bits they are wide: four
 * planes and two, each of which sums pieces of 32 bits. */
#ifndef PT_SHARED_POOL_WEIGHTED_H
#define PT_SHARED_POOL_WEIGHTED_H

#include "shared/gaps.h"
#include "shared/pool.h"

#define PT_WIDE_PLANES 6
#define PT_WIDE_WEIGHT 4 /* the first plane of the weight */

/* Of a mean that was rounded to `mean`. */
#define PT_MEAN_STATUS(mean, total, weight) (((weight) != 0) + ((mean) * (weight) < (total)))

PT_SHARED uint64_t pt_weighted_mean(uint64_t total, uint64_t weight, uint64_t flip,
                                    uint8_t *status) {
    uint64_t mean = pt_rounded_quotient(total, weight + !weight);
    *status = PT_MEAN_STATUS(mean, total, weight);
    return mean ^ flip;
}

PT_SHARED void pt_wide_pieces(uint64_t rank, uint64_t weight, uint64_t pieces[PT_WIDE_PLANES]) {
    uint64_t low = pt_low_half(weight), high = weight >> 32;
    uint64_t first = pt_low_half(rank) * low, second = (rank >> 32) * low + (first >> 32);
    uint64_t third = pt_low_half(rank) * high + pt_low_half(second);
    uint64_t fourth = (rank >> 32) * high + (second >> 32) + (third >> 32);
    pieces[0] = pt_low_half(first);
    pieces[1] = pt_low_half(third);
    pieces[2] = pt_low_half(fourth);
    pieces[3] = fourth >> 32;
    pieces[PT_WIDE_WEIGHT] = low;
    pieces[PT_WIDE_WEIGHT + 1] = high;
}

typedef struct pt_two_words {
    uint64_t high, low;
} pt_two_words;

PT_SHARED pt_two_words pt_join_halves(uint64_t high, uint64_t low) {
    pt_two_words joined = {(high + (low >> 32)) >> 32, pt_halves_total(high, low)};
    return joined;
}

PT_SHARED pt_two_words pt_shift_in(pt_two_words value, uint64_t bit) {
    pt_two_words shifted = {value.high << 1 | value.low >> 63, value.low << 1 | bit};
    return shifted;
}

PT_SHARED bool pt_exceeds(pt_two_words a, pt_two_words b) {
    return a.high != b.high ? a.high > b.high : a.low > b.low;
}

/* Long division, a bit at a time. The mean fits in 64 bits, so the first remainder is all that lies
 * above the total's lowest word. */
PT_SHARED uint64_t pt_wide_mean(const uint64_t sums[PT_WIDE_PLANES], uint64_t flip,
                                uint8_t *status) {
    pt_two_words weight = pt_join_halves(sums[PT_WIDE_WEIGHT + 1], sums[PT_WIDE_WEIGHT]);
    pt_two_words bottom = pt_join_halves(sums[1], sums[0]);
    pt_two_words rest = pt_join_halves(sums[3], sums[2] + bottom.high);
    if (!(rest.high | rest.low | weight.high | (bottom.low | weight.low) >> 62))
        return pt_weighted_mean(bottom.low, weight.low, flip, status);
    uint64_t mean = 0;
    for (int32_t bit = 63; bit >= 0; bit--) {
        rest = pt_shift_in(rest, bottom.low >> bit & 1);
        if (!pt_exceeds(weight, rest)) {
            rest.high -= weight.high + (rest.low < weight.low);
            rest.low -= weight.low;
            mean |= (uint64_t)1 << bit;
        }
    }
    bool rounds_up = pt_exceeds(pt_shift_in(rest, mean & 1), weight);
    *status = !rounds_up && (rest.high | rest.low) ? PT_ROUNDED_DOWN : PT_VALID;
    return (mean + rounds_up) ^ flip;
}

#if PT_HAS_DOUBLES
/* A NaN that is skipped weighs too little to change any real weight, but enough to tell a block of
 * NaN from one that is missing. */
#define PT_NAN_WEIGHT 0x1p-1000
#define PT_LEAST_WEIGHT 0x1p-500

PT_SHARED double pt_f64_weight(uint64_t bits) {
    return bits && pt_bits_double(bits) < PT_LEAST_WEIGHT ? PT_LEAST_WEIGHT : pt_bits_double(bits);
}

PT_SHARED double pt_weighted_term(double value, double weight, bool skips_nan) {
    return ((weight == 0) | (skips_nan & (value != value))) ? 0 : value * weight;
}

PT_SHARED double pt_weighted_count(double value, double weight, bool skips_nan) {
    return ((weight != 0) & skips_nan & (value != value)) ? PT_NAN_WEIGHT : weight;
}

PT_SHARED double pt_weight_of_numbers(double weight) {
    return weight < PT_LEAST_WEIGHT ? 0 : weight;
}
#endif

#endif
