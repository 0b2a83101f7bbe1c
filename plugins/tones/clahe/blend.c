/* Applying CLAHE's table. The C back end first fetches each pixel's four entries, which is scalar
 * work, and then blends them in vectors. */

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/launch_rows.h"
#include "primitives/remap/remap.h"
#include "primitives/tones/span.h"
#include "primitives/tones/transpose.h"
#include "tones/clahe/clahe.h"

extern const pt_program pt_program_clahe;

/* Pixels of a row that lie in one cell. */
typedef struct stretch {
    size_t count;
    int32_t x, cell;
    float per_width, down;
    const void *entries;
} stretch;

static int32_t cell_of_column(const pt_clahe_rule *rule, uint64_t x) {
    return pt_clahe_cell(pt_clahe_place((float)x, rule->per_width), rule->columns);
}

/* For the C back end: the table, and the first column after each cell. */
typedef struct host_cells {
    const pt_clahe *clahe;
    uint64_t ends[PT_CLAHE_MAX_TILES + 1];
} host_cells;

/* By bisection, as only the rounded arithmetic itself can say where a cell ends. */
static uint64_t end_of_cell(const pt_clahe_rule *rule, int32_t cell, uint64_t width) {
    uint64_t low = 0, high = width;
    while (low < high) {
        uint64_t middle = (low + high) / 2;
        if (cell_of_column(rule, middle) > cell)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The span's pixels from number `done` on, as far as they share a cell. */
static stretch next_stretch(const host_cells *cells, pt_span_place place, size_t done) {
    const pt_clahe *clahe = cells->clahe;
    const pt_clahe_rule *rule = &clahe->rule;
    uint64_t x = place.x + done;
    int32_t cell = cell_of_column(rule, x);
    uint64_t end = pt_min(cells->ends[cell], place.x + place.count);
    float down = pt_clahe_place((float)place.y, rule->per_height);
    int32_t row = pt_clahe_cell(down, rule->rows);
    size_t start = pt_clahe_cell_start(rule, (uint32_t)cell, (uint32_t)row, place.plane);
    return (stretch){end - x,
                     (int32_t)x,
                     cell,
                     rule->per_width,
                     pt_clahe_weight(down, row),
                     (const uint8_t *)pt_buffer_host(clahe->table) + start * 4 * rule->entry_bytes};
}

PT_INLINE float blend(const stretch *run, int32_t i, float upper_left, float upper_right,
                      float lower_left, float lower_right) {
    float across = pt_clahe_weight(pt_clahe_place((float)(run->x + i), run->per_width), run->cell);
    return pt_clahe_blend(upper_left, upper_right, lower_left, lower_right, across, run->down);
}

PT_INLINE float field(uint32_t word, int shift, uint32_t ones) {
    return (float)(int32_t)(word >> shift & ones);
}

PT_INLINE void blend_bytes_body(stretch run, const uint32_t *restrict corners,
                                uint8_t *restrict results) {
    /* Whole vectors only, as narrow tiles would otherwise be mostly remainder. */
    for (int32_t i = 0; i < ((int32_t)run.count + 63) / 64 * 64; i++) {
        uint32_t four = corners[i];
        results[i] = (uint8_t)pt_tone_round(blend(&run, i, field(four, 0, 255), field(four, 8, 255),
                                                  field(four, 16, 255), field(four, 24, 255)));
    }
}
PT_VECTORIZE(blend_bytes, (stretch run, const uint32_t *corners, uint8_t *results),
             (run, corners, results))

PT_INLINE void blend_words_body(stretch run, uint16_t sign, const uint32_t *restrict corners,
                                uint16_t *restrict results) {
    for (int32_t i = 0; i < (int32_t)run.count; i++, corners += 2) {
        uint32_t upper = corners[0], lower = corners[1];
        float height = blend(&run, i, field(upper, 0, 65535), field(upper, 16, 65535),
                             field(lower, 0, 65535), field(lower, 16, 65535));
        results[i] = (uint16_t)pt_tone_round(height) ^ sign;
    }
}
PT_VECTORIZE(blend_words, (stretch run, uint16_t sign, const uint32_t *corners, uint16_t *results),
             (run, sign, corners, results))

PT_INLINE void blend_corners_body(stretch run, const float *restrict corners,
                                  float *restrict heights) {
    for (int32_t i = 0; i < (int32_t)run.count; i++)
        heights[i] = blend(&run, i, corners[i], corners[PT_SPAN + i], corners[2 * PT_SPAN + i],
                           corners[3 * PT_SPAN + i]);
}
PT_VECTORIZE(blend_corners, (stretch run, const float *corners, float *heights),
             (run, corners, heights))

PT_INLINE void locate_body(const pt_tone_rule *given, const float *restrict levels, size_t count,
                           int32_t *restrict bins, float *restrict fractions) {
    const pt_tone_rule rule = *given;
    for (size_t i = 0; i < count; i++) {
        float position = pt_tone_position(&rule, levels[i]);
        bins[i] = pt_tone_guess(&rule, position);
        fractions[i] = position - (float)bins[i];
    }
}
PT_VECTORIZE(locate,
             (const pt_tone_rule *rule, const float *levels, size_t count, int32_t *bins,
              float *fractions),
             (rule, levels, count, bins, fractions))

#if PT_X86
/* The four corners of two pixels, one in each half. */
PT_TARGET_AVX2 PT_INLINE __m256 interpolate_pair(const float *entries, const int32_t *bins,
                                                 __m256 fractions) {
    const float *first = entries + 4 * (size_t)bins[0], *second = entries + 4 * (size_t)bins[4];
    __m256 lower = _mm256_loadu2_m128(second, first);
    return lower + (_mm256_loadu2_m128(second + 4, first + 4) - lower) * fractions;
}

/* Compilers take long to sort corners into planes. Returns how many pixels it did. */
PT_TARGET_AVX2 static size_t interpolate_avx2(const stretch *run, const int32_t *bins,
                                              const float *fractions, float (*corners)[PT_SPAN]) {
    size_t i = 0;
    for (; i + 8 <= run->count; i += 8) {
        __m256 eight = _mm256_loadu_ps(fractions + i);
        __m256 v[4] = {
            interpolate_pair(run->entries, bins + i, _mm256_permute_ps(eight, 0x00)),
            interpolate_pair(run->entries, bins + i + 1, _mm256_permute_ps(eight, 0x55)),
            interpolate_pair(run->entries, bins + i + 2, _mm256_permute_ps(eight, 0xaa)),
            interpolate_pair(run->entries, bins + i + 3, _mm256_permute_ps(eight, 0xff))};
        pt_transpose_four(v);
        for (size_t k = 0; k < 4; k++)
            _mm256_storeu_ps(corners[k] + i, v[k]);
    }
    return i;
}
#endif

static void interpolate_corners(const pt_clahe *clahe, const stretch *run, const float *levels,
                                float (*corners)[PT_SPAN]) {
    _Alignas(64) int32_t bins[PT_SPAN];
    _Alignas(64) float fractions[PT_SPAN];
    locate(&clahe->tones.rule, levels, run->count, bins, fractions);
    size_t i = 0;
#if PT_X86
    if (pt_simd_level() >= PT_SIMD_AVX2)
        i = interpolate_avx2(run, bins, fractions, corners);
#endif
    for (; i < run->count; i++) {
        const float *lower = (const float *)run->entries + 4 * (size_t)bins[i];
        for (size_t k = 0; k < 4; k++)
            corners[k][i] = pt_clahe_between(lower[k], lower[k + 4], fractions[i]);
    }
}

static void fetch_corners(const pt_clahe *clahe, const stretch *run, const float *levels,
                          float (*corners)[PT_SPAN]) {
    bool is_wide = clahe->rule.entry_bytes == 2;
    pt_format entries = pt_format_make(1, 1, 4, is_wide ? PT_U16 : PT_U8);
    _Alignas(64) int32_t bins[PT_SPAN];
    _Alignas(64) uint8_t sets[8 * PT_SPAN];
    pt_span_bins(&clahe->tones, levels, run->count, bins);
    for (size_t i = 0; i < run->count; i++)
        if (is_wide)
            memcpy(sets + 8 * i, (const uint64_t *)run->entries + bins[i], 8);
        else
            memcpy(sets + 4 * i, (const uint32_t *)run->entries + bins[i], 4);
    pt_span_unpack(&entries, sets, run->count, (float *)corners);
}

static void blend_levels(const pt_remap *remap, const void *user, pt_span_place place,
                         const float *levels, float *results) {
    const pt_clahe *clahe = ((const host_cells *)user)->clahe;
    _Alignas(64) float corners[4][PT_SPAN];
    for (size_t done = 0; done < place.count;) {
        stretch run = next_stretch(user, place, done);
        (clahe->tones.rule.by_value ? fetch_corners : interpolate_corners)(clahe, &run,
                                                                           levels + done, corners);
        blend_corners(run, (float *)corners, results + done);
        done += run.count;
    }
    pt_remap_levels_at(remap, results, place.count);
}

static void blend_samples(const pt_remap *remap, const void *user, pt_span_place place,
                          const void *samples, void *results) {
    (void)remap;
    const host_cells *cells = user;
    const pt_clahe_rule *rule = &cells->clahe->rule;
    /* What a cell's last vector spills is overwritten by the next cell. */
    _Alignas(64) uint32_t corners[PT_PACKED_SPAN + 64];
    _Alignas(64) uint8_t blends[PT_PACKED_SPAN + 64];
    stretch run = next_stretch(cells, place, 0);
    const uint32_t *entries = run.entries;
    for (size_t i = 0, cell = (size_t)run.cell; i < place.count; cell++) {
        size_t end = pt_min(cells->ends[cell] - place.x, place.count);
#pragma GCC unroll 8
        for (; i < end; i++)
            corners[i] = entries[((const uint8_t *)samples)[i]];
        entries += pt_clahe_cell_start(rule, 1, 0, 0);
    }
    memset(corners + place.count, 0, 64 * sizeof *corners);
    for (size_t done = 0; done < place.count; done += run.count, run.cell++) {
        run.x = (int32_t)(place.x + done);
        run.count = pt_min(cells->ends[run.cell] - place.x, place.count) - done;
        blend_bytes(run, corners + done, blends + done);
    }
    memcpy(results, blends, place.count);
}

static void blend_wide_samples(const pt_remap *remap, const void *user, pt_span_place place,
                               const void *samples, void *results) {
    uint16_t sign = (uint16_t)remap->tones->rule.lowest;
    _Alignas(64) uint32_t corners[2 * PT_PACKED_SPAN];
    for (size_t done = 0; done < place.count;) {
        stretch run = next_stretch(user, place, done);
        const uint16_t *levels = (const uint16_t *)samples + done;
        /* Plain loads are faster than the gather that the compiler would make of this loop. */
        const volatile uint64_t *sets = run.entries;
#pragma GCC unroll 8
        for (size_t i = 0; i < run.count; i++) {
            uint64_t set = sets[levels[i] ^ sign];
            memcpy(corners + 2 * i, &set, sizeof set);
        }
        blend_words(run, sign, corners, (uint16_t *)results + done);
        done += run.count;
    }
}

static void launch(const pt_remap *remap, const pt_clahe *clahe) {
    pt_queue *queue = clahe->tones.queue;
    const pt_device_info *device = pt_queue_device(queue);
    const pt_band *in = remap->in;
    uint32_t across = pt_tones_runs(&in->format, in->format.width);
    pt_kernel *kernel = pt_remap_kernel(remap, &pt_program_clahe, "blend_tiles", "");
    for (uint64_t top = in->top; top < in->top + in->rows;) {
        pt_band rows = pt_launch_rows(in, top), mask_rows;
        pt_band out = pt_band_slice(remap->out, top, rows.rows);
        /* Several rows an item, as long as there are items enough to fill the device. Six groups
         * a unit make whole rounds, whether it runs two or three at once. */
        uint64_t busy = (uint64_t)device->compute_units * 6 * device->group_size;
        uint64_t depth = pt_clamp(pt_divide_up(across * rows.rows, busy), 1, 32);
        size_t groups = pt_divide_up(across * pt_divide_up(rows.rows, depth), device->group_size);
        PT_LAUNCH(queue, kernel, ((pt_grid){{groups}, {device->group_size}}), PT_BAND(&rows),
                  PT_BAND(pt_mask_slice(remap->mask, &rows, &mask_rows)), PT_BAND(&out),
                  PT_STRUCT(&clahe->tones.rule), PT_STRUCT(&remap->limits),
                  PT_VALUE(uint32_t, across), PT_VALUE(uint32_t, rows.rows),
                  PT_VALUE(uint64_t, top), PT_VALUE(uint32_t, depth), PT_STRUCT(&clahe->rule),
                  PT_BUFFER(clahe->table));
        top += rows.rows;
    }
}

void pt_clahe_apply(const pt_clahe *clahe, const pt_tone_target *target, const pt_band *in,
                    const pt_band *mask, const pt_band *out) {
    pt_remap remap;
    if (!pt_remap_begin(&remap, &clahe->tones, target, in, mask, out))
        return;
    if (pt_queue_device(clahe->tones.queue)) {
        launch(&remap, clahe);
        return;
    }
    host_cells cells = {.clahe = clahe};
    for (uint32_t cell = 0; cell <= clahe->rule.columns; cell++)
        cells.ends[cell] = end_of_cell(&clahe->rule, (int32_t)cell, in->format.width);
    pt_curve curve = {.user = &cells, .map_levels = blend_levels};
    if (clahe->rule.entry_bytes == 2) {
        curve.map_samples = blend_wide_samples;
        curve.strip_ends = cells.ends;
    } else if (in->format.type == PT_U8) {
        curve.map_samples = blend_samples;
    }
    pt_remap_on_host(&remap, &curve);
}
