#include <pixtally/host.h>

#include <string.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "tones/clahe/clahe.h"

extern const pt_program pt_program_tone_tables;

enum { BATCH = 256 };

typedef struct table_job {
    const pt_clahe_rule *rule;
    uint64_t *counts;
    void *table;
} table_job;

pt_tiling pt_clahe_tiling(const pt_format *format, uint32_t columns, uint32_t rows) {
    bool padded = format->width % columns || format->height % rows;
    return (pt_tiling){columns, rows, format->width / columns + padded,
                       format->height / rows + padded};
}

PT_INLINE void sum_clipped_body(const uint64_t *counts, uint32_t bins, uint64_t limit,
                                uint64_t *sum) {
    uint64_t kept = 0;
    for (uint32_t bin = 0; bin < bins; bin++)
        kept += pt_min(counts[bin], limit);
    *sum = kept;
}
PT_VECTORIZE(sum_clipped, (const uint64_t *counts, uint32_t bins, uint64_t limit, uint64_t *sum),
             (counts, bins, limit, sum))

/* Tables of integers are not written a corner at a time: 65536 entries outgrow the cache, and
 * threads would contend for the lines of 256. A tile's entries first replace counts of its own that
 * have been used, and `interleave_cells` follows. */
static void store_over_counts(uint64_t *counts, uint32_t first, const float *entries) {
    uint16_t words[BATCH];
    for (size_t i = 0; i < BATCH; i++)
        words[i] = (uint16_t)entries[i];
    memcpy((uint8_t *)counts + first * sizeof *words, words, sizeof words);
}

/* The items are the planes of each tile. */
static void make_entries(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const table_job *job = user;
    const pt_clahe_rule rule = *job->rule;
    uint32_t edges = pt_clahe_entries(&rule) - rule.bins;
    for (size_t item = first; item < end; item++) {
        uint64_t *counts = job->counts + item * rule.bins;
        uint32_t plane = item % rule.planes, index = (uint32_t)(item / rule.planes);
        uint32_t column = index % rule.columns, row = index / rule.columns;
        uint64_t area = 0, kept = 0;
        for (uint32_t bin = 0; bin < rule.bins; bin++)
            area += counts[bin];
        uint64_t limit = pt_clahe_limit(&rule, area);
        sum_clipped(counts, rule.bins, limit, &kept);
        pt_clahe_tile tile = pt_clahe_share_out(&rule, area, kept);
        float entries[BATCH] = {0};
        pt_clahe_store(&rule, job->table, column, row, plane, 0, entries, edges);
        kept = 0;
        for (uint32_t start = 0; start < rule.bins; start += BATCH) {
            uint32_t count = (uint32_t)pt_min(rule.bins - start, BATCH);
            for (uint32_t i = 0; i < count; i++) {
                kept += pt_min(counts[start + i], limit);
                entries[i] = pt_clahe_entry(&rule, &tile, start + i, kept);
            }
            if (rule.entry_bytes < sizeof(float))
                store_over_counts(counts, start, entries);
            else
                pt_clahe_store(&rule, job->table, column, row, plane, start + edges, entries,
                               count);
        }
    }
}

PT_INLINE void interleave_body(const uint16_t *const corners[4], size_t bins, size_t entry_bytes,
                               void *restrict sets) {
    for (size_t bin = 0; bin < bins && entry_bytes == 1; bin++)
        for (size_t corner = 0; corner < 4; corner++)
            ((uint8_t *)sets)[4 * bin + corner] = (uint8_t)corners[corner][bin];
    for (size_t bin = 0; bin < bins && entry_bytes == 2; bin++)
        for (size_t corner = 0; corner < 4; corner++)
            ((uint16_t *)sets)[4 * bin + corner] = corners[corner][bin];
}
PT_VECTORIZE(interleave,
             (const uint16_t *const corners[4], size_t bins, size_t entry_bytes, void *sets),
             (corners, bins, entry_bytes, sets))

/* The items are the planes of each cell. */
static void interleave_cells(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const table_job *job = user;
    const pt_clahe_rule *rule = job->rule;
    for (size_t item = first; item < end; item++) {
        size_t plane = item % rule->planes, cell = item / rule->planes;
        const uint16_t *corners[4];
        for (size_t corner = 0; corner < 4; corner++) {
            size_t column = pt_clamp(cell % (rule->columns + 1) + corner % 2, 1, rule->columns) - 1;
            size_t row = pt_clamp(cell / (rule->columns + 1) + corner / 2, 1, rule->rows) - 1;
            size_t curve = (row * rule->columns + column) * rule->planes + plane;
            corners[corner] = (const uint16_t *)(job->counts + curve * rule->bins);
        }
        interleave(corners, rule->bins, rule->entry_bytes,
                   (uint8_t *)job->table + 4 * item * rule->bins * rule->entry_bytes);
    }
}

static void make_on_host(pt_context *context, table_job job) {
    const pt_clahe_rule *rule = job.rule;
    size_t tiles = (size_t)rule->columns * rule->rows;
    size_t cells = (size_t)(rule->columns + 1) * (rule->rows + 1);
    pt_parallel_ranges(context, tiles * rule->planes, 64 * (size_t)rule->bins, make_entries, &job);
    if (rule->entry_bytes < sizeof(float))
        pt_parallel_ranges(context, cells * rule->planes, 16 * (size_t)rule->bins, interleave_cells,
                           &job);
}

static pt_clahe_rule rule_for(const pt_histogram *tiles, double clip_limit, double white) {
    const pt_tones *tones = &tiles->tones;
    pt_type type = tones->format.type;
    int exponent;
    double fraction = frexp(clip_limit, &exponent);
    return (pt_clahe_rule){
        /* A limit of `bins` is a whole tile. */
        .clip_digits = clip_limit < tones->rule.bins ? (uint64_t)ldexp(fraction, 53) : 0,
        .clip_shift = (uint32_t)(53 - exponent),
        .columns = tiles->tiling.columns,
        .rows = tiles->tiling.rows,
        .planes = tones->rule.planes,
        .bins = tones->rule.bins,
        .entry_bytes = tones->rule.by_value ? (uint32_t)pt_type_size(type) : sizeof(float),
        .span = (float)(white - pt_tones_lowest(type)),
        .per_width = 1 / (float)tiles->tiling.tile_width,
        .per_height = 1 / (float)tiles->tiling.tile_height,
    };
}

pt_clahe pt_clahe_make(pt_histogram *tiles, double clip_limit, double white) {
    pt_queue *queue = tiles->tones.queue;
    const pt_device_info *device = pt_queue_device(queue);
    pt_clahe clahe = {tiles->tones, rule_for(tiles, clip_limit, white), NULL};
    clahe.tones.edges = NULL; /* the histogram's; a position is enough to interpolate */
    const pt_clahe_rule *rule = &clahe.rule;
    size_t items = (size_t)rule->columns * rule->rows * rule->planes;
    size_t sets = pt_clahe_cell_start(rule, 0, rule->rows + 1, 0);
    pt_buffer *counts = pt_histogram_counts(tiles);
    clahe.table = pt_buffer_new(queue, sets * 4 * rule->entry_bytes);
    if (device)
        PT_LAUNCH(queue, pt_kernel_get(queue, &pt_program_tone_tables, "clahe_table", NULL, NULL),
                  ((pt_grid){{items}, {device->group_size}}), PT_BUFFER(counts), PT_STRUCT(rule),
                  PT_BUFFER(clahe.table));
    else if (!pt_queue_failed(queue))
        make_on_host(pt_queue_context(queue),
                     (table_job){rule, pt_buffer_host(counts), pt_buffer_host(clahe.table)});
    return clahe;
}
