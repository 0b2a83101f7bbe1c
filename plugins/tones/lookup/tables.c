#include <pixtally/host.h>

#include "base/sizes.h"
#include "primitives/tones/span.h"
#include "shared/equalize.h"
#include "tones/lookup/lookup.h"

extern const pt_program pt_program_tone_tables;

/* Each of them reads all of a plane's counts. */
enum { MOST_GROUPS = 64 };

pt_buffer *pt_table_from_levels(pt_queue *queue, pt_type type, const float *levels, size_t count) {
    pt_format entries = pt_format_make(1, 1, 1, type);
    size_t size = pt_type_size(type);
    uint8_t *packed = pt_alloc(count, size, pt_queue_error(queue));
    for (size_t at = 0; packed && at < count; at += PT_SPAN)
        pt_span_pack(&entries, levels + at, pt_min(count - at, PT_SPAN), packed + at * size);
    pt_buffer *table = pt_buffer_new(queue, count * size);
    pt_buffer_write(queue, table, 0, packed, count * size);
    pt_free(packed);
    return table;
}

static void equalize_plane(const pt_tone_rule *rule, const uint64_t *counts, uint32_t plane,
                           uint32_t sample_bytes, uint32_t span, void *table) {
    uint32_t first = plane * rule->bins;
    uint64_t all = 0, darkest = 0, cumulative = 0;
    counts += first;
    for (uint32_t bin = 0; bin < rule->bins; bin++) {
        darkest = all ? darkest : counts[bin];
        all += counts[bin];
    }
    for (uint32_t bin = 0; bin < rule->bins; bin++) {
        cumulative += counts[bin];
        pt_equalize_store(table, sample_bytes, rule->lowest, span, first, bin,
                          counts[bin] ? cumulative - darkest : 0, all - darkest);
    }
}

pt_buffer *pt_table_to_equalize(pt_histogram *histogram, double white) {
    if (!histogram)
        return NULL;
    pt_queue *queue = histogram->tones.queue;
    const pt_tone_rule *rule = &histogram->tones.rule;
    const pt_device_info *device = pt_queue_device(queue);
    uint32_t sample_bytes = (uint32_t)pt_type_size(histogram->tones.format.type);
    uint32_t span = (uint32_t)(white - rule->lowest);
    pt_buffer *counts = pt_histogram_counts(histogram);
    pt_buffer *table = pt_buffer_new(queue, (size_t)rule->planes * rule->bins * sample_bytes);
    if (device) {
        size_t groups = pt_min(pt_divide_up(rule->bins, device->group_size),
                               pt_min(device->compute_units, MOST_GROUPS));
        PT_LAUNCH(queue,
                  pt_kernel_get(queue, &pt_program_tone_tables, "equalize_table", NULL, NULL),
                  ((pt_grid){{groups, rule->planes}, {device->group_size}}), PT_BUFFER(counts),
                  PT_VALUE(uint32_t, rule->bins), PT_VALUE(uint32_t, sample_bytes),
                  PT_VALUE(int32_t, rule->lowest), PT_VALUE(uint32_t, span), PT_BUFFER(table));
    } else if (!pt_queue_failed(queue)) {
        for (uint32_t plane = 0; plane < rule->planes; plane++)
            equalize_plane(rule, pt_buffer_host(counts), plane, sample_bytes, span,
                           pt_buffer_host(table));
    }
    return table;
}
