#include <pixtally/host.h>

#include "base/sizes.h"
#include "tones/clahe/clahe.h"

extern const pt_program pt_program_tone_tables;

enum { BATCH = 256 };

typedef struct table_job {
    const pt_clahe_rule *rule;
    const uint64_t *counts;
    void *table;
} table_job;

pt_tiling pt_clahe_tiling(const pt_format *format, uint32_t columns, uint32_t rows) {
    bool padded = format->width % columns || format->height % rows;
    return (pt_tiling){columns, rows, format->width / columns + padded,
                       format->height / rows + padded};
}

/* The items are the planes of each tile. */
static void make_entries(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const table_job *job = user;
    const pt_clahe_rule rule = *job->rule;
    uint32_t edges = pt_clahe_entries(&rule) - rule.bins;
    for (size_t item = first; item < end; item++) {
        const uint64_t *counts = job->counts + item * rule.bins;
        uint32_t plane = item % rule.planes, index = (uint32_t)(item / rule.planes);
        uint32_t column = index % rule.columns, row = index / rule.columns;
        uint64_t area = 0, kept = 0;
        for (uint32_t bin = 0; bin < rule.bins; bin++)
            area += counts[bin];
        uint64_t limit = pt_clahe_limit(&rule, area);
        for (uint32_t bin = 0; bin < rule.bins; bin++)
            kept += pt_min(counts[bin], limit);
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
            pt_clahe_store(&rule, job->table, column, row, plane, start + edges, entries, count);
        }
    }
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
        pt_parallel_ranges(pt_queue_context(queue), items, 64 * (size_t)rule->bins, make_entries,
                           &(table_job){rule, pt_buffer_host(counts), pt_buffer_host(clahe.table)});
    return clahe;
}
