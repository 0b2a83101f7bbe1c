#include "detect/search/windows.h"

#include "base/simd.h"

#if PT_X86
#include <immintrin.h>
#endif

/* The cells around the centre, as x and y, from the highest bit of a code down. */
static const int lbp_ring[8][2] = {{0, 0}, {1, 0}, {2, 0}, {2, 1}, {2, 2}, {1, 2}, {0, 2}, {0, 1}};

PT_INLINE uint64_t skipped_windows(uint64_t rejected, uint8_t *skip) {
    uint64_t low = pt_skipped_windows((uint32_t)rejected, *skip);
    uint64_t high = pt_skipped_windows((uint32_t)(rejected >> 32), (uint32_t)(low >> 32));
    *skip = (uint8_t)(high >> 32);
    return (uint32_t)low | high << 32;
}

/* Vector units before AVX-512 convert only signed words. */
PT_INLINE double double_of(uint32_t word) {
    return (int32_t)(word ^ 0x80000000U) + 0x1p31;
}

PT_INLINE void find_factors(pt_window_row *row) {
    const pt_model *model = &row->detector->model;
    int32_t right = (int32_t)model->width - 1, bottom = (int32_t)model->height - 1;
    size_t a = pt_table_offset(row->layout, 1, 1), b = pt_table_offset(row->layout, right, 1);
    size_t c = pt_table_offset(row->layout, 1, bottom);
    size_t d = pt_table_offset(row->layout, right, bottom);
    double area = (right - 1) * (bottom - 1);
    const uint32_t *sums = row->sums, *squares = row->squares;
    for (size_t x = 0; x < PT_HOST_WORD; x++) {
        double sum = (int32_t)(sums[a + x] - sums[b + x] - sums[c + x] + sums[d + x]);
        uint32_t square = squares[a + x] - squares[b + x] - squares[c + x] + squares[d + x];
        double spread = area * double_of(square) - sum * sum;
        row->factors[x] = (float)(1 / sqrt(spread > 1 ? spread : 1));
    }
}

static int32_t cell_sum(const pt_host_node *node, const uint32_t *sums, int x, int y) {
    const uint32_t *above = sums + node->rows[y], *below = sums + node->rows[y + 1];
    uint32_t left = node->columns[x], right = node->columns[x + 1];
    return (int32_t)(above[left] - above[right] - below[left] + below[right]);
}

static bool window_goes_left(const pt_window_row *row, const pt_host_node *node, int x) {
    const uint32_t *sums = row->sums + x;
    if (row->detector->model.lbp) {
        uint32_t code = 0;
        for (int i = 0; i < 8; i++)
            code = 2 * code + (cell_sum(node, sums, lbp_ring[i][0], lbp_ring[i][1]) >=
                               cell_sum(node, sums, 1, 1));
        return node->subset[code / 32] >> code % 32 & 1;
    }
    float value = 0;
    for (int i = 0; i < 3; i++) {
        const uint32_t *at = node->corners + 4 * i;
        int32_t sum = (int32_t)(sums[at[0]] - sums[at[1]] - sums[at[2]] + sums[at[3]]);
        value += (float)sum * node->weights[i];
    }
    return value * row->factors[x] < node->threshold;
}

/* For the rare window whose rounded sum is too near the threshold. */
__attribute__((noinline)) static bool passes_exactly(const pt_window_row *row, uint32_t index,
                                                     int x) {
    const pt_model *model = &row->detector->model;
    const pt_model_stage *stage = &model->stages[index];
    double total = 0;
    for (uint32_t t = 0; t < stage->tree_count; t++) {
        uint32_t root = model->trees[stage->first_tree + t].first_node, at = 0;
        do {
            const pt_model_node *node = &model->nodes[root + at];
            int side = window_goes_left(row, &row->nodes[root + at], x) ? PT_LEFT : PT_RIGHT;
            total += node->leaf[side];
            at = node->child[side];
        } while (at);
    }
    return total >= stage->threshold;
}

#define VECTOR_TYPES(lanes)                                                                        \
    typedef int32_t ints_##lanes __attribute__((vector_size(4 * (lanes))));                        \
    typedef uint32_t words_##lanes __attribute__((vector_size(4 * (lanes))));                      \
    typedef float floats_##lanes __attribute__((vector_size(4 * (lanes))))

VECTOR_TYPES(4);

PT_INLINE uint64_t signs_4(ints_4 mask) {
#if PT_X86
    return (uint64_t)_mm_movemask_ps((__m128)mask);
#else
    return (uint64_t)((mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8));
#endif
}

PT_INLINE ints_4 in_subset_4(const uint32_t *subset, ints_4 codes) {
    for (int i = 0; i < 4; i++)
        codes[i] = -(int32_t)(subset[codes[i] >> 5] >> (codes[i] & 31) & 1);
    return codes;
}

#define LANES 4
#define TARGET
#define NAMED(name) name##_4
#include "detect/search/windows_lanes.h"

#if PT_X86

VECTOR_TYPES(8);

PT_TARGET_AVX2 PT_INLINE uint64_t signs_8(ints_8 mask) {
    return (uint64_t)_mm256_movemask_ps((__m256)mask);
}

PT_TARGET_AVX2 PT_INLINE ints_8 in_subset_8(const uint32_t *subset, ints_8 codes) {
    __m256i words = _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *)subset),
                                                (__m256i)(codes >> 5));
    return (ints_8)((words_8)words << (words_8)(~codes & 31)) >> 31;
}

#define LANES 8
#define TARGET PT_TARGET_AVX2
#define NAMED(name) name##_8
#include "detect/search/windows_lanes.h" /* NOLINT(readability-duplicate-include) */

VECTOR_TYPES(16);

PT_TARGET_AVX512 PT_INLINE uint64_t signs_16(ints_16 mask) {
    return _mm512_movepi32_mask((__m512i)mask);
}

PT_TARGET_AVX512 PT_INLINE ints_16 in_subset_16(const uint32_t *subset, ints_16 codes) {
    __m512i table = _mm512_castsi256_si512(_mm256_loadu_si256((const __m256i *)subset));
    __m512i words = _mm512_permutexvar_epi32((__m512i)(codes >> 5), table);
    return (ints_16)_mm512_rolv_epi32(words, (__m512i)~codes) >> 31;
}

#define LANES 16
#define TARGET PT_TARGET_AVX512
#define NAMED(name) name##_16
#include "detect/search/windows_lanes.h" /* NOLINT(readability-duplicate-include) */

#endif

pt_window_test pt_window_test_choose(void) {
#if PT_X86
    if (pt_simd_level() == PT_SIMD_AVX512)
        return test_windows_16;
    if (pt_simd_level() == PT_SIMD_AVX2)
        return test_windows_8;
#endif
    return test_windows_4;
}
