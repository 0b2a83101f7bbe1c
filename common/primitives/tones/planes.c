#include "primitives/tones/planes.h"

#include "base/simd.h"
#include "primitives/tones/span.h"
#include "primitives/tones/transpose.h"

/* Compilers move samples across the halves of a vector, which is slow. Here each half takes four
 * pixels of its own. These functions return how many pixels they did, and leave the rest. */
#if PT_X86
/* From rgbr gbrg brgb. */
PT_TARGET_AVX2 PT_INLINE void split_three(__m256 v[4]) {
    __m256 gbgb = PT_PICK(v[0], 1, 2, v[1], 0, 1), rgrg = PT_PICK(v[1], 2, 3, v[2], 1, 2);
    v[0] = PT_PICK(v[0], 0, 3, rgrg, 0, 2);
    v[1] = PT_PICK(gbgb, 0, 2, rgrg, 1, 3);
    v[2] = PT_PICK(gbgb, 1, 3, v[2], 0, 3);
}

PT_TARGET_AVX2 PT_INLINE void merge_three(__m256 v[4]) {
    __m256 rrgg = PT_PICK(v[0], 0, 2, v[1], 0, 2), bbrr = PT_PICK(v[2], 0, 2, v[0], 1, 3);
    __m256 ggbb = PT_PICK(v[1], 1, 3, v[2], 1, 3);
    v[0] = PT_PICK(rrgg, 0, 2, bbrr, 0, 2);
    v[1] = PT_PICK(ggbb, 0, 2, rrgg, 1, 3);
    v[2] = PT_PICK(bbrr, 1, 3, ggbb, 1, 3);
}

PT_TARGET_AVX2 PT_INLINE size_t split_eights(const float *pixels, const size_t channels,
                                             size_t count, float *planes) {
    size_t i = 0;
    for (; i + 8 <= count; i += 8, pixels += 8 * channels) {
        __m256 v[4];
        for (size_t c = 0; c < channels; c++)
            v[c] = _mm256_loadu2_m128(pixels + 4 * (channels + c), pixels + 4 * c);
        if (channels == 3)
            split_three(v);
        else
            pt_transpose_four(v);
        for (size_t c = 0; c < channels; c++)
            _mm256_storeu_ps(planes + c * PT_SPAN + i, v[c]);
    }
    return i;
}

PT_TARGET_AVX2 PT_INLINE size_t merge_eights(const float *planes, const size_t channels,
                                             size_t count, float *pixels) {
    size_t i = 0;
    for (; i + 8 <= count; i += 8, pixels += 8 * channels) {
        __m256 v[4];
        for (size_t c = 0; c < channels; c++)
            v[c] = _mm256_loadu_ps(planes + c * PT_SPAN + i);
        if (channels == 3)
            merge_three(v);
        else
            pt_transpose_four(v);
        for (size_t c = 0; c < channels; c++)
            _mm256_storeu2_m128(pixels + 4 * (channels + c), pixels + 4 * c, v[c]);
    }
    return i;
}

PT_TARGET_AVX2 static size_t split_avx2(const float *pixels, uint32_t channels, size_t count,
                                        float *planes) {
    return channels == 3 ? split_eights(pixels, 3, count, planes)
                         : split_eights(pixels, 4, count, planes);
}

PT_TARGET_AVX2 static size_t merge_avx2(const float *planes, uint32_t channels, size_t count,
                                        float *pixels) {
    return channels == 3 ? merge_eights(planes, 3, count, pixels)
                         : merge_eights(planes, 4, count, pixels);
}
#endif

PT_INLINE void move_samples(bool splits, uint32_t channels, float *restrict pixels, size_t count,
                            float *restrict planes) {
    for (size_t i = 0; i < count; i++)
        for (uint32_t c = 0; c < channels; c++)
            if (splits)
                planes[c * PT_SPAN + i] = pixels[i * channels + c];
            else
                pixels[i * channels + c] = planes[c * PT_SPAN + i];
}

PT_INLINE void move_any_samples(bool splits, uint32_t channels, float *pixels, size_t count,
                                float *planes) {
    if (channels == 2)
        move_samples(splits, 2, pixels, count, planes);
    else if (channels == 3)
        move_samples(splits, 3, pixels, count, planes);
    else
        move_samples(splits, 4, pixels, count, planes);
}

PT_INLINE void shuffle_body(bool splits, uint32_t channels, float *pixels, size_t count,
                            float *planes) {
    if (splits)
        move_any_samples(true, channels, pixels, count, planes);
    else
        move_any_samples(false, channels, pixels, count, planes);
}
PT_VECTORIZE(shuffle, (bool splits, uint32_t channels, float *pixels, size_t count, float *planes),
             (splits, channels, pixels, count, planes))

void pt_planes_split(const float *pixels, uint32_t channels, size_t count, float *planes) {
    size_t done = 0;
#if PT_X86
    if (channels > 2 && pt_simd_level() == PT_SIMD_AVX2)
        done = split_avx2(pixels, channels, count, planes);
#endif
    shuffle(true, channels, (float *)pixels + done * channels, count - done, planes + done);
}

void pt_planes_merge(const float *planes, uint32_t channels, size_t count, float *pixels) {
    size_t done = 0;
#if PT_X86
    if (channels > 2 && pt_simd_level() == PT_SIMD_AVX2)
        done = merge_avx2(planes, channels, count, pixels);
#endif
    shuffle(false, channels, pixels + done * channels, count - done, (float *)planes + done);
}
