#include "primitives/tones/bytes.h"

#include "base/simd.h"
#include "primitives/tones/span.h"

/* The functions for one vector unit return how many pixels they did, and leave the rest. */
#if PT_X86
#include <immintrin.h>

PT_TARGET_AVX2 PT_INLINE __m256i load(const uint8_t *from) {
    return _mm256_loadu_si256((const __m256i *)from);
}

PT_TARGET_AVX2 PT_INLINE __m256i load_twice(const uint8_t *from) {
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)from));
}

/* Eight pixels' luma, as 32-bit numbers. */
PT_TARGET_AVX2 PT_INLINE __m256i luma_of_eight(const uint8_t *pixels, const int channels) {
    /* The upper half is loaded so that it ends with the eighth pixel. */
    const int n = channels, skip = 16 - 4 * n;
    __m256i bytes =
        _mm256_loadu2_m128i((const __m128i *)(pixels + 8 * n - 16), (const __m128i *)pixels);
    __m256i red_at =
        _mm256_setr_epi32(0, n, 2 * n, 3 * n, skip, skip + n, skip + 2 * n, skip + 3 * n);
    __m256i red_green_at = _mm256_add_epi32(_mm256_or_si256(red_at, _mm256_slli_epi32(red_at, 16)),
                                            _mm256_set1_epi32((int)0x80018000));
    __m256i blue_at = _mm256_add_epi32(red_at, _mm256_set1_epi32((int)0x80808002));
    __m256i sum = _mm256_add_epi32(
        _mm256_madd_epi16(_mm256_shuffle_epi8(bytes, red_green_at),
                          _mm256_set1_epi32(PT_LUMA_GREEN << 16 | PT_LUMA_RED)),
        _mm256_madd_epi16(_mm256_shuffle_epi8(bytes, blue_at), _mm256_set1_epi32(PT_LUMA_BLUE)));
    /* One bit is kept, for the caller to round sixteen pixels with at once. */
    return _mm256_srli_epi32(sum, PT_LUMA_SHIFT - 1);
}

PT_TARGET_AVX2 PT_INLINE __m256i luma_of_sixteen(const uint8_t *pixels, const int channels) {
    __m256i doubled = _mm256_packus_epi32(luma_of_eight(pixels, channels),
                                          luma_of_eight(pixels + 8 * channels, channels));
    return _mm256_avg_epu16(doubled, _mm256_setzero_si256());
}

PT_TARGET_AVX2 PT_INLINE size_t luma_blocks(const uint8_t *pixels, const int channels, size_t count,
                                            uint8_t *luma) {
    size_t i = 0;
    for (; i + 32 <= count; i += 32, pixels += 32 * channels) {
        __m256i mixed = _mm256_packus_epi16(luma_of_sixteen(pixels, channels),
                                            luma_of_sixteen(pixels + 16 * channels, channels));
        __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
        _mm256_storeu_si256((__m256i *)(luma + i), _mm256_permutevar8x32_epi32(mixed, order));
    }
    return i;
}

PT_TARGET_AVX2 static size_t luma_avx2(const uint8_t *pixels, uint32_t channels, size_t count,
                                       uint8_t *luma) {
    return channels == 3 ? luma_blocks(pixels, 3, count, luma)
                         : luma_blocks(pixels, 4, count, luma);
}

/* 32 pixels fill one vector a channel. Vector k's pixels lie among the 16 from FIRST on; OWNER is
 * the one that a byte belongs to, or none for alpha. */
#define FIRST(k) ((k) < 2 ? 8 * (k) : 16)
#define OWNER(n, at) ((at) % (n) == 3 ? 0x80 : (at) / (n)-FIRST((at) / 32))
#define OWNERS_4(n, at) OWNER(n, at), OWNER(n, (at) + 1), OWNER(n, (at) + 2), OWNER(n, (at) + 3)
#define OWNERS_16(n, at)                                                                           \
    OWNERS_4(n, at), OWNERS_4(n, (at) + 4), OWNERS_4(n, (at) + 8), OWNERS_4(n, (at) + 12)
#define OWNERS_32(n, at) OWNERS_16(n, at), OWNERS_16(n, (at) + 16)
static const uint8_t owners[2][128] = {
    {OWNERS_32(3, 0), OWNERS_32(3, 32), OWNERS_32(3, 64)},
    {OWNERS_32(4, 0), OWNERS_32(4, 32), OWNERS_32(4, 64), OWNERS_32(4, 96)},
};

PT_TARGET_AVX2 PT_INLINE size_t shift_blocks(const uint8_t *pixels, const size_t channels,
                                             const uint8_t *luma, const uint8_t *new_luma,
                                             size_t count, uint8_t *out) {
    size_t i = 0;
    for (; i + 32 <= count; i += 32)
        for (size_t k = 0; k < channels; k++) {
            __m256i before = load_twice(luma + i + FIRST(k));
            __m256i after = load_twice(new_luma + i + FIRST(k));
            __m256i owner = load(owners[channels - 3] + 32 * k);
            __m256i up = _mm256_shuffle_epi8(_mm256_subs_epu8(after, before), owner);
            __m256i down = _mm256_shuffle_epi8(_mm256_subs_epu8(before, after), owner);
            size_t at = i * channels + 32 * k;
            _mm256_storeu_si256((__m256i *)(out + at),
                                _mm256_subs_epu8(_mm256_adds_epu8(load(pixels + at), up), down));
        }
    return i;
}

PT_TARGET_AVX2 static size_t shift_avx2(const uint8_t *pixels, uint32_t channels,
                                        const uint8_t *luma, const uint8_t *new_luma, size_t count,
                                        uint8_t *out) {
    return channels == 3 ? shift_blocks(pixels, 3, luma, new_luma, count, out)
                         : shift_blocks(pixels, 4, luma, new_luma, count, out);
}

/* A shuffle looks up 16 entries, and gives 0 for a negative index. Each 16 is stored as its
 * difference from the 16 before, so the lookups down to the level's own add up to its entry. */
PT_TARGET_AVX2 static size_t map_avx2(const uint8_t *table, const uint8_t *levels, size_t count,
                                      uint8_t *out) {
    __m256i steps[16], sixteen = _mm256_set1_epi8(16);
    for (size_t k = 0; k < 16; k++) {
        steps[k] = load_twice(table + 16 * k);
        if (k % 8)
            steps[k] = _mm256_xor_si256(steps[k], load_twice(table + 16 * k - 16));
    }
    size_t i = 0;
    for (; i + 32 <= count; i += 32) {
        __m256i dark = load(levels + i), light = _mm256_xor_si256(dark, _mm256_set1_epi8(-128));
        __m256i entry = _mm256_setzero_si256();
        for (size_t k = 0; k < 8; k++) {
            entry =
                _mm256_xor_si256(entry, _mm256_xor_si256(_mm256_shuffle_epi8(steps[k], dark),
                                                         _mm256_shuffle_epi8(steps[k + 8], light)));
            dark = _mm256_subs_epi8(dark, sixteen);
            light = _mm256_subs_epi8(light, sixteen);
        }
        _mm256_storeu_si256((__m256i *)(out + i), entry);
    }
    return i;
}

PT_TARGET_AVX512 static size_t map_avx512(const uint8_t *table, const uint8_t *levels, size_t count,
                                          uint8_t *out) {
    __m512i quarters[4];
    memcpy(quarters, table, sizeof quarters);
    for (size_t i = 0; i < count; i += 64) {
        __mmask64 present = count - i >= 64 ? ~0ULL : (1ULL << (count - i)) - 1;
        __m512i level = _mm512_maskz_loadu_epi8(present, levels + i);
        __m512i dark = _mm512_permutex2var_epi8(quarters[0], level, quarters[1]);
        __m512i light = _mm512_permutex2var_epi8(quarters[2], level, quarters[3]);
        _mm512_mask_storeu_epi8(out + i, present,
                                _mm512_mask_blend_epi8(_mm512_movepi8_mask(level), dark, light));
    }
    return count;
}
#endif

/* With a constant number of channels, compilers vectorise these two for other processors. */
PT_INLINE void luma_plain(const uint8_t *restrict pixels, const size_t channels, size_t count,
                          uint8_t *restrict luma) {
    for (size_t i = 0; i < count; i++, pixels += channels)
        luma[i] = (uint8_t)pt_luma(pixels[0], pixels[1], pixels[2]);
}

PT_INLINE void shift_plain(const uint8_t *restrict pixels, const size_t channels,
                           const uint8_t *luma, const uint8_t *new_luma, size_t count,
                           uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < channels; c++) {
            int16_t moved =
                (int16_t)(pixels[i * channels + c] + (c < 3 ? new_luma[i] - luma[i] : 0));
            moved = (int16_t)(moved > 0 ? moved : 0);
            out[i * channels + c] = (uint8_t)(moved < UINT8_MAX ? moved : UINT8_MAX);
        }
}

void pt_bytes_luma(const uint8_t *pixels, uint32_t channels, size_t count, uint8_t *luma) {
    size_t i = 0;
#if PT_X86
    if (pt_simd_level() >= PT_SIMD_AVX2)
        i = luma_avx2(pixels, channels, count, luma);
#endif
    if (channels == 3)
        luma_plain(pixels + 3 * i, 3, count - i, luma + i);
    else
        luma_plain(pixels + 4 * i, 4, count - i, luma + i);
}

void pt_bytes_shift(const uint8_t *pixels, uint32_t channels, const uint8_t *luma,
                    const uint8_t *new_luma, size_t count, uint8_t *out) {
    size_t i = 0;
#if PT_X86
    if (pt_simd_level() >= PT_SIMD_AVX2)
        i = shift_avx2(pixels, channels, luma, new_luma, count, out);
#endif
    if (channels == 3)
        shift_plain(pixels + 3 * i, 3, luma + i, new_luma + i, count - i, out + 3 * i);
    else
        shift_plain(pixels + 4 * i, 4, luma + i, new_luma + i, count - i, out + 4 * i);
}

void pt_bytes_map(const uint8_t table[256], const uint8_t *levels, size_t count, uint8_t *out) {
    size_t i = 0;
#if PT_X86
    if (pt_simd_level() >= PT_SIMD_AVX2)
        i = (pt_simd_level() == PT_SIMD_AVX2 ? map_avx2 : map_avx512)(table, levels, count, out);
#endif
    for (; i < count; i++)
        out[i] = table[levels[i]];
}

PT_INLINE void move_bytes(bool splits, uint32_t channels, const uint8_t *restrict from,
                          size_t count, uint8_t *restrict to) {
    for (size_t i = 0; i < count; i++)
        for (uint32_t c = 0; c < channels; c++) {
            size_t mixed = i * channels + c, planar = c * PT_PACKED_SPAN + i;
            to[splits ? planar : mixed] = from[splits ? mixed : planar];
        }
}

#define FOR_CHANNELS(name, splits)                                                                 \
    PT_INLINE void name##_body(uint32_t channels, const uint8_t *from, size_t count,               \
                               uint8_t *to) {                                                      \
        if (channels == 2)                                                                         \
            move_bytes(splits, 2, from, count, to);                                                \
        else if (channels == 3)                                                                    \
            move_bytes(splits, 3, from, count, to);                                                \
        else                                                                                       \
            move_bytes(splits, 4, from, count, to);                                                \
    }                                                                                              \
    PT_VECTORIZE(name, (uint32_t channels, const uint8_t *from, size_t count, uint8_t *to),        \
                 (channels, from, count, to))
FOR_CHANNELS(split, true)
FOR_CHANNELS(merge, false)

void pt_bytes_split(const uint8_t *pixels, uint32_t channels, size_t count, uint8_t *planes) {
    split(channels, pixels, count, planes);
}

void pt_bytes_merge(const uint8_t *planes, uint32_t channels, size_t count, uint8_t *pixels) {
    merge(channels, planes, count, pixels);
}
