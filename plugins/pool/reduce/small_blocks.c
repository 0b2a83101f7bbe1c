/* With AVX2, three stages join the rows of some blocks, join their columns, and turn those lanes
 * into samples. They take turns at every cache line, as memory would otherwise lie idle during the
 * last two. */
#include "pool/reduce/small_blocks.h"

#include <string.h>

#include "base/simd.h"
#include "base/sizes.h"

#if PT_X86

#include "pool/reduce/byte_means.h"
#include "pool/reduce/vectors.h"

#define MOST_MEAN_SIZE 16 /* so that a sum of bytes fits 16 bits */
#define LINE 64
#define CHUNK_BYTES 4096 /* of each row */
/* A stage stays this far behind the one before it, as a load that spans two recent stores stalls.
 */
#define LAG 256

/* The kind of loop; constant wherever it is used. The lanes of a mean are twice as wide as its
 * samples. */
typedef struct kind {
    size_t bytes;
    bool is_float, is_mean;
    bool joins_pairs; /* a lane of `columns` is for two pixels, which are single bytes */
} kind;

/* How many times wider a row of `columns` is than the input's. */
PT_INLINE size_t growth(kind k) {
    return k.is_mean && !k.joins_pairs ? 2 : 1;
}

AVX2_INLINE __m256i join(kind k, __m256i a, __m256i b) {
    if (!k.is_mean)
        return larger(k.bytes, a, b);
    return k.is_float     ? (__m256i)((__m256d)a + (__m256d)b)
           : k.bytes == 1 ? _mm256_add_epi16(a, b)
                          : _mm256_add_epi32(a, b);
}

AVX2_INLINE __m256i lanes_of(kind k, const uint8_t *samples, __m256i flip) {
    if (k.joins_pairs)
        return _mm256_maddubs_epi16(load(samples), _mm256_set1_epi8(1));
    if (!k.is_mean)
        return rank_of(k.is_float, flip, load(samples));
    __m128i half = _mm_loadu_si128((const void *)samples);
    return k.is_float ? (__m256i)_mm256_cvtps_pd((__m128)half) : _mm256_cvtepu16_epi32(half);
}

/* Widening takes longer than adding. So pairs of bytes are added as words, and the sums of the odd
 * bytes are taken out of those afterwards. */
AVX2_INLINE void add_byte_rows(const pt_small_blocks *plan, size_t size, uint8_t *columns,
                               const uint8_t *row, size_t ahead) {
    __m256i words[2] = {0}, odd[2] = {0};
    for (size_t y = 0; y < size; y++, row += plan->pitch) {
        __builtin_prefetch(row + ahead);
        for (size_t i = 0; i < 2; i++) {
            __m256i bytes = load(row + i * VECTOR);
            words[i] = _mm256_add_epi16(words[i], bytes);
            odd[i] = _mm256_add_epi16(odd[i], _mm256_srli_epi16(bytes, 8));
            KEEP_IN_REGISTER(words[i]);
            KEEP_IN_REGISTER(odd[i]);
        }
    }
    for (size_t i = 0; i < 2; i++, columns += LINE) {
        __m256i even = _mm256_sub_epi16(words[i], _mm256_slli_epi16(odd[i], 8));
        __m256i low = _mm256_unpacklo_epi16(even, odd[i]);
        __m256i high = _mm256_unpackhi_epi16(even, odd[i]);
        _mm256_storeu_si256((void *)columns, _mm256_permute2x128_si256(low, high, 0x20));
        _mm256_storeu_si256((void *)(columns + VECTOR), _mm256_permute2x128_si256(low, high, 0x31));
    }
}

/* Takes a cache line's worth of each row, and asks for what lies `ahead` of it. */
AVX2_INLINE void join_rows(kind k, const pt_small_blocks *plan, size_t size, uint8_t *columns,
                           const uint8_t *row, size_t ahead) {
    if (k.bytes == 1 && growth(k) == 2) {
        add_byte_rows(plan, size, columns, row, ahead);
        return;
    }
    const size_t vectors = 2 * growth(k);
    const __m256i flip = load(plan->flip);
    __m256i lanes[4] = {0};
    for (size_t y = 0; y < size; y++, row += plan->pitch) {
        __builtin_prefetch(row + ahead);
        for (size_t i = 0; i < vectors; i++) {
            __m256i next = lanes_of(k, row + i * LINE / vectors, flip);
            lanes[i] = y ? join(k, lanes[i], next) : next;
            KEEP_IN_REGISTER(lanes[i]);
        }
    }
    for (size_t i = 0; i < vectors; i++)
        _mm256_storeu_si256((void *)(columns + i * VECTOR), lanes[i]);
}

/* Adds up four blocks of one channel, each from left to right. */
AVX2_INLINE __m256d add_four_blocks(size_t size, const double *columns) {
    __m256d sums = {0};
    for (size_t x = 0; x < size; x += 2, columns += 2) {
        __m256d even = _mm256_loadu2_m128d(columns + 2 * size, columns);
        __m256d odd = _mm256_loadu2_m128d(columns + 3 * size, columns + size);
        __m256d left = _mm256_unpacklo_pd(even, odd);
        sums = x ? _mm256_add_pd(sums, left) : left;
        if (x + 1 < size)
            sums += _mm256_unpackhi_pd(even, odd);
    }
    return sums;
}

/* Joins at every offset of a vector, and keeps the results that begin a block. */
AVX2_INLINE void join_columns(kind k, const pt_small_blocks *plan, size_t size, uint8_t *blocks,
                              const uint8_t *columns) {
    if (k.is_float && k.is_mean && plan->at_once == 4) {
        _mm256_storeu_pd((void *)blocks, add_four_blocks(size, (const void *)columns));
        return;
    }
    __m256i all = load(columns);
    for (size_t x = 1; x < size; x++)
        all = join(k, all, load(columns + x * plan->lane_pixel_bytes));
    if (plan->at_once > 1) {
        all = _mm256_shuffle_epi8(all, load(plan->picks));
        _mm_storeu_si128((void *)blocks,
                         _mm256_castsi256_si128(all) | _mm256_extracti128_si256(all, 1));
    } else {
        _mm256_storeu_si256((void *)blocks, all);
    }
}

/* A float quotient rounds as the exact one does, since there are at most 256 terms of 16 bits. */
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

/* Takes one vector of lanes. False if a mean of floats is NaN, as its terms must then be counted.
 */
AVX2_INLINE bool finish(kind k, const pt_small_blocks *plan, size_t size, uint8_t *samples,
                        const uint8_t *blocks) {
    if (!k.is_mean) {
        _mm256_storeu_si256((void *)samples, sample_of(k.is_float, load(plan->flip), load(blocks)));
    } else if (k.is_float) {
        /* A sum starts from 0, so it is never -0. */
        __m128 means = _mm256_cvtpd_ps(((__m256d)load(blocks) + 0.0) / (double)(size * size));
        _mm_storeu_ps((void *)samples, means);
        return !_mm_movemask_ps(_mm_cmpunord_ps(means, means));
    } else {
        _mm_storeu_si128((void *)samples, integer_means(k, load(blocks), (float)(size * size)));
    }
    return true;
}

/* The blocks are at least a cache line wide, and `rest` bytes of their rows lie from `from` on. */
AVX2_INLINE bool pool_chunk(kind k, const pt_small_blocks *plan, size_t size, uint8_t *result,
                            const uint8_t *from, size_t count, size_t rest) {
    /* Vectors may reach past the lanes that are in use. */
    _Alignas(LINE) uint8_t columns[2 * CHUNK_BYTES + 8 * LINE], blocks[CHUNK_BYTES + LINE];
    const size_t bytes = count * size * plan->pixel_bytes, end = count * plan->lane_pixel_bytes;
    const size_t step = plan->at_once * plan->lane_pixel_bytes;
    const size_t across = size >> k.joins_pairs, reach = across * step + VECTOR;
    size_t joined = 0, finished = 0; /* bytes of `blocks` */
    bool are_numbers = true;
    for (size_t next = 0; next < bytes; next += LINE) {
        /* The last line may overlap the one before it. */
        size_t at = pt_min(next, bytes - LINE);
        join_rows(k, plan, size, columns + at * growth(k), from + at,
                  pt_blocks_prefetch_distance(plan, rest - at));
        for (; joined * across + reach + LAG <= at * growth(k); joined += step)
            join_columns(k, plan, across, blocks + joined, columns + joined * across);
        for (; finished + VECTOR + LAG / size <= joined; finished += VECTOR)
            are_numbers &=
                finish(k, plan, size, result + (finished >> k.is_mean), blocks + finished);
    }
    for (; joined < end; joined += step)
        join_columns(k, plan, across, blocks + joined, columns + joined * across);
    memset(blocks + end, 0, VECTOR);
    for (size_t at = finished; at < end; at += VECTOR)
        are_numbers &= finish(k, plan, size, columns + ((at - finished) >> k.is_mean), blocks + at);
    memcpy(result + (finished >> k.is_mean), columns, (end - finished) >> k.is_mean);
    return are_numbers;
}

AVX2_INLINE size_t pool_as(kind k, const pt_small_blocks *given, size_t size, pt_block_run run) {
    const pt_small_blocks plan = *given;
    const size_t block = size * plan.pixel_bytes;
    size_t done = 0;
    for (size_t part; (run.count - done) * block >= LINE; done += part) {
        part = run.count - done > plan.chunk ? pt_min((run.count - done) / 2, plan.chunk)
                                             : run.count - done;
        size_t left = run.x * plan.pixel_bytes + done * block;
        if (!pool_chunk(k, &plan, size, run.result + done * plan.pixel_bytes, run.row + left, part,
                        plan.row_bytes - left))
            break;
    }
    return done;
}

/* The commonest sizes have unrolled loops, here or in byte_means.c. */
AVX2_INLINE size_t pool_kind(kind k, const pt_small_blocks *plan, pt_block_run run) {
    bool is_byte_mean = k.bytes == 1 && k.is_mean;
    return plan->size == 3 && !is_byte_mean   ? pool_as(k, plan, 3, run)
           : plan->size == 4 && !is_byte_mean ? pool_as(k, plan, 4, run)
           : plan->size == 8                  ? pool_as(k, plan, 8, run)
                                              : pool_as(k, plan, plan->size, run);
}

PT_TARGET_AVX2 static size_t pool(const pt_small_blocks *plan, pt_block_run run) {
    if (plan->joins_pairs)
        return pool_kind((kind){1, .is_mean = true, .joins_pairs = true}, plan, run);
#define POOL_IF(bytes, mean)                                                                       \
    if (plan->reducer->sample_bytes == (bytes) && plan->reducer->is_sum == (mean))                 \
    return pool_kind((kind){bytes, (bytes) == 4, mean, false}, plan, run)
    POOL_IF(1, false);
    POOL_IF(1, true);
    POOL_IF(2, false);
    POOL_IF(2, true);
    POOL_IF(4, false);
    POOL_IF(4, true);
    return 0;
}

size_t pt_pool_small_blocks(const pt_small_blocks *plan, pt_block_run run) {
    if (plan->windows.blocks)
        return pt_pool_byte_means(plan, run);
    return plan->reducer ? pool(plan, run) : 0;
}

static bool has_a_loop(const pt_reducer *reducer, size_t size, const pt_format *format) {
    if (pt_simd_level() < PT_SIMD_AVX2 || size < 2 || (reducer->is_sum && size > MOST_MEAN_SIZE) ||
        format->channels > 4)
        return false;
    return reducer->is_float ? reducer->sample_bytes == 4
                             : reducer->sample_bytes <= 2 && !(reducer->is_sum && reducer->flip);
}

pt_small_blocks pt_small_blocks_for(const pt_reducer *reducer, size_t size, const pt_band *input,
                                    size_t ahead) {
    if (!has_a_loop(reducer, size, &input->format))
        return (pt_small_blocks){0};
    size_t pixel = pt_format_pixel_bytes(&input->format), lanes = pixel << reducer->is_sum;
    bool is_byte_mean = reducer->sample_bytes == 1 && reducer->is_sum;
    bool joins_pairs = is_byte_mean && pixel == 1 && size % 2 == 0;
    size_t block = (size >> joins_pairs) * lanes;
    pt_small_blocks plan = {
        .joins_pairs = joins_pairs,
        .reducer = reducer,
        .size = size,
        .pixel_bytes = pixel,
        .lane_pixel_bytes = lanes,
        .pitch = input->pitch,
        .row_bytes = pt_format_row_bytes(&input->format),
        .ahead = pt_min(ahead, pt_format_row_bytes(&input->format)),
        .at_once = pt_clamp(HALF / lanes, 1, (VECTOR - lanes) / block + 1),
        .chunk = CHUNK_BYTES / (size * pixel),
    };
    /* Each half of a vector gives the bytes that it has, and zero for the others. */
    memset(plan.picks, 0x80, sizeof plan.picks);
    for (size_t to = 0; to < plan.at_once * lanes && to < HALF; to++) {
        size_t from = to / lanes * block + to % lanes;
        plan.picks[from / HALF * HALF + to] = from % HALF;
    }
    for (size_t i = 0; i < VECTOR; i++)
        plan.flip[i] = reducer->flip >> 8 * (i % reducer->sample_bytes);
    if (reducer->is_float && reducer->is_sum && input->format.channels == 1)
        plan.at_once = 4;
    if (is_byte_mean && size <= 4)
        plan.windows = pt_byte_windows_for(size, pixel);
    return plan;
}

#else

pt_small_blocks pt_small_blocks_for(const pt_reducer *reducer, size_t size, const pt_band *input,
                                    size_t ahead) {
    (void)reducer, (void)size, (void)input, (void)ahead;
    return (pt_small_blocks){0};
}

size_t pt_pool_small_blocks(const pt_small_blocks *plan, pt_block_run run) {
    (void)plan, (void)run;
    return 0;
}

#endif
