#include "primitives/remap/color_bytes.h"

#include "base/simd.h"
#include "primitives/tones/span.h"
#include "shared/tone_color.h"

/* Shuffles are the scarce operation, so numbers are widened by taking the even and the odd ones
 * apart. A block is 32 pixels. */
#if PT_X86
#include <immintrin.h>

#define LOAD(from) _mm256_loadu_si256((const __m256i *)(from))
#define FOUR(f, a, at) f(a, at), f(a, (at) + 1), f(a, (at) + 2), f(a, (at) + 3)
#define SIXTEEN(f, a, at)                                                                          \
    FOUR(f, a, at), FOUR(f, a, (at) + 4), FOUR(f, a, (at) + 8), FOUR(f, a, (at) + 12)
#define VECTOR(f, a, at)                                                                           \
    { SIXTEEN(f, a, at), SIXTEEN(f, a, (at) + 16) }

/* Where a pixel's greatest sample is among the 16 from byte `first` of a block on, if it is. */
#define PLACE(first, pixel) ((unsigned)(3 * (pixel) - (first)) < 16 ? 3 * (pixel) - (first) : 0x80)
#define PLACES(lower, upper)                                                                       \
    { SIXTEEN(PLACE, lower, 0), SIXTEEN(PLACE, upper, 16) }
static const uint8_t places[3][32] = {PLACES(0, 48), PLACES(16, 62), PLACES(32, 78)};

/* For the even or the odd samples of vector k, the two bytes of their pixel's 16-bit number. Each
 * half of a vector has the numbers of eight pixels, from the one that it starts in. */
#define FIRST(n, at) ((at) / 16 * 16 / (n))
#define OWNER(n, at, odd) (2 * (((at) / 2 * 2 + (odd)) / (n)-FIRST(n, at)) + (at) % 2)
#define EVEN(n, at) OWNER(n, at, 0)
#define ODD(n, at) OWNER(n, at, 1)
#define OWNERS(n, k)                                                                               \
    { VECTOR(EVEN, n, 32 * (k)), VECTOR(ODD, n, 32 * (k)) }
static const uint8_t owners[2][4][2][32] = {
    {OWNERS(3, 0), OWNERS(3, 1), OWNERS(3, 2)},
    {OWNERS(4, 0), OWNERS(4, 1), OWNERS(4, 2), OWNERS(4, 3)},
};

PT_TARGET_AVX2 PT_INLINE __m256i most_of_three(const uint8_t *from) {
    return _mm256_max_epu8(_mm256_max_epu8(LOAD(from), LOAD(from + 1)), LOAD(from + 2));
}

PT_TARGET_AVX2 PT_INLINE __m256i most_of_rgb(const uint8_t *pixels) {
    /* The last load starts early, so as to end with the block. */
    __m256i a = most_of_three(pixels), b = most_of_three(pixels + 32);
    __m256i c = most_of_three(pixels + 62);
    __m256i first = _mm256_shuffle_epi8(_mm256_blend_epi32(a, b, 0xf0), LOAD(places[0]));
    __m256i second = _mm256_shuffle_epi8(_mm256_permute2x128_si256(a, c, 0x21), LOAD(places[1]));
    __m256i third = _mm256_shuffle_epi8(_mm256_blend_epi32(b, c, 0xf0), LOAD(places[2]));
    return _mm256_or_si256(_mm256_or_si256(first, second), third);
}

PT_TARGET_AVX2 PT_INLINE __m256i most_of_rgba(const uint8_t *pixels) {
    __m256i most[4];
    for (size_t k = 0; k < 4; k++) {
        __m256i eight = LOAD(pixels + 32 * k);
        most[k] = _mm256_max_epu8(_mm256_srli_epi32(eight, 8), _mm256_srli_epi32(eight, 16));
        most[k] = _mm256_and_si256(_mm256_max_epu8(most[k], eight), _mm256_set1_epi32(0xff));
    }
    __m256i mixed = _mm256_packus_epi16(_mm256_packus_epi32(most[0], most[1]),
                                        _mm256_packus_epi32(most[2], most[3]));
    return _mm256_permutevar8x32_epi32(mixed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

PT_TARGET_AVX2 PT_INLINE __m256i half_of(__m256i bytes, const int odd) {
    return odd ? _mm256_srli_epi16(bytes, 8) : _mm256_and_si256(bytes, _mm256_set1_epi16(0xff));
}

PT_TARGET_AVX2 PT_INLINE __m256i divide_32(__m256i dividend, __m256i divisor) {
    return _mm256_cvtps_epi32(
        _mm256_div_ps(_mm256_cvtepi32_ps(dividend), _mm256_cvtepi32_ps(divisor)));
}

/* Each 16-bit number has a dividend in its high byte and a divisor in its low one. */
PT_TARGET_AVX2 PT_INLINE __m256i quotients_of(__m256i pairs) {
    __m256i high = _mm256_set1_epi32(0xff00), low = _mm256_set1_epi32(0xff);
    __m256i odd = _mm256_srli_epi32(pairs, 16);
    __m256i first = divide_32(_mm256_and_si256(pairs, high), _mm256_and_si256(pairs, low));
    __m256i second = divide_32(_mm256_and_si256(odd, high), _mm256_and_si256(odd, low));
    return _mm256_or_si256(first, _mm256_slli_epi32(second, 16));
}

PT_TARGET_AVX2 PT_INLINE __m256i pair_up(__m256i low, __m256i high, const int upper) {
    return upper ? _mm256_unpackhi_epi8(low, high) : _mm256_unpacklo_epi8(low, high);
}

/* Stores a block's gains, and what pt_color_scale_8 adds to each product, modulo 2^16. */
PT_TARGET_AVX2 PT_INLINE void find_gains(__m256i luma, __m256i level, __m256i most, uint16_t *gains,
                                         uint16_t *offsets) {
    __m256i zero = _mm256_setzero_si256(), fits[2];
    __m256i height = _mm256_max_epu8(level, _mm256_subs_epu8(_mm256_set1_epi8(1), luma));
    __m256i noise = _mm256_min_epu8(height, _mm256_set1_epi8(PT_COLOR_NOISE_8));
    __m256i below = _mm256_max_epu8(luma, noise), above = _mm256_sub_epi8(most, luma);
    __m256i room = _mm256_xor_si256(level, _mm256_set1_epi8(-1));
    for (int odd = 0; odd < 2; odd++)
        fits[odd] = _mm256_subs_epu16(_mm256_mullo_epi16(half_of(height, odd), half_of(above, odd)),
                                      _mm256_mullo_epi16(half_of(room, odd), half_of(below, odd)));
    __m256i fit = _mm256_or_si256(_mm256_srli_epi16(_mm256_cmpeq_epi16(fits[0], zero), 8),
                                  _mm256_slli_epi16(_mm256_cmpeq_epi16(fits[1], zero), 8));
    __m256i dividend = _mm256_blendv_epi8(room, height, fit);
    __m256i divisor = _mm256_blendv_epi8(above, below, fit);
    for (int upper = 0; upper < 2; upper++) {
        __m256i gain = quotients_of(pair_up(divisor, dividend, upper));
        __m256i offset = _mm256_sub_epi16(pair_up(_mm256_set1_epi8(-128), level, upper),
                                          _mm256_mullo_epi16(pair_up(luma, zero, upper), gain));
        __m128i *to = (__m128i *)gains + upper;
        _mm256_storeu2_m128i(to + 2, to, gain);
        to = (__m128i *)offsets + upper;
        _mm256_storeu2_m128i(to + 2, to, offset);
    }
}

PT_TARGET_AVX2 PT_INLINE __m256i numbers_for(const uint16_t *numbers, const size_t channels,
                                             size_t k) {
    return _mm256_loadu2_m128i((const __m128i *)(numbers + FIRST(channels, 32 * k + 16)),
                               (const __m128i *)(numbers + FIRST(channels, 32 * k)));
}

PT_TARGET_AVX2 PT_INLINE void scale_block(const uint8_t *pixels, const size_t channels,
                                          const uint16_t *gains, const uint16_t *offsets,
                                          uint8_t *out) {
#pragma GCC unroll 4
    for (size_t k = 0; k < channels; k++) {
        __m256i samples = LOAD(pixels + 32 * k), scaled[2];
        __m256i gain = numbers_for(gains, channels, k), offset = numbers_for(offsets, channels, k);
        for (int odd = 0; odd < 2; odd++) {
            __m256i owner = LOAD(owners[channels - 3][k][odd]);
            scaled[odd] = _mm256_add_epi16(
                _mm256_mullo_epi16(half_of(samples, odd), _mm256_shuffle_epi8(gain, owner)),
                _mm256_shuffle_epi8(offset, owner));
        }
        __m256i result = _mm256_or_si256(_mm256_srli_epi16(scaled[0], 8),
                                         _mm256_and_si256(scaled[1], _mm256_set1_epi16(-256)));
        if (channels == 4)
            result = _mm256_blendv_epi8(result, samples, _mm256_set1_epi32((int)0xff000000));
        _mm256_storeu_si256((__m256i *)(out + 32 * k), result);
    }
}

/* Returns how many pixels it did. Finding the gains leaves the memory bus idle, so it fetches the
 * output's lines and the pixels that come next. */
PT_TARGET_AVX2 PT_INLINE size_t scale_blocks(const uint8_t *pixels, const size_t channels,
                                             const uint8_t *luma, const uint8_t *new_luma,
                                             size_t count, uint8_t *out) {
    _Alignas(64) uint16_t gains[PT_PACKED_SPAN + 8], offsets[PT_PACKED_SPAN + 8];
    size_t whole = count / 32 * 32;
    for (size_t i = 0; i < whole; i += 32) {
        const uint8_t *block = pixels + i * channels;
        __builtin_prefetch(out + i * channels, 1, 2);
        __builtin_prefetch(out + i * channels + 64, 1, 2);
        find_gains(LOAD(luma + i), LOAD(new_luma + i),
                   channels == 3 ? most_of_rgb(block) : most_of_rgba(block), gains + i,
                   offsets + i);
    }
    for (size_t i = 0; i < whole; i += 32) {
        pt_span_prefetch(pixels + (count + i) * channels, 128);
        scale_block(pixels + i * channels, channels, gains + i, offsets + i, out + i * channels);
    }
    return whole;
}

PT_TARGET_AVX2 static size_t scale_avx2(const uint8_t *pixels, uint32_t channels,
                                        const uint8_t *luma, const uint8_t *new_luma, size_t count,
                                        uint8_t *out) {
    return channels == 3 ? scale_blocks(pixels, 3, luma, new_luma, count, out)
                         : scale_blocks(pixels, 4, luma, new_luma, count, out);
}
#endif

/* With a constant number of channels, compilers vectorise this for other processors. */
PT_INLINE void scale_plain(const uint8_t *restrict pixels, const size_t channels,
                           const uint8_t *luma, const uint8_t *new_luma, size_t count,
                           uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++, pixels += channels, out += channels) {
        uint8_t most = pixels[0] > pixels[1] ? pixels[0] : pixels[1];
        int32_t gain = pt_color_gain_8(luma[i], new_luma[i], most > pixels[2] ? most : pixels[2]);
        for (size_t c = 0; c < channels; c++)
            out[c] = c < 3 ? (uint8_t)pt_color_scale_8(pixels[c], luma[i], new_luma[i], gain)
                           : pixels[c];
    }
}

void pt_bytes_scale_colors(const uint8_t *pixels, uint32_t channels, const uint8_t *luma,
                           const uint8_t *new_luma, size_t count, uint8_t *out) {
    size_t i = 0;
#if PT_X86
    if (pt_simd_level() >= PT_SIMD_AVX2)
        i = scale_avx2(pixels, channels, luma, new_luma, count, out);
#endif
    if (channels == 3)
        scale_plain(pixels + 3 * i, 3, luma + i, new_luma + i, count - i, out + 3 * i);
    else
        scale_plain(pixels + 4 * i, 4, luma + i, new_luma + i, count - i, out + 4 * i);
}
