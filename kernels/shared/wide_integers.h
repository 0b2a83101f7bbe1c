/* Exact totals and means of integers. Samples of 64 bits are summed as two halves of 32, so that
 * up to 2^32 of them need no carry. */
#ifndef PT_SHARED_WIDE_INTEGERS_H
#define PT_SHARED_WIDE_INTEGERS_H

#include "shared/portable.h"

PT_SHARED uint64_t pt_low_half(uint64_t value) {
    return value & 0xffffffffU;
}

PT_SHARED uint64_t pt_high_half(uint64_t value, bool is_signed) {
    return is_signed ? (uint64_t)((int64_t)value >> 32) : value >> 32;
}

/* Whether `high * 2^32 + low` fits in 64 bits. */
PT_SHARED bool pt_halves_fit(uint64_t high, uint64_t low, bool is_signed) {
    return (high + (low >> 32) + (is_signed ? 0x80000000U : 0)) >> 32 == 0;
}

PT_SHARED uint64_t pt_halves_total(uint64_t high, uint64_t low) {
    return (high << 32) + low;
}

/* To the nearest, with ties to even. */
PT_SHARED uint64_t pt_rounded_quotient(uint64_t sum, uint64_t count) {
    uint64_t quotient = sum / count;
    return quotient + (2 * (sum - quotient * count) + (quotient & 1) > count);
}

/* The same in half the bits, which a device divides much faster. */
PT_SHARED uint32_t pt_rounded_quotient32(uint32_t sum, uint32_t count) {
    uint32_t quotient = sum / count;
    return quotient + (2 * (sum - quotient * count) + (quotient & 1) > count);
}

/* The same for unsigned halves. */
PT_SHARED uint64_t pt_halves_quotient(uint64_t high, uint64_t low, uint64_t count) {
    uint64_t top = high + (low >> 32);
    return pt_halves_total(top / count,
                           pt_rounded_quotient((top % count) << 32 | pt_low_half(low), count));
}

#endif
