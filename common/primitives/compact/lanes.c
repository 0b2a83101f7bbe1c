#include "primitives/compact/lanes.h"

#include "base/sizes.h"

#include <string.h>

/* One compaction under way. Without `from` it stores places. */
typedef struct keeping {
    char *to;
    size_t room;
    const char *from;
    uint64_t first;
    const uint32_t *words;
    size_t count;
    size_t at; /* a multiple of 32 */
    size_t kept;
} keeping;

PT_INLINE uint32_t word_at(const uint32_t *words, size_t at, size_t count) {
    return words[at / 32] & (count - at >= 32 ? UINT32_MAX : (1U << (count - at)) - 1);
}

#if PT_X86
#define LANE(mask, lane)                                                                           \
    (((mask) >> (lane)&1U) * (lane) << 4 * __builtin_popcount((mask) & ((1U << (lane)) - 1)))
#define ORDER(m)                                                                                   \
    (LANE(m, 1) | LANE(m, 2) | LANE(m, 3) | LANE(m, 4) | LANE(m, 5) | LANE(m, 6) | LANE(m, 7))
#define ORDERS_4(m) ORDER(m), ORDER((m) + 1), ORDER((m) + 2), ORDER((m) + 3)
#define ORDERS_16(m) ORDERS_4(m), ORDERS_4((m) + 4), ORDERS_4((m) + 8), ORDERS_4((m) + 12)
#define ORDERS_64(m) ORDERS_16(m), ORDERS_16((m) + 16), ORDERS_16((m) + 32), ORDERS_16((m) + 48)

const uint32_t pt_lane_orders[256] = {ORDERS_64(0U), ORDERS_64(64U), ORDERS_64(128U),
                                      ORDERS_64(192U)};

/* These take whole words while there is room for all of one. */
PT_TARGET_AVX512 static keeping keep_narrow_avx512(keeping k) {
    const __m512i steps = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    for (; k.at + 32 <= k.count && k.kept + 32 <= k.room; k.at += 32) {
        uint32_t word = k.words[k.at / 32];
        for (size_t lane = 0; word && lane < 32; lane += 16) {
            size_t at = k.at + lane;
            __m512i lanes = k.from
                                ? _mm512_loadu_si512(k.from + 4 * at)
                                : _mm512_add_epi32(_mm512_set1_epi32((int)(k.first + at)), steps);
            k.kept += pt_keep_16_lanes(k.to + 4 * k.kept, lanes, word >> lane & 0xffff);
        }
    }
    return k;
}

PT_TARGET_AVX2 static keeping keep_narrow_avx2(keeping k) {
    const __m256i steps = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    for (; k.at + 32 <= k.count && k.kept + 32 <= k.room; k.at += 32) {
        uint32_t word = k.words[k.at / 32];
        for (size_t lane = 0; word && lane < 32; lane += 8) {
            size_t at = k.at + lane;
            __m256i lanes = k.from
                                ? _mm256_loadu_si256((const void *)(k.from + 4 * at))
                                : _mm256_add_epi32(_mm256_set1_epi32((int)(k.first + at)), steps);
            k.kept += pt_keep_8_lanes(k.to + 4 * k.kept, lanes, word >> lane & 0xff);
        }
    }
    return k;
}

PT_TARGET_AVX2 static keeping keep_wide_avx2(keeping k) {
    static const uint8_t doubled[16] = {0x00, 0x03, 0x0c, 0x0f, 0x30, 0x33, 0x3c, 0x3f,
                                        0xc0, 0xc3, 0xcc, 0xcf, 0xf0, 0xf3, 0xfc, 0xff};
    const __m256i steps =
        _mm256_add_epi64(_mm256_set1_epi64x((long long)k.first), _mm256_setr_epi64x(0, 1, 2, 3));
    for (; k.at + 32 <= k.count && k.kept + 32 <= k.room; k.at += 32) {
        uint32_t word = k.words[k.at / 32];
        for (size_t lane = 0; word && lane < 32; lane += 4) {
            size_t at = k.at + lane;
            __m256i lanes = k.from ? _mm256_loadu_si256((const void *)(k.from + 8 * at))
                                   : _mm256_add_epi64(_mm256_set1_epi64x((long long)at), steps);
            k.kept += pt_keep_8_lanes(k.to + 8 * k.kept, lanes, doubled[word >> lane & 0xf]) / 2;
        }
    }
    return k;
}

PT_TARGET_AVX2 static size_t pack_avx2(uint32_t *words, const uint8_t *flags, size_t count) {
    size_t at = 0;
    for (; at + 32 <= count; at += 32) {
        __m256i bytes = _mm256_loadu_si256((const void *)(flags + at));
        words[at / 32] =
            ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_setzero_si256()));
    }
    return at;
}

PT_TARGET_AVX2 static size_t unpack_avx2(uint8_t *flags, const uint32_t *words, size_t count) {
    const long long each = 0x0101010101010101;
    const __m256i byte_of = _mm256_setr_epi64x(0, each, 2 * each, 3 * each);
    const __m256i bit_of = _mm256_set1_epi64x((long long)0x8040201008040201);
    size_t at = 0;
    for (; at + 32 <= count; at += 32) {
        __m256i bytes = _mm256_shuffle_epi8(_mm256_set1_epi32((int)words[at / 32]), byte_of);
        _mm256_storeu_si256((void *)(flags + at),
                            _mm256_cmpeq_epi8(_mm256_and_si256(bytes, bit_of), bit_of));
    }
    return at;
}
#endif

PT_INLINE size_t keep_bit_by_bit(keeping k, size_t size) {
    for (; k.at < k.count; k.at += 32)
        for (uint32_t word = word_at(k.words, k.at, k.count); word; word &= word - 1) {
            if (k.kept == k.room)
                return k.kept;
            size_t at = k.at + (size_t)__builtin_ctz(word);
            void *to = k.to + size * k.kept++;
            if (k.from)
                memmove(to, k.from + size * at, size);
            else if (size == sizeof(uint64_t))
                *(uint64_t *)to = k.first + at;
            else
                *(uint32_t *)to = (uint32_t)(k.first + at);
        }
    return k.kept;
}

static size_t keep(keeping k, size_t size) {
#if PT_X86
    pt_simd level = pt_simd_level();
    if (size == 4 && level == PT_SIMD_AVX512)
        k = keep_narrow_avx512(k);
    else if (size >= 4 && level >= PT_SIMD_AVX2)
        k = size == 4 ? keep_narrow_avx2(k) : keep_wide_avx2(k);
#endif
    return size == 1   ? keep_bit_by_bit(k, 1)
           : size == 2 ? keep_bit_by_bit(k, 2)
           : size == 4 ? keep_bit_by_bit(k, 4)
                       : keep_bit_by_bit(k, 8);
}

size_t pt_keep_values(void *to, size_t room, const void *from, size_t size, const uint32_t *words,
                      size_t count) {
    return keep((keeping){.to = to, .room = room, .from = from, .words = words, .count = count},
                size);
}

size_t pt_keep_places(void *to, size_t room, uint64_t first, size_t size, const uint32_t *words,
                      size_t count) {
    return keep((keeping){.to = to, .room = room, .first = first, .words = words, .count = count},
                size);
}

void pt_pack_flags(uint32_t *words, const uint8_t *flags, size_t count) {
    size_t at = 0;
#if PT_X86
    if (pt_simd_level() >= PT_SIMD_AVX2)
        at = pack_avx2(words, flags, count);
#endif
    for (; at < count; at += 32) {
        uint32_t word = 0;
        for (size_t bit = 0; bit < pt_min(32, count - at); bit++)
            word |= (uint32_t)(flags[at + bit] != 0) << bit;
        words[at / 32] = word;
    }
}

void pt_unpack_flags(uint8_t *flags, const uint32_t *words, size_t count) {
    size_t at = 0;
#if PT_X86
    if (pt_simd_level() >= PT_SIMD_AVX2)
        at = unpack_avx2(flags, words, count);
#endif
    memset(flags + at, 0, count - at);
    for (; at < count; at += 32)
        for (uint32_t word = word_at(words, at, count); word; word &= word - 1)
            flags[at + (size_t)__builtin_ctz(word)] = 255;
}

PT_INLINE void add_bits_body(const uint32_t *words, size_t count, size_t *total) {
    size_t sum = 0;
    for (size_t at = 0; at < count; at += 32)
        sum += (size_t)__builtin_popcount(word_at(words, at, count));
    *total = sum;
}
PT_VECTORIZE(add_bits, (const uint32_t *words, size_t count, size_t *total), (words, count, total))

size_t pt_count_bits(const uint32_t *words, size_t count) {
    size_t total;
    add_bits(words, count, &total);
    return total;
}
