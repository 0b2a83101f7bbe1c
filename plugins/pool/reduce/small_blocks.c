/* With AVX2, one sweep joins all the rows of some blocks in registers, and a second joins their
 * columns. The first prefetches the blocks below, so that memory stays busy during the second. */
#include "pool/reduce/small_blocks.h"

#include <string.h>

#include "base/simd.h"
#include "base/sizes.h"

#if PT_X86

#include "pool/reduce/vectors.h"

#define MOST_SIZE 8
#define LINE 64
#define CHUNK_BYTES 1024 /* of each row */

/* The kind of loop; constant wherever it is used. The lanes of a mean are twice as wide as its
 * samples. */
typedef struct kind {
    size_t bytes;
    bool is_float, is_mean;
} kind;

AVX2_INLINE __m256i join(kind k, __m256i a, __m256i b) {
    if (!k.is_mean)
        return larger(k.bytes, a, b);
    return k.is_float     ? (__m256i)((__m256d)a + (__m256d)b)
           : k.bytes == 1 ? _mm256_add_epi16(a, b)
                          : _mm256_add_epi32(a, b);
}

AVX2_INLINE __m256i lanes_of(kind k, const uint8_t *samples, __m256i flip) {
    if (!k.is_mean)
        return rank_of(k.is_float, flip, load(samples));
    __m128i half = _mm_loadu_si128((const void *)samples);
    return k.is_float     ? (__m256i)_mm256_cvtps_pd((__m128)half)
           : k.bytes == 1 ? _mm256_cvtepu8_epi16(half)
                          : _mm256_cvtepu16_epi32(half);
}

/* Takes a cache line's worth of each row at a time. The last may overlap the one before it. */
AVX2_INLINE void join_rows(kind k, const pt_small_blocks *plan, size_t size, uint8_t *columns,
                           const uint8_t *from, size_t bytes) {
    const size_t vectors = 2 << k.is_mean, pitch = plan->pitch;
    const __m256i flip = load(plan->flip);
    for (size_t next = 0; next < bytes; next += LINE) {
        size_t at = pt_min(next, bytes - LINE);
        __m256i lanes[4] = {0};
        const uint8_t *row = from + at;
        for (size_t y = 0; y < size; y++, row += pitch) {
            __builtin_prefetch(row + size * pitch);
            for (size_t i = 0; i < vectors; i++)
                lanes[i] = join(k, lanes[i], lanes_of(k, row + i * LINE / vectors, flip));
        }
        for (size_t i = 0; i < vectors; i++)
            _mm256_storeu_si256((void *)(columns + (at << k.is_mean) + i * VECTOR), lanes[i]);
    }
}

/* Joins at every offset, and keeps the results that begin a block. */
AVX2_INLINE void join_columns(kind k, const pt_small_blocks *plan, size_t size, uint8_t *blocks,
                              const uint8_t *columns, size_t count) {
    const size_t pixel = plan->lane_pixel_bytes, at_once = plan->at_once;
    const __m256i picks = load(plan->picks);
#pragma GCC unroll 2
    for (size_t done = 0; done < count; done += at_once) {
        const uint8_t *first = columns + done * size * pixel;
        __m256i all = load(first);
        for (size_t x = 1; x < size; x++)
            all = join(k, all, load(first + x * pixel));
        if (at_once > 1) {
            all = _mm256_shuffle_epi8(all, picks);
            _mm_storeu_si128((void *)(blocks + done * pixel),
                             _mm256_castsi256_si128(all) | _mm256_extracti128_si256(all, 1));
        } else {
            _mm256_storeu_si256((void *)(blocks + done * pixel), all);
        }
    }
}

/* A float quotient rounds as the exact one does, since there are at most 64 terms of 16 bits. */
AVX2_INLINE __m256i rounded_quotient(__m256i sums, float terms) {
    return _mm256_cvtps_epi32(_mm256_cvtepi32_ps(sums) / terms);
}

AVX2_INLINE __m128i integer_means(kind k, __m256i sums, float terms) {
    if (k.bytes == 2) {
        __m256i means = rounded_quotient(sums, terms);
        return _mm_packus_epi32(_mm256_castsi256_si128(means), _mm256_extracti128_si256(means, 1));
    }
    __m256i even = rounded_quotient(sums & _mm256_set1_epi32(UINT16_MAX), terms);
    __m256i odd = rounded_quotient(_mm256_srli_epi32(sums, 16), terms);
    __m256i means = even | _mm256_slli_epi32(odd, 16);
    return _mm_packus_epi16(_mm256_castsi256_si128(means), _mm256_extracti128_si256(means, 1));
}

/* Writes whole vectors. False if a mean of floats is NaN, as its terms must then be counted. */
AVX2_INLINE bool finish(kind k, const pt_small_blocks *plan, uint8_t *samples,
                        const uint8_t *blocks, size_t bytes, size_t terms) {
    const __m256i flip = load(plan->flip);
    __m128 is_nan = _mm_setzero_ps();
    for (size_t at = 0; at < bytes; at += VECTOR >> k.is_mean, blocks += VECTOR)
        if (!k.is_mean) {
            _mm256_storeu_si256((void *)(samples + at), sample_of(k.is_float, flip, load(blocks)));
        } else if (k.is_float) {
            __m128 means = _mm256_cvtpd_ps((__m256d)load(blocks) / (double)terms);
            is_nan = _mm_or_ps(is_nan, _mm_cmpunord_ps(means, means));
            _mm_storeu_ps((void *)(samples + at), means);
        } else {
            _mm_storeu_si128((void *)(samples + at), integer_means(k, load(blocks), (float)terms));
        }
    return !_mm_movemask_ps(is_nan);
}

AVX2_INLINE size_t pool_as(kind k, const pt_small_blocks *plan, size_t size, uint8_t *result,
                           const uint8_t *from, size_t count) {
    /* Vectors may reach past the lanes that are in use. */
    _Alignas(LINE) uint8_t columns[2 * CHUNK_BYTES + 4 * LINE], blocks[CHUNK_BYTES + LINE];
    const size_t pixel = plan->pixel_bytes;
    size_t done = 0;
    for (size_t part; (count - done) * size * pixel >= LINE; done += part) {
        part = pt_min(count - done, plan->chunk);
        join_rows(k, plan, size, columns, from + done * size * pixel, part * size * pixel);
        join_columns(k, plan, size, blocks, columns, part);
        memset(blocks + part * plan->lane_pixel_bytes, 0, VECTOR);
        if (!finish(k, plan, columns, blocks, part * pixel, size * size))
            break;
        memcpy(result + done * pixel, columns, part * pixel);
    }
    return done;
}

/* The commonest sizes have unrolled loops. */
AVX2_INLINE size_t pool_kind(kind k, const pt_small_blocks *plan, uint8_t *result,
                             const uint8_t *from, size_t count) {
    return plan->size == 3   ? pool_as(k, plan, 3, result, from, count)
           : plan->size == 4 ? pool_as(k, plan, 4, result, from, count)
           : plan->size == 8 ? pool_as(k, plan, 8, result, from, count)
                             : pool_as(k, plan, plan->size, result, from, count);
}

PT_TARGET_AVX2 static size_t pool(const pt_small_blocks *plan, uint8_t *result, const uint8_t *from,
                                  size_t count) {
#define POOL_IF(bytes, mean)                                                                       \
    if (plan->reducer->sample_bytes == (bytes) && plan->reducer->is_sum == (mean))                 \
    return pool_kind((kind){bytes, (bytes) == 4, mean}, plan, result, from, count)
    POOL_IF(1, false);
    POOL_IF(1, true);
    POOL_IF(2, false);
    POOL_IF(2, true);
    POOL_IF(4, false);
    POOL_IF(4, true);
    return 0;
}

size_t pt_pool_small_blocks(const pt_small_blocks *plan, uint8_t *result, const uint8_t *from,
                            size_t count) {
    return plan->reducer ? pool(plan, result, from, count) : 0;
}

static bool has_a_loop(const pt_reducer *reducer, size_t size, const pt_format *format) {
    if (pt_simd_level() < PT_SIMD_AVX2 || size < 2 || size > MOST_SIZE || format->channels > 4)
        return false;
    return reducer->is_float ? reducer->sample_bytes == 4
                             : reducer->sample_bytes <= 2 && !(reducer->is_sum && reducer->flip);
}

pt_small_blocks pt_small_blocks_for(const pt_reducer *reducer, size_t size, const pt_band *input) {
    if (!has_a_loop(reducer, size, &input->format))
        return (pt_small_blocks){0};
    size_t pixel = pt_format_pixel_bytes(&input->format), lanes = pixel << reducer->is_sum;
    pt_small_blocks plan = {
        .reducer = reducer,
        .size = size,
        .pixel_bytes = pixel,
        .lane_pixel_bytes = lanes,
        .pitch = input->pitch,
        .at_once = pt_clamp(HALF / lanes, 1, (VECTOR - lanes) / (size * lanes) + 1),
        .chunk = CHUNK_BYTES / (size * pixel),
    };
    /* Each half of a vector gives the bytes that it has, and zero for the others. */
    memset(plan.picks, 0x80, sizeof plan.picks);
    for (size_t to = 0; to < plan.at_once * lanes && to < HALF; to++) {
        size_t from = to / lanes * size * lanes + to % lanes;
        plan.picks[from / HALF * HALF + to] = from % HALF;
    }
    for (size_t i = 0; i < VECTOR; i++)
        plan.flip[i] = reducer->flip >> 8 * (i % reducer->sample_bytes);
    return plan;
}

#else

pt_small_blocks pt_small_blocks_for(const pt_reducer *reducer, size_t size, const pt_band *input) {
    (void)reducer, (void)size, (void)input;
    return (pt_small_blocks){0};
}

size_t pt_pool_small_blocks(const pt_small_blocks *plan, uint8_t *result, const uint8_t *from,
                            size_t count) {
    (void)plan, (void)result, (void)from, (void)count;
    return 0;
}

#endif
