#include "primitives/threshold/neighbours.h"

#include "base/simd.h"
#include "primitives/launch_rows.h"
#include "primitives/tones/span.h"

extern const pt_program pt_program_neighbours;

enum { GROUPS_PER_UNIT = 4, REACH = 2 };

#define TOTALS_BYTES (PT_NEIGHBOUR_TOTALS * sizeof(uint64_t))

typedef struct rows_job {
    const pt_neighbours *neighbours;
    const pt_band *band, *mask;
    uint64_t top;
} rows_job;

/* `bins` has room for REACH more. */
PT_INLINE void add_span_body(const pt_neighbours *neighbours, int32_t *restrict bins,
                             const int32_t *restrict counts, size_t loaded, size_t count,
                             uint64_t *totals) {
    int32_t dark_below = neighbours->dark_below, light_above = neighbours->light_above;
    uint64_t own[PT_NEIGHBOUR_TOTALS] = {0};
    for (size_t i = 0; i < loaded; i++)
        bins[i] |= counts[i] - 1;
    bins[loaded] = bins[loaded + 1] = -1;
    for (size_t i = 0; i < count; i++) {
        pt_add_pair(own, bins[i], bins[i + 1]);
        pt_add_streak(own, bins[i], bins[i + 1], bins[i + 2], dark_below, light_above);
    }
    for (int k = 0; k < PT_NEIGHBOUR_TOTALS; k++)
        totals[k] += own[k];
}
PT_VECTORIZE(add_span,
             (const pt_neighbours *neighbours, int32_t *bins, const int32_t *counts, size_t loaded,
              size_t count, uint64_t *totals),
             (neighbours, bins, counts, loaded, count, totals))

static void add_rows(void *user, size_t first, size_t end, unsigned worker) {
    const rows_job *job = user;
    const pt_tones *tones = job->neighbours->tones;
    size_t width = job->band->format.width, pixel_bytes = pt_format_pixel_bytes(&tones->format);
    uint64_t *totals = pt_buffer_host(job->neighbours->totals);
    pt_span span;
    int32_t bins[PT_SPAN + REACH];
    for (size_t index = first; index < end; index++) {
        uint64_t y = job->top + index * job->neighbours->stride;
        const uint8_t *row = pt_band_row(job->band, y);
        const uint8_t *mask = job->mask ? pt_band_row(job->mask, y) : NULL;
        for (size_t x = 0; x < width; x += PT_SPAN - REACH) {
            size_t loaded = pt_min(width - x, PT_SPAN);
            pt_span_load(&span, tones, row + x * pixel_bytes, mask ? mask + x : NULL, loaded);
            pt_span_bins(tones, pt_span_levels(&span, tones, 0), loaded, bins);
            add_span(job->neighbours, bins, span.counts, loaded, pt_min(loaded, PT_SPAN - REACH),
                     totals + (size_t)worker * PT_NEIGHBOUR_TOTALS);
        }
    }
}

static size_t count_shares(pt_queue *queue) {
    const pt_device_info *device = pt_queue_device(queue);
    return device ? (size_t)device->compute_units * GROUPS_PER_UNIT
                  : pt_context_threads(pt_queue_context(queue));
}

void pt_neighbours_add(pt_neighbours *neighbours, const pt_band *band, const pt_band *mask) {
    const pt_tones *tones = neighbours->tones;
    pt_queue *queue = tones->queue;
    const pt_device_info *device = pt_queue_device(queue);
    size_t shares = count_shares(queue);
    if (!neighbours->totals) {
        neighbours->totals = pt_buffer_new(queue, shares * TOTALS_BYTES);
        pt_buffer_zero(queue, neighbours->totals, 0, shares * TOTALS_BYTES);
    }
    if (!pt_tones_accept(tones, band, mask))
        return;
    for (uint64_t top = pt_round_up(band->top, neighbours->stride); top < band->top + band->rows;) {
        pt_band rows = pt_launch_rows(band, top), mask_rows;
        uint64_t count = pt_divide_up(rows.rows, neighbours->stride);
        if (device)
            PT_LAUNCH(
                queue, pt_tones_kernel(tones, &pt_program_neighbours, "add_neighbours", mask, ""),
                ((pt_grid){
                    {pt_min(shares, pt_divide_up(count * rows.format.width, device->group_size))},
                    {device->group_size}}),
                PT_BAND(&rows), PT_BAND(pt_mask_slice(mask, &rows, &mask_rows)),
                PT_STRUCT(&tones->rule), PT_BUFFER(tones->edges),
                PT_VALUE(uint32_t, rows.format.width), PT_VALUE(uint32_t, count),
                PT_VALUE(uint32_t, pt_min(neighbours->stride, rows.rows)),
                PT_VALUE(int32_t, neighbours->dark_below),
                PT_VALUE(int32_t, neighbours->light_above), PT_BUFFER(neighbours->totals));
        else
            pt_parallel_ranges(pt_queue_context(queue), count, 16 * band->format.width, add_rows,
                               &(rows_job){neighbours, band, mask, top});
        top += count * neighbours->stride;
    }
}

void pt_neighbours_take(pt_neighbours *neighbours, uint64_t totals[PT_NEIGHBOUR_TOTALS]) {
    pt_queue *queue = neighbours->tones->queue;
    size_t bytes = pt_buffer_size(neighbours->totals);
    uint64_t *shares = bytes ? pt_alloc(bytes, 1, pt_queue_error(queue)) : NULL;
    memset(totals, 0, TOTALS_BYTES);
    if (shares && pt_buffer_read(queue, neighbours->totals, 0, shares, bytes))
        for (size_t i = 0; i < count_shares(queue) * PT_NEIGHBOUR_TOTALS; i++)
            totals[i % PT_NEIGHBOUR_TOTALS] += shares[i];
    pt_free(shares);
    pt_buffer_free(queue, &neighbours->totals);
}
