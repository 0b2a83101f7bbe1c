/* Expanding and settling rows on the CPU. floats.c and doubles.c each compile this. */
#ifndef PT_PRIMITIVES_WARP_MIX_LOOPS_H
#define PT_PRIMITIVES_WARP_MIX_LOOPS_H

#include "base/simd.h"
#include "primitives/warp/mix.h"

#if PT_X86
#include <immintrin.h>
#endif

typedef struct mix_row {
    bool settles;
    char *pixels;
    pt_real *planes;
    const pt_real *under;
    size_t count;
} mix_row;

PT_INLINE void expand_pixels(const pt_mixing *mixing, pt_real *restrict planes,
                             const char *restrict pixels, size_t count) {
    size_t step = pt_mix_planes(mixing), pixel_bytes = pt_mix_pixel_bytes(mixing);
    for (size_t x = 0; x < count; x++)
#pragma GCC unroll 8
        for (uint32_t plane = 0; plane < step; plane++)
            planes[x * step + plane] = pt_mix_expand(mixing, pixels + x * pixel_bytes, plane);
}

PT_INLINE void settle_pixels(const pt_mixing *mixing, char *restrict pixels,
                             const pt_real *restrict sums, const pt_real *restrict under,
                             size_t count) {
    size_t step = pt_mix_planes(mixing), pixel_bytes = pt_mix_pixel_bytes(mixing);
    uint32_t channels = mixing->gaps.channels;
    for (size_t x = 0; x < count; x++)
#pragma GCC unroll 4
        for (uint32_t channel = 0; channel < channels; channel++) {
            pt_mix_sums all = pt_mix_sums_at(mixing, sums + x * step, channel);
            pt_mix_settle(mixing, pixels + x * pixel_bytes, channel, all,
                          mixing->weighing == PT_MIX_GAPS
                              ? pt_mix_sums_at(mixing, under + x * step, channel)
                              : all);
        }
}

PT_INLINE void mix_pixels(const pt_mixing *mixing, mix_row row) {
    if (row.settles)
        settle_pixels(mixing, row.pixels, row.planes, row.under, row.count);
    else
        expand_pixels(mixing, row.planes, row.pixels, row.count);
}

/* The loops vectorise once the compiler knows these as constants. */
PT_INLINE void mix_as(const pt_mixing *given, mix_row row, uint32_t type, uint32_t weighing,
                      uint32_t channels, uint32_t flags) {
    pt_mixing mixing = *given;
    mixing.type = type;
    mixing.weighing = weighing;
    mixing.gaps.channels = channels;
    mixing.gaps.flags = flags;
    if (weighing != PT_MIX_PLAIN)
        mixing.is_bilevel = false;
    row.count *= given->gaps.channels / channels;
    mix_pixels(&mixing, row);
}

/* False if the layout is too rare to have a loop of its own. */
PT_INLINE bool mix_common(const pt_mixing *mixing, mix_row row, uint32_t type) {
    const uint32_t whole = PT_GAPS_NODATA | PT_GAPS_WHOLE_PIXEL;
    uint32_t channels = mixing->gaps.channels, flags = mixing->gaps.flags;
    bool is_usual = !mixing->is_bilevel, is_photograph = !PT_WIDE && type != PT_MIX_I16;
    if (mixing->weighing == PT_MIX_PLAIN)
        mix_as(mixing, row, type, PT_MIX_PLAIN, 1, 0);
    else if (is_usual && channels == 1)
        mix_as(mixing, row, type, PT_MIX_GAPS, 1, PT_GAPS_NODATA);
    else if (is_usual && is_photograph && mixing->weighing == PT_MIX_ALPHA && channels == 4)
        mix_as(mixing, row, type, PT_MIX_ALPHA, 4, PT_GAPS_ALPHA);
    else if (is_usual && is_photograph && channels == 3 &&
             flags == (type == PT_MIX_F32 ? 0 : whole))
        mix_as(mixing, row, type, PT_MIX_GAPS, 3, type == PT_MIX_F32 ? 0 : whole);
    else
        return false;
    return true;
}

PT_INLINE void mix_vectors_body(const pt_mixing *mixing, mix_row row, bool *done) {
    *done = mixing->type == PT_MIX_U8    ? mix_common(mixing, row, PT_MIX_U8)
            : mixing->type == PT_MIX_U16 ? mix_common(mixing, row, PT_MIX_U16)
            : mixing->type == PT_MIX_I16
                ? mix_common(mixing, row, PT_MIX_I16)
                : mixing->type == PT_MIX_F32 && mix_common(mixing, row, PT_MIX_F32);
}
PT_VECTORIZE(mix_vectors, (const pt_mixing *mixing, mix_row row, bool *done), (mixing, row, done))

static void mix_any(const pt_mixing *given, mix_row row) {
    const pt_mixing mixing = *given;
    bool done;
    mix_vectors(given, row, &done);
    if (!done)
        mix_pixels(&mixing, row);
}

#if PT_X86 && !PT_WIDE
/* Opaque bytes need only their alpha replaced by 1. Stops at eight pixels that are not all so. */
PT_TARGET_AVX2 PT_INLINE size_t widen_opaque_avx2(float *planes, const char *pixels, size_t count) {
    size_t x = 0;
    for (; x + 8 <= count; x += 8) {
        if (!_mm256_testc_si256(_mm256_loadu_si256((const __m256i *)(pixels + 4 * x)),
                                _mm256_set1_epi32((int)0xff000000)))
            break;
        for (size_t at = 4 * x; at < 4 * x + 32; at += 8) {
            __m256i levels = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)(pixels + at)));
            _mm256_storeu_ps(planes + at,
                             _mm256_blend_ps(_mm256_cvtepi32_ps(levels), _mm256_set1_ps(1), 0x88));
        }
    }
    return x;
}

/* A compiler would part the channels and join them again, which takes five times as long. Returns
 * how many pixels are done. */
PT_TARGET_AVX2 static size_t premultiply_avx2(const pt_mixing *mixing, float *planes,
                                              const char *pixels, size_t count) {
    const __m256 per_opaque = _mm256_set1_ps(pt_mix_real(mixing->per_opaque));
    const bool has_bytes = mixing->type == PT_MIX_U8;
    size_t x = has_bytes ? widen_opaque_avx2(planes, pixels, count) : 0;
    for (; x + 1 < count; x += 2) {
        __m256 values = _mm256_cvtepi32_ps(
            has_bytes ? _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)(pixels + 4 * x)))
                      : _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)(pixels + 8 * x))));
        __m256 alpha =
            _mm256_min_ps(_mm256_permute_ps(values, 0xff) * per_opaque, _mm256_set1_ps(1));
        _mm256_storeu_ps(planes + 4 * x, _mm256_blend_ps(values * alpha, alpha, 0x88));
    }
    return count - count % 2;
}

/* pt_mix_settle for the same pixels. */
PT_TARGET_AVX2 static size_t unpremultiply_avx2(const pt_mixing *mixing, char *pixels,
                                                const float *sums, size_t count) {
    const __m256 zero = _mm256_setzero_ps(), one = _mm256_set1_ps(1);
    const __m256 opaque = _mm256_set1_ps(pt_mix_real(mixing->opaque));
    const __m256 highest = _mm256_set1_ps(pt_mix_real(mixing->highest));
    const bool has_bytes = mixing->type == PT_MIX_U8;
    for (size_t x = 0; x + 1 < count; x += 2) {
        __m256 totals = _mm256_loadu_ps(sums + 4 * x), weight = _mm256_permute_ps(totals, 0xff);
        __m256 inverse = (__m256)_mm256_sub_epi32(_mm256_set1_epi32(0x7ef311c7), (__m256i)weight);
        for (int step = 0; step < 3; step++)
            inverse += inverse * (one - weight * inverse);
        __m256 colors = _mm256_min_ps(_mm256_max_ps(totals * inverse, zero), highest);
        __m256i alpha =
            _mm256_cvtps_epi32(_mm256_min_ps(_mm256_max_ps(weight, zero), one) * opaque);
        __m256i levels = _mm256_blend_epi32(_mm256_cvtps_epi32(colors), alpha, 0x88) &
                         _mm256_cmpgt_epi32(alpha, _mm256_setzero_si256());
        __m128i words =
            _mm_packus_epi32(_mm256_castsi256_si128(levels), _mm256_extracti128_si256(levels, 1));
        if (has_bytes)
            _mm_storel_epi64((__m128i *)(pixels + 4 * x), _mm_packus_epi16(words, words));
        else
            _mm_storeu_si128((__m128i *)(pixels + 8 * x), words);
    }
    return count - count % 2;
}

static bool is_rgba_for_avx2(const pt_mixing *mixing) {
    return mixing->weighing == PT_MIX_ALPHA && mixing->gaps.channels == 4 &&
           (mixing->type == PT_MIX_U8 || mixing->type == PT_MIX_U16) &&
           pt_simd_level() >= PT_SIMD_AVX2;
}
#endif

void pt_mix_expand_reals(const pt_mixing *mixing, pt_real *planes, const void *pixels,
                         size_t count) {
    size_t done = 0;
#if PT_X86 && !PT_WIDE
    if (is_rgba_for_avx2(mixing))
        done = premultiply_avx2(mixing, planes, pixels, count);
#endif
    if (done < count)
        mix_any(mixing, (mix_row){false, (char *)pixels + done * pt_mix_pixel_bytes(mixing),
                                  planes + done * pt_mix_planes(mixing), NULL, count - done});
}

void pt_mix_settle_reals(const pt_mixing *mixing, void *pixels, const pt_real *sums,
                         const pt_real *under, size_t count) {
    size_t done = 0;
#if PT_X86 && !PT_WIDE
    if (is_rgba_for_avx2(mixing) && !mixing->is_bilevel)
        done = unpremultiply_avx2(mixing, pixels, sums, count);
#endif
    if (done < count)
        mix_any(mixing,
                (mix_row){true, (char *)pixels + done * pt_mix_pixel_bytes(mixing),
                          (pt_real *)sums + done * pt_mix_planes(mixing), under, count - done});
}

#endif
