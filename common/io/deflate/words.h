/* Handling bytes eight at a time. */
#ifndef PT_IO_DEFLATE_WORDS_H
#define PT_IO_DEFLATE_WORDS_H

#include <string.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "io/bytes.h"

#if PT_X86
#include <emmintrin.h>
#endif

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

/* How many of the next 16 bytes are equal. */
PT_INLINE size_t equal_bytes(const uint8_t *a, const uint8_t *b) {
#if PT_X86
    __m128i equal =
        _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)a), _mm_loadu_si128((const __m128i *)b));
    return (size_t)__builtin_ctz(~(unsigned)_mm_movemask_epi8(equal));
#else
    for (size_t i = 0; i < 2 * WORD; i += WORD)
        if (load_word(a + i) != load_word(b + i))
            return i + (size_t)__builtin_ctzll(load_word(a + i) ^ load_word(b + i)) / 8;
    return 2 * WORD;
#endif
}

/* Reads up to 16 bytes past the limit. */
PT_INLINE size_t match_length(const uint8_t *at, size_t distance, size_t limit) {
    size_t length = 0, equal;
    do
        length += equal = equal_bytes(at + length, at + length - distance);
    while (equal == (size_t)2 * WORD && length < limit);
    return pt_min(length, limit);
}

#endif
