#include "detect/search/resize.h"

#include "base/simd.h"
#include "detect/search/pyramid.h"

#if PT_X86
#include <immintrin.h>
#endif

void pt_resizer_set(pt_resizer *resizer, uint32_t from, uint32_t to, uint32_t first,
                    uint32_t count) {
    uint32_t *taps = resizer->taps, padded = (count + 7) / 8 * 8;
    pt_layer_taps(from, to, first, padded, taps);
    resizer->count = count;
    resizer->shuffled = pt_simd_level() >= PT_SIMD_AVX2 ? padded : 0;
    for (uint32_t x = 0; x < resizer->shuffled; x++) {
        uint32_t near = (taps[x] >> PT_TAP_BITS) - (taps[x / 4 * 4] >> PT_TAP_BITS);
        if (near + 1 >= 16)
            resizer->shuffled = x / 8 * 8;
        resizer->shuffles[x] = 0x80008000U | near | (near + 1) << 16;
        resizer->weights[x] = pt_tap_blend(1, 1 << 16, taps[x]);
    }
}

#if PT_X86

PT_TARGET_AVX2 PT_INLINE __m256i blend_across(const pt_resizer *resizer, const uint8_t *row,
                                              uint32_t x) {
    __m256i bytes =
        _mm256_loadu2_m128i((const __m128i *)(row + (resizer->taps[x + 4] >> PT_TAP_BITS)),
                            (const __m128i *)(row + (resizer->taps[x] >> PT_TAP_BITS)));
    __m256i pairs =
        _mm256_shuffle_epi8(bytes, _mm256_loadu_si256((const __m256i *)(resizer->shuffles + x)));
    return _mm256_madd_epi16(pairs, _mm256_loadu_si256((const __m256i *)(resizer->weights + x)));
}

PT_TARGET_AVX2 static void resize_by_shuffles(const pt_resizer *resizer, const uint8_t *above,
                                              const uint8_t *below, uint32_t y_tap,
                                              uint8_t *pixels) {
    __m256i weight = _mm256_set1_epi32((int)(y_tap % PT_TAP_ONE));
    __m256i half = _mm256_set1_epi32(32768), third_bytes = _mm256_set1_epi32(0x0e0a0602);
    for (uint32_t x = 0, count = resizer->shuffled; x < count; x += 8) {
        __m256i near = blend_across(resizer, above, x), far = blend_across(resizer, below, x);
        __m256i sum = _mm256_add_epi32(_mm256_add_epi32(_mm256_slli_epi32(near, PT_TAP_BITS), half),
                                       _mm256_mullo_epi32(_mm256_sub_epi32(far, near), weight));
        __m256i bytes = _mm256_shuffle_epi8(sum, third_bytes);
        _mm_storel_epi64(
            (__m128i *)(pixels + x),
            _mm_unpacklo_epi32(_mm256_castsi256_si128(bytes), _mm256_extracti128_si256(bytes, 1)));
    }
}

#endif

void pt_resize_row(const pt_resizer *resizer, const uint8_t *image, size_t pitch, uint32_t y_tap,
                   uint8_t *pixels) {
    const uint8_t *above = image + (y_tap >> PT_TAP_BITS) * pitch;
    const uint8_t *below = y_tap % PT_TAP_ONE ? above + pitch : above;
#if PT_X86
    if (resizer->shuffled)
        resize_by_shuffles(resizer, above, below, y_tap, pixels);
#endif
    for (uint32_t x = resizer->shuffled, count = resizer->count; x < count; x++) {
        uint32_t tap = resizer->taps[x], at = tap >> PT_TAP_BITS;
        pixels[x] = pt_tap_round(pt_tap_blend(pt_tap_blend(above[at], above[at + 1], tap),
                                              pt_tap_blend(below[at], below[at + 1], tap), y_tap));
    }
}
