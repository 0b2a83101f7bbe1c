/* The range of an image's finite levels. The buffer holds the complement of the least one's key and
 * the greatest one's key, so both start at 0 and only rise. */
#include <float.h>
#include <stdatomic.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/histogram/histogram.h"
#include "primitives/launch_rows.h"
#include "primitives/tones/span.h"

enum { GROUPS_PER_UNIT = 8 };

typedef struct range_job {
    const pt_tones *tones;
    const pt_band *band, *mask;
    _Atomic uint32_t ends[2];
} range_job;

PT_INLINE void extend_body(const pt_tone_rule *rule, const float *levels, const int32_t *counts,
                           size_t count, uint32_t *ends) {
    float first = rule->by_value ? -FLT_MAX : fmaxf(rule->first, -FLT_MAX);
    float last = rule->by_value ? FLT_MAX : fminf(rule->last, FLT_MAX);
    uint32_t least = ends[0], most = ends[1];
    for (size_t i = 0; i < count; i++) {
        uint32_t key = pt_float_key(pt_float_bits(levels[i]));
        uint32_t keep = -(uint32_t)(counts[i] & (levels[i] >= first) & (levels[i] <= last));
        least = (~key & keep) > least ? ~key & keep : least;
        most = (key & keep) > most ? key & keep : most;
    }
    ends[0] = least;
    ends[1] = most;
}
PT_VECTORIZE(extend,
             (const pt_tone_rule *rule, const float *levels, const int32_t *counts, size_t count,
              uint32_t *ends),
             (rule, levels, counts, count, ends))

static void search_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    range_job *job = user;
    size_t width = job->band->format.width, pixel_bytes = pt_format_pixel_bytes(&job->band->format);
    uint32_t ends[2] = {0};
    pt_span span;
    for (uint64_t y = job->band->top + first; y < job->band->top + end; y++) {
        const uint8_t *row = pt_band_row(job->band, y);
        const uint8_t *mask = job->mask ? pt_band_row(job->mask, y) : NULL;
        for (size_t x = 0; x < width; x += PT_SPAN) {
            size_t count = pt_min(width - x, PT_SPAN);
            if (y + 1 < job->band->top + end)
                pt_span_prefetch(row + job->band->pitch + x * pixel_bytes, count * pixel_bytes);
            pt_span_load(&span, job->tones, row + x * pixel_bytes, mask ? mask + x : NULL, count);
            for (uint32_t plane = 0; plane < job->tones->rule.planes; plane++)
                extend(&job->tones->rule, pt_span_levels(&span, job->tones, plane), span.counts,
                       count, ends);
        }
    }
    for (int i = 0; i < 2; i++) {
        uint32_t old = job->ends[i];
        while (old < ends[i] && !atomic_compare_exchange_weak(&job->ends[i], &old, ends[i]))
            continue;
    }
}

void pt_range_add(const pt_tones *tones, const pt_band *band, const pt_band *mask,
                  pt_buffer *range) {
    if (!pt_tones_accept(tones, band, mask))
        return;
    const pt_device_info *device = pt_queue_device(tones->queue);
    if (!device) {
        uint32_t *ends = pt_buffer_host(range);
        range_job job = {tones, band, mask, {ends[0], ends[1]}};
        pt_parallel_ranges(pt_queue_context(tones->queue), band->rows,
                           2 * pt_format_row_bytes(&band->format), search_rows, &job);
        ends[0] = job.ends[0];
        ends[1] = job.ends[1];
        return;
    }
    pt_kernel *kernel = pt_histogram_kernel(tones, "find_range", mask);
    for (uint64_t top = band->top; top < band->top + band->rows;) {
        pt_band rows = pt_launch_rows(band, top), mask_rows;
        uint64_t runs = pt_tones_runs(&rows.format, rows.format.width) * rows.rows;
        size_t groups = pt_min(pt_divide_up(runs, device->group_size),
                               (uint64_t)device->compute_units * GROUPS_PER_UNIT);
        PT_LAUNCH(tones->queue, kernel, ((pt_grid){{groups}, {device->group_size}}), PT_BAND(&rows),
                  PT_BAND(pt_mask_slice(mask, &rows, &mask_rows)), PT_STRUCT(&tones->rule),
                  PT_VALUE(uint32_t, rows.format.width), PT_VALUE(uint32_t, rows.rows),
                  PT_BUFFER(range));
        top += rows.rows;
    }
}

bool pt_range_read(pt_queue *queue, const pt_buffer *range, double *low, double *high) {
    uint32_t ends[2];
    if (!pt_buffer_read(queue, range, 0, ends, sizeof ends) || !ends[1])
        return false;
    *low = pt_bits_float(pt_key_bits(~ends[0]));
    *high = pt_bits_float(pt_key_bits(ends[1]));
    return true;
}
