#include "primitives/remap/color_floats.h"

#include "primitives/tones/span.h"
#include "primitives/tones/transpose.h"
#include "shared/tone_color.h"

#if PT_X86
typedef struct summary {
    _Alignas(64) float luma[PT_SPAN];
    float least[PT_SPAN], most[PT_SPAN], level[PT_SPAN], gain[PT_SPAN];
    bool has_gray;
} summary;

#define ALL _mm256_set1_ps

/* Another thread has just read the place of the result, so it must be fetched for writing. The few
 * processors with AVX2 that lack this instruction ignore it. */
PT_INLINE void claim_line(const float *line) {
    __asm__("prefetchw %0" : : "m"(*line));
}

/* Pixels i and i + 4 of eight, one in each half. */
PT_TARGET_AVX2 PT_INLINE __m256 load_pair(const float *eight, size_t i) {
    return _mm256_loadu2_m128(eight + 4 * (i + 4), eight + 4 * i);
}

/* False unless all pixels count. Meanwhile it fetches the next span, and the place of the result.
 */
PT_TARGET_AVX2 PT_INLINE bool summarize(const float *in, size_t count, const float *out,
                                        summary *pixels) {
    __m256 left_out = ALL(0), gray = ALL(0);
    for (size_t i = 0; i < count; i += 8) {
        for (size_t line = 0; line < 2; line++) {
            __builtin_prefetch(in + 4 * (i + count) + 16 * line, 0, 2);
            claim_line(out + 4 * i + 16 * line);
        }
        const float *eight = in + 4 * i;
        __m256 v[4] = {load_pair(eight, 0), load_pair(eight, 1), load_pair(eight, 2),
                       load_pair(eight, 3)};
        pt_transpose_four(v);
        __m256 luma = (PT_LUMA_RED * 0x1p-15F * v[0] + PT_LUMA_GREEN * 0x1p-15F * v[1]) +
                      PT_LUMA_BLUE * 0x1p-15F * v[2];
        __m256 least = _mm256_min_ps(_mm256_min_ps(v[0], v[1]), v[2]);
        __m256 most = _mm256_max_ps(_mm256_max_ps(v[0], v[1]), v[2]);
        __m256 is_endless =
            _mm256_cmp_ps(_mm256_andnot_ps(ALL(-0.0F), luma), ALL(INFINITY), _CMP_NLT_UQ);
        left_out = _mm256_or_ps(left_out,
                                _mm256_or_ps(is_endless, _mm256_cmp_ps(v[3], ALL(0), _CMP_EQ_OQ)));
        gray = _mm256_or_ps(gray, _mm256_cmp_ps(least, most, _CMP_EQ_OQ));
        _mm256_store_ps(pixels->luma + i, luma);
        _mm256_store_ps(pixels->least + i, least);
        _mm256_store_ps(pixels->most + i, most);
    }
    pixels->has_gray = _mm256_movemask_ps(gray);
    return !_mm256_movemask_ps(left_out);
}

/* False if the curve keeps some level. */
PT_TARGET_AVX2 PT_INLINE bool find_gains(pt_tone_limits limits, size_t count, summary *pixels) {
    int32_t keeps = 0;
    for (size_t i = 0; i < count; i++) {
        keeps |= pt_tone_is_nan(pixels->level[i]);
        pixels->gain[i] = pt_color_gain(&limits, false, pixels->luma[i], pixels->level[i],
                                        pixels->least[i], pixels->most[i]);
    }
    return !keeps;
}

PT_TARGET_AVX2 PT_INLINE __m256 clamp(__m256 value, float low, float high) {
    return _mm256_min_ps(_mm256_max_ps(value, ALL(low)), ALL(high));
}

/* The values of pixels i and i + 4, each all over its half. */
PT_TARGET_AVX2 PT_INLINE __m256 spread(__m256 eight, size_t i) {
    return _mm256_permutevar_ps(eight, _mm256_set1_epi32((int)i));
}

/* As pt_color_scale, and for plain greys pt_tone_shift. */
PT_TARGET_AVX2 PT_INLINE void scale(pt_tone_limits limits, const bool has_gray,
                                    const summary *pixels, const float *in, size_t count,
                                    float *out) {
    for (size_t i = 0; i < count; i += 8) {
        __m256 luma = _mm256_load_ps(pixels->luma + i), level = _mm256_load_ps(pixels->level + i);
        __m256 gain = _mm256_load_ps(pixels->gain + i), least = _mm256_load_ps(pixels->least + i);
        __m256 is_gray =
            _mm256_and_ps(_mm256_cmp_ps(least, _mm256_load_ps(pixels->most + i), _CMP_EQ_OQ),
                          _mm256_cmp_ps(_mm256_andnot_ps(ALL(-0.0F), least), ALL(1), _CMP_LE_OQ));
        const float *eight = in + 4 * i;
        __m256 pairs[4] = {load_pair(eight, 0), load_pair(eight, 1), load_pair(eight, 2),
                           load_pair(eight, 3)};
#pragma GCC unroll 4
        for (size_t k = 0; k < 4; k++) {
            __m256 pair = pairs[k];
            __m256 difference =
                clamp((pair - spread(luma, k)) * limits.unit, -PT_COLOR_FAR, PT_COLOR_FAR);
            __m256 colors = clamp(spread(level - limits.lowest, k) + spread(gain, k) * difference,
                                  0, limits.highest - limits.lowest);
            if (has_gray) {
                __m256 shifted = _mm256_permute_ps(pair, 0) + spread(level - luma, k);
                colors = _mm256_blendv_ps(colors, clamp(shifted, limits.lowest, limits.highest),
                                          spread(is_gray, k));
            }
            _mm256_storeu2_m128(out + 4 * (i + k + 4), out + 4 * (i + k),
                                _mm256_blend_ps(colors, pair, 0x88));
        }
    }
}

PT_TARGET_AVX2 static bool scale_colors_avx2(const pt_remap *remap, const pt_curve *curve,
                                             pt_span_place place, const float *in, float *out) {
    summary pixels;
    if (!summarize(in, place.count, out, &pixels))
        return false;
    curve->map_levels(remap, curve->user, place, pixels.luma, pixels.level);
    if (!find_gains(remap->limits, place.count, &pixels))
        return false;
    if (pixels.has_gray)
        scale(remap->limits, true, &pixels, in, place.count, out);
    else
        scale(remap->limits, false, &pixels, in, place.count, out);
    return true;
}
#endif

bool pt_floats_scale_colors(const pt_remap *remap, const pt_curve *curve, pt_span_place place,
                            const float *in, const uint8_t *mask, float *out) {
    const pt_tones *tones = remap->tones;
    if (!remap->scales_colors || remap->converts || tones->format.type != PT_F32 ||
        !tones->format.alpha || tones->rule.has_nodata || place.count % 8 ||
        (mask && memchr(mask, 0, place.count)))
        return false;
#if PT_X86
    return pt_simd_level() >= PT_SIMD_AVX2 && scale_colors_avx2(remap, curve, place, in, out);
#else
    (void)curve, (void)in, (void)out;
    return false;
#endif
}
