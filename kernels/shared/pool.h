/* The arithmetic of pooling and stacking. Samples are handled as unsigned bits.
 *
 * An integer XORed with `flip` is its rank: the sign bit makes signed values unsigned, and all bits
 * turn a minimum into a maximum. Floats are ranked below. Zero is neutral for ranks and for sums.
 */
#ifndef PT_SHARED_POOL_H
#define PT_SHARED_POOL_H

#include "shared/doubles.h"
#include "shared/wide_integers.h"

/* NaN alone has rank 0, so any number beats it. */
PT_SHARED uint32_t pt_rank_of_f32(uint32_t bits, uint32_t flip) {
    return (int32_t)(bits & 0x7fffffffU) > 0x7f800000 ? 0 : pt_float_key(bits) ^ flip;
}

PT_SHARED uint32_t pt_f32_of_rank(uint32_t rank, uint32_t flip) {
    return rank ? pt_key_bits(rank ^ flip) : PT_NAN_BITS;
}

PT_SHARED uint64_t pt_rank_of_f64(uint64_t bits, uint64_t flip) {
    uint64_t key = bits ^ ((uint64_t)((int64_t)bits >> 63) | PT_SIGN64_BIT);
    return (bits & ~PT_SIGN64_BIT) > PT_INFINITY64_BITS ? 0 : key ^ flip;
}

PT_SHARED uint64_t pt_f64_of_rank(uint64_t rank, uint64_t flip) {
    uint64_t key = rank ^ flip;
    return rank ? key ^ ((uint64_t)((int64_t)~key >> 63) | PT_SIGN64_BIT) : PT_NAN64_BITS;
}

/* The sum of `count` integers, from the sum of their ranks. With 64 bits, these are high halves. */
PT_SHARED uint64_t pt_sum_of_ranks(uint64_t ranks, uint64_t count, uint64_t flip) {
    return ranks - count * flip;
}

#if PT_HAS_DOUBLES
/* A float's share of a sum, and of the count that goes with it: NaN has none. */
PT_SHARED double pt_term_of(double value) {
    return value == value ? value : 0;
}

PT_SHARED double pt_count_of(double value) {
    return value == value ? 1 : 0;
}

PT_SHARED uint32_t pt_f32_mean(double sum, double count) {
    float mean = (float)(sum / count);
    return mean == mean ? pt_float_bits(mean) : PT_NAN_BITS;
}

PT_SHARED uint64_t pt_f64_mean(double sum, double count) {
    return pt_canonical_bits(sum / count);
}

/* Unlike a mean, a total is NaN if any of its `terms` was. */
PT_SHARED uint64_t pt_f64_total(double sum, double count, double terms) {
    return count == terms ? pt_canonical_bits(sum) : PT_NAN64_BITS;
}
#endif

#endif
