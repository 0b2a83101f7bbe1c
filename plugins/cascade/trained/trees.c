#include "cascade/trained/trees.h"

#include "base/simd.h"

#if PT_X86
#include <immintrin.h>

#define FEATURE(node) _mm256_loadu_si256((const __m256i *)(features + walk->places[node]))
#define AFTER_1(node) _mm256_blendv_epi8(FEATURE(node), FEATURE((node) + 1), turns[level - 1])
#define AFTER_2(node) _mm256_blendv_epi8(AFTER_1(node), AFTER_1((node) + 2), turns[level - 2])
#define AFTER_3(node) _mm256_blendv_epi8(AFTER_2(node), AFTER_2((node) + 4), turns[level - 3])

/* A pixel's feature is picked by the turns so far, and its threshold and leaf by a shuffle. */
PT_TARGET_AVX2 static void add_trees_avx2(const trained_walk *walks, size_t count,
                                          const int8_t *features, int16_t *scores) {
    __m256i upper = _mm256_loadu_si256((const __m256i *)scores);
    __m256i lower = _mm256_loadu_si256((const __m256i *)(scores + CELL_COLUMNS));
    for (const trained_walk *walk = walks; walk < walks + count; walk++) {
        __m256i thresholds =
            _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)walk->thresholds));
        __m256i nodes = _mm256_set1_epi8(1), turns[TRAINED_DEPTH];
#pragma GCC unroll 4
        for (int level = 0; level < TRAINED_DEPTH; level++) {
            __m256i values = level == 0   ? FEATURE(1)
                             : level == 1 ? AFTER_1(2)
                             : level == 2 ? AFTER_2(4)
                                          : AFTER_3(8);
            turns[level] = _mm256_cmpgt_epi8(values, _mm256_shuffle_epi8(thresholds, nodes));
            nodes = _mm256_sub_epi8(_mm256_add_epi8(nodes, nodes), turns[level]);
        }
        /* A shuffle ignores the bit that makes a node a leaf. */
        __m256i leaves = _mm256_shuffle_epi8(
            _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)walk->leaves)), nodes);
        upper = _mm256_add_epi16(upper, _mm256_cvtepi8_epi16(_mm256_castsi256_si128(leaves)));
        lower = _mm256_add_epi16(lower, _mm256_cvtepi8_epi16(_mm256_extracti128_si256(leaves, 1)));
    }
    _mm256_storeu_si256((__m256i *)scores, upper);
    _mm256_storeu_si256((__m256i *)(scores + CELL_COLUMNS), lower);
}

/* Compilers widen a shift of 16 bits to 32, and do not see that a pack clamps. */
PT_TARGET_AVX2 static void store_bytes_avx2(const trained_feature *feature, const int16_t *measured,
                                            size_t count, int8_t *const *cells, size_t place) {
    __m256i offset = _mm256_set1_epi16((int16_t)feature->offset);
    __m128i shift = _mm_cvtsi32_si128(feature->shift);
    const __m256i *rows = (const __m256i *)measured;
    for (size_t i = 0; i < count; i++, rows += CELL_ROWS) {
        __m256i upper = _mm256_sra_epi16(_mm256_sub_epi16(_mm256_loadu_si256(rows), offset), shift);
        __m256i lower =
            _mm256_sra_epi16(_mm256_sub_epi16(_mm256_loadu_si256(rows + 1), offset), shift);
        _mm256_storeu_si256((__m256i *)(cells[i] + place),
                            _mm256_permute4x64_epi64(_mm256_packs_epi16(upper, lower), 0xd8));
    }
}
#endif

/* From the leaves up, each node takes the result of one of its two, which any vector unit can do.
 */
static void add_tree(const trained_walk *walk, const int8_t *features, int16_t *scores) {
    int8_t results[2 * TRAINED_LEAVES][CELL_PIXELS];
    for (size_t leaf = 0; leaf < TRAINED_LEAVES; leaf++)
        memset(results[TRAINED_LEAVES + leaf], walk->leaves[leaf], CELL_PIXELS);
    for (size_t node = TRAINED_LEAVES - 1; node > 0; node--) {
        const int8_t *values = features + walk->places[node];
        int8_t threshold = walk->thresholds[node];
        for (size_t i = 0; i < CELL_PIXELS; i++) {
            int8_t below = results[2 * node][i], above = results[2 * node + 1][i];
            results[node][i] = (int8_t)(values[i] > threshold ? above : below);
        }
    }
    for (size_t i = 0; i < CELL_PIXELS; i++)
        scores[i] = (int16_t)(scores[i] + results[1][i]);
}

void trained_add_trees(const trained_walk *walks, size_t count, const int8_t *features,
                       int16_t scores[CELL_PIXELS]) {
#if PT_X86
    if (pt_simd_level() >= PT_SIMD_AVX2) {
        add_trees_avx2(walks, count, features, scores);
        return;
    }
#endif
    for (size_t i = 0; i < count; i++)
        add_tree(&walks[i], features, scores);
}

void trained_store_bytes(const trained_feature *feature, const int16_t *measured, size_t count,
                         int8_t *const *cells, size_t place) {
#if PT_X86
    if (pt_simd_level() >= PT_SIMD_AVX2) {
        store_bytes_avx2(feature, measured, count, cells, place);
        return;
    }
#endif
    int16_t offset = (int16_t)feature->offset;
    uint8_t shift = (uint8_t)feature->shift;
    for (size_t i = 0; i < count; i++, measured += CELL_PIXELS) {
        int8_t *restrict bytes = cells[i] + place;
        for (size_t k = 0; k < CELL_PIXELS; k++)
            bytes[k] = trained_byte(measured[k], offset, shift);
    }
}
