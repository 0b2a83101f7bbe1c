/* Stable compaction on one thread, for use between the stages of a cascade. */
#ifndef PT_COMPACT_LANES_H
#define PT_COMPACT_LANES_H

#include "base/simd.h"

/* Bit i % 32 of words[i / 32] selects value i. Both return how many they stored, and store nothing
 * past `room` values, but may overwrite anything before that. */

/* `size` is 1, 2, 4 or 8 bytes. `to` may be `from`. */
size_t pt_keep_values(void *to, size_t room, const void *from, size_t size, const uint32_t *words,
                      size_t count);

/* Stores first + i for each selected i, in 4 or 8 bytes. */
size_t pt_keep_places(void *to, size_t room, uint64_t first, size_t size, const uint32_t *words,
                      size_t count);

/* A bit for each flag that is not 0. The rest of the last word is cleared. */
void pt_pack_flags(uint32_t *words, const uint8_t *flags, size_t count);

/* The reverse: 255 for each bit that is set, else 0. */
void pt_unpack_flags(uint8_t *flags, const uint32_t *words, size_t count);

size_t pt_count_bits(const uint32_t *words, size_t count);

#if PT_X86
#include <immintrin.h>

/* For each mask of 8 lanes, the selected lanes' numbers, four bits each. */
extern const uint32_t pt_lane_orders[256];

/* These two store a whole vector that starts with the selected lanes, and return their number. */
PT_TARGET_AVX2 PT_INLINE size_t pt_keep_8_lanes(void *to, __m256i lanes, unsigned mask) {
    __m256i order = _mm256_srlv_epi32(_mm256_set1_epi32((int)pt_lane_orders[mask]),
                                      _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
    _mm256_storeu_si256(to, _mm256_permutevar8x32_epi32(lanes, order));
    return (size_t)__builtin_popcount(mask);
}

PT_TARGET_AVX512 PT_INLINE size_t pt_keep_16_lanes(void *to, __m512i lanes, unsigned mask) {
    _mm512_storeu_si512(to, _mm512_mask_compress_epi32(lanes, (__mmask16)mask, lanes));
    return (size_t)__builtin_popcount(mask);
}
#endif

#endif
