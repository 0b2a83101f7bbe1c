/* Resizing bytes in fixed point on the CPU. Each tile does both passes, so its sums stay cached. */
#include "base/simd.h"
#include "base/sizes.h"
#include "geometry/resize/tiles.h"

#if PT_X86
#include "base/transpose.h"
#endif

enum { TILE_ROWS = PT_RESIZE_VECTOR_BYTES / sizeof(int16_t), BLOCK = 32 };

/* The taps down for one row of a tile. */
typedef struct column_taps {
    const uint8_t *samples;
    size_t pitch, count;
    const int16_t *weights;
    int shift;
} column_taps;

static column_taps taps_down(const pt_resize_tile *tile, uint32_t y) {
    const pt_resize_work *work = tile->work;
    const pt_tap_table *table = work->down[PT_BY_KERNEL].table;
    pt_tap_span span = pt_tap_spans(table)[y];
    return (column_taps){(const uint8_t *)pt_band_row(work->input, span.first) +
                             (size_t)tile->input_first * work->part.planes,
                         work->input->pitch, span.count, PT_TAP_WEIGHTS(int16_t, table, y),
                         (int)table->shift - PT_RESIZE_PLACES};
}

static uint8_t *output_of(const pt_resize_tile *tile, uint32_t row) {
    return (uint8_t *)pt_band_row(tile->work->output, tile->top + row) +
           (size_t)tile->first * tile->work->part.planes;
}

PT_INLINE void sum_block_down(const column_taps *taps, int16_t *restrict sums, size_t first,
                              size_t count) {
    int32_t totals[BLOCK] = {0};
    for (size_t k = 0; k < taps->count; k++)
        for (size_t i = 0; i < count; i++)
            totals[i] += taps->weights[k] * taps->samples[k * taps->pitch + first + i];
    for (size_t i = 0; i < count; i++)
        sums[first + i] = (int16_t)PT_RESIZE_ROUND(totals[i], taps->shift);
}

static void sum_down(const column_taps *taps, int16_t *sums, size_t count) {
    size_t whole = count - count % BLOCK;
    for (size_t first = 0; first < whole; first += BLOCK)
        sum_block_down(taps, sums, first, BLOCK);
    sum_block_down(taps, sums, whole, count - whole);
}

/* In plain C, for any processor. */
static void make_tile(const pt_resize_tile *tile) {
    const pt_resize_part *part = &tile->work->part;
    const pt_tap_table *table = tile->work->across[PT_BY_KERNEL].table;
    int16_t *row_sums = tile->scratch[0], (*sums)[TILE_ROWS] = tile->scratch[1];
    for (uint32_t row = 0; row < TILE_ROWS; row++) {
        if (row < tile->rows) {
            column_taps taps = taps_down(tile, tile->top + row);
            sum_down(&taps, row_sums, tile->sums);
        }
        for (size_t i = 0; i < tile->sums; i++)
            sums[i][row] = row_sums[i];
    }
    uint8_t *output = output_of(tile, 0);
    for (size_t i = 0, planes = part->planes; i < tile->results; i++) {
        size_t x = tile->first + i / planes;
        pt_tap_span span = pt_tap_spans(table)[x];
        size_t at = (span.first - tile->input_first) * planes + i % planes;
        int32_t totals[TILE_ROWS] = {0};
        for (size_t k = 0; k < span.count; k++)
#pragma GCC unroll 1
            for (size_t row = 0; row < TILE_ROWS; row++)
                totals[row] += PT_TAP_WEIGHTS(int16_t, table, x)[k] * sums[at + k * planes][row];
        for (size_t row = 0; row < tile->rows; row++)
            output[row * tile->work->output->pitch + i] =
                pt_resize_byte(totals[row], table->shift, (int32_t)part->white_byte);
    }
}

#if PT_X86

#define AVX2_INLINE PT_TARGET_AVX2 PT_INLINE

AVX2_INLINE __m256i load(const void *address) {
    return _mm256_loadu_si256(address);
}

AVX2_INLINE __m256i weight_pair(const int16_t *weights) {
    int32_t pair;
    memcpy(&pair, weights, sizeof pair);
    return _mm256_set1_epi32(pair);
}

AVX2_INLINE __m256i add_products(__m256i totals, __m256i pairs, __m256i weights) {
    return _mm256_add_epi32(totals, _mm256_madd_epi16(pairs, weights));
}

AVX2_INLINE __m256i narrow(__m256i low, __m256i high, int shift) {
    __m256i places = _mm256_set1_epi32(shift);
    return _mm256_packs_epi32(_mm256_srav_epi32(low, places), _mm256_srav_epi32(high, places));
}

AVX2_INLINE void add_two_rows(__m256i totals[4], __m256i upper, __m256i lower, __m256i weights) {
    __m256i low = _mm256_unpacklo_epi8(upper, lower), high = _mm256_unpackhi_epi8(upper, lower);
    __m256i zero = _mm256_setzero_si256();
    totals[0] = add_products(totals[0], _mm256_unpacklo_epi8(low, zero), weights);
    totals[1] = add_products(totals[1], _mm256_unpackhi_epi8(low, zero), weights);
    totals[2] = add_products(totals[2], _mm256_unpacklo_epi8(high, zero), weights);
    totals[3] = add_products(totals[3], _mm256_unpackhi_epi8(high, zero), weights);
}

/* How many more rows of the input the next row of the output needs. */
static size_t rows_ahead(const pt_resize_work *work, uint32_t y) {
    const pt_tap_span *spans = pt_tap_spans(work->down[PT_BY_KERNEL].table);
    return y + 1 < work->part.top + work->part.rows
               ? pt_tap_end(spans[y + 1]) - pt_tap_end(spans[y])
               : 0;
}

/* The last block overlaps the one before it, as nothing past a row may be read. The processor
 * cannot follow so many rows, so those that come next are asked for ahead. */
AVX2_INLINE void sum_down_avx2(const column_taps taps, size_t ahead, int16_t *sums, size_t count) {
    __m256i half = _mm256_set1_epi32(1 << (taps.shift - 1));
    for (size_t next = 0; next < count; next += BLOCK) {
        size_t first = pt_min(next, count - BLOCK), k = 0;
        const uint8_t *at = taps.samples + first;
        __m256i totals[4] = {half, half, half, half};
        for (size_t row = next / BLOCK % 2; row < ahead; row += 2)
            __builtin_prefetch(at + (taps.count + row) * taps.pitch, 0, 2);
        for (; k + 1 < taps.count; k += 2, at += 2 * taps.pitch)
            add_two_rows(totals, load(at), load(at + taps.pitch), weight_pair(taps.weights + k));
        if (k < taps.count)
            add_two_rows(totals, load(at), load(at), weight_pair(taps.weights + k));
        __m256i low = narrow(totals[0], totals[1], taps.shift);
        __m256i high = narrow(totals[2], totals[3], taps.shift);
        _mm256_storeu2_m128i((__m128i *)(sums + first + 16), (__m128i *)(sums + first), low);
        _mm256_storeu2_m128i((__m128i *)(sums + first + 24), (__m128i *)(sums + first + 8), high);
    }
}

AVX2_INLINE void transpose_sums(__m256i *sums, const int16_t *rows, size_t pitch, size_t count) {
    for (size_t first = 0; first < count; first += 8) {
        __m256i lines[8];
#pragma GCC unroll 8
        for (size_t row = 0; row < 8; row++)
            lines[row] = _mm256_loadu2_m128i((const __m128i *)(rows + (row + 8) * pitch + first),
                                             (const __m128i *)(rows + row * pitch + first));
        pt_transpose_words(lines);
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++)
            sums[first + i] = lines[i];
    }
}

/* Makes `together` channels at a time, which must divide the planes. After an odd number of taps
 * comes one that weighs 0. */
AVX2_INLINE void sum_across_avx2(const pt_resize_tile *tile, const __m256i *sums, __m256i *results,
                                 size_t planes, size_t together) {
    const pt_tap_table *table = tile->work->across[PT_BY_KERNEL].table;
    const int shift = (int)table->shift + PT_RESIZE_PLACES;
    const __m256i half = _mm256_set1_epi32(1 << (shift - 1));
    for (size_t x = tile->first, end = tile->end; x < end; x++) {
        pt_tap_span span = pt_tap_spans(table)[x];
        const int16_t *weights = PT_TAP_WEIGHTS(int16_t, table, x);
        for (size_t channel = 0; channel < planes; channel += together) {
            const __m256i *at = sums + (span.first - tile->input_first) * planes + channel;
            __m256i low[3] = {half, half, half}, high[3] = {half, half, half};
            for (size_t k = 0; k < span.count; k += 2, at += 2 * planes) {
                __m256i pair = weight_pair(weights + k);
#pragma GCC unroll 3
                for (size_t c = 0; c < together; c++) {
                    low[c] =
                        add_products(low[c], _mm256_unpacklo_epi16(at[c], at[planes + c]), pair);
                    high[c] =
                        add_products(high[c], _mm256_unpackhi_epi16(at[c], at[planes + c]), pair);
                }
            }
#pragma GCC unroll 3
            for (size_t c = 0; c < together; c++)
                *results++ = narrow(low[c], high[c], shift);
        }
    }
}

AVX2_INLINE void transpose_results(uint8_t *rows, size_t pitch, const __m256i *results,
                                   size_t count, uint8_t white) {
    for (size_t first = 0; first < count; first += 16) {
        __m256i left[8], right[8];
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++) {
            left[i] = results[first + i];
            right[i] = results[first + 8 + i];
        }
        pt_transpose_words(left);
        pt_transpose_words(right);
#pragma GCC unroll 8
        for (size_t row = 0; row < 8; row++)
            _mm256_storeu2_m128i((__m128i *)(rows + (row + 8) * pitch + first),
                                 (__m128i *)(rows + row * pitch + first),
                                 _mm256_min_epu8(_mm256_packus_epi16(left[row], right[row]),
                                                 _mm256_set1_epi8((char)white)));
    }
}

/* Lanes past the tile's rows work on whatever the scratch holds, and are never stored. */
PT_TARGET_AVX2 static void make_tile_avx2(const pt_resize_tile *tile) {
    const pt_resize_part *part = &tile->work->part;
    void *first = tile->scratch[0], *second = tile->scratch[1];
    /* An odd number of cache lines keeps the rows out of each other's sets. */
    size_t pitch = pt_round_up(tile->sums, BLOCK) | BLOCK;
    if (tile->sums < BLOCK) {
        make_tile(tile);
        return;
    }
    for (uint32_t row = 0; row < tile->rows; row++)
        sum_down_avx2(taps_down(tile, tile->top + row), rows_ahead(tile->work, tile->top + row),
                      (int16_t *)first + row * pitch, tile->sums);
    transpose_sums(second, first, pitch, tile->sums);
    if (part->planes == 3)
        sum_across_avx2(tile, second, first, 3, 3);
    else
        sum_across_avx2(tile, second, first, part->planes, 1);
    pitch = pt_round_up(tile->results, 64) | 64;
    transpose_results(second, pitch, first, tile->results, part->white_byte);
    for (uint32_t row = 0; row < tile->rows; row++)
        memcpy(output_of(tile, row), (uint8_t *)second + row * pitch, tile->results);
}

#endif

void pt_resize_fixed(pt_queue *queue, const pt_resize_work *work) {
#if PT_X86
    if (pt_simd_level() >= PT_SIMD_AVX2) {
        pt_resize_by_tiles(queue, work, TILE_ROWS, make_tile_avx2);
        return;
    }
#endif
    pt_resize_by_tiles(queue, work, TILE_ROWS, make_tile);
}
