/* Handling bytes eight at a time. */
#ifndef PT_IO_DEFLATE_WORDS_H
#define PT_IO_DEFLATE_WORDS_H

#include <string.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "io/bytes.h"

enum { WORD = 8 };

/* The first byte is the lowest. */
PT_INLINE uint64_t load_word(const uint8_t *from) {
    uint64_t word;
    memcpy(&word, from, sizeof word);
    return PT_HOST_IS_BIG ? __builtin_bswap64(word) : word;
}

PT_INLINE void store_word(uint8_t *to, uint64_t word) {
    word = PT_HOST_IS_BIG ? __builtin_bswap64(word) : word;
    memcpy(to, &word, sizeof word);
}

PT_INLINE uint16_t reverse_bits(uint16_t bits) {
    bits = (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
    bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
    return __builtin_bswap16((bits & 0x0f0f) << 4 | (bits >> 4 & 0x0f0f));
}

PT_INLINE size_t hash_word(uint64_t word, unsigned bits) {
    return word * 0x9e3779b97f4a7c15u >> (64 - bits);
}

/* Reads up to a word past the limit. */
PT_INLINE size_t match_length(const uint8_t *at, size_t distance, size_t limit) {
    for (size_t length = 0; length < limit; length += WORD) {
        uint64_t difference = load_word(at + length) ^ load_word(at + length - distance);
        if (difference)
            return pt_min(length + (size_t)__builtin_ctzll(difference) / 8, limit);
    }
    return limit;
}

#endif
