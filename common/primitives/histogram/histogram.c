#include "primitives/histogram/histogram.h"

#include <pixtally/host.h>

#include "base/float_mode.h"
#include "base/sizes.h"
#include "runtime/queue.h"

/* Takes over the edges. */
static pt_histogram *histogram_of(pt_tones tones, pt_tiling tiling) {
    pt_queue *queue = tones.queue;
    pt_histogram *histogram = pt_queue_failed(queue)
                                  ? NULL
                                  : pt_alloc_zeroed(1, sizeof *histogram, pt_queue_error(queue));
    if (!histogram) {
        pt_buffer_free(queue, &tones.edges);
        return NULL;
    }
    size_t bytes = pt_times((uint64_t)tiling.columns * tiling.rows,
                            sizeof(uint64_t) * tones.rule.planes * tones.rule.bins);
    histogram->tones = tones;
    histogram->tiling = tiling;
    histogram->counts = pt_counters_buffer_new(queue, bytes);
    if (pt_queue_failed(queue))
        pt_histogram_free(&histogram);
    return histogram;
}

pt_histogram *pt_histogram_new_tiled(pt_queue *queue, const pt_format *format,
                                     const pt_histogram_options *options, pt_tiling tiling) {
    pt_tones tones = pt_tones_make(queue, format, options);
    pt_tones_sharpen(&tones, options);
    return histogram_of(tones, tiling);
}

pt_histogram *pt_histogram_new_by_key(pt_queue *queue, const pt_format *format,
                                      const pt_histogram_options *options, const uint32_t *starts) {
    pt_histogram_options cells = *options;
    cells.bins = PT_CELLS;
    cells.clamp = true;
    pt_tones tones = pt_tones_make(queue, format, &cells);
    pt_tones_use_cells(&tones, starts);
    return histogram_of(tones, (pt_tiling){.columns = 1, .rows = 1});
}

pt_histogram *pt_histogram_new(pt_queue *queue, const pt_format *format,
                               const pt_histogram_options *options) {
    PT_DEFAULT_FLOAT_MODE;
    static const pt_histogram_options defaults = {.size = sizeof defaults};
    return pt_histogram_new_tiled(queue, format, options ? options : &defaults,
                                  (pt_tiling){.columns = 1, .rows = 1});
}

void pt_histogram_free(pt_histogram **handle) {
    pt_histogram *histogram = *handle;
    if (!histogram)
        return;
    pt_counters_free(&histogram->counters);
    pt_buffer_free(histogram->tones.queue, &histogram->counts);
    pt_buffer_free(histogram->tones.queue, &histogram->tones.edges);
    pt_free(histogram);
    *handle = NULL;
}

pt_tile_layout pt_histogram_layout(const pt_histogram *histogram, const pt_band *band) {
    const pt_tiling *tiling = &histogram->tiling;
    const pt_format *format = &band->format;
    pt_tile_layout layout = {
        .height = format->height,
        .tile_height = tiling->tile_height ? tiling->tile_height : format->height,
        .top = band->top,
        .bottom = band->top + band->rows,
        .width = (uint32_t)format->width,
        .tile_width = (uint32_t)(tiling->tile_width ? tiling->tile_width : format->width),
        .columns = tiling->columns,
    };
    layout.first_row = (uint32_t)(band->top / layout.tile_height);
    return layout;
}

void pt_histogram_add(pt_histogram *histogram, const pt_band *band, const pt_band *mask) {
    PT_DEFAULT_FLOAT_MODE;
    if (!histogram || !pt_tones_accept(&histogram->tones, band, mask))
        return;
    if (pt_queue_device(histogram->tones.queue)) {
        pt_histogram_add_on_device(histogram, band, mask);
        return;
    }
    if (!histogram->counters)
        histogram->counters = pt_counters_new(histogram);
    if (!pt_queue_failed(histogram->tones.queue))
        pt_counters_add(histogram->counters, band, mask);
}

void pt_histogram_shrink(pt_histogram *histogram) {
    if (pt_histogram_counts(histogram))
        pt_counters_free(&histogram->counters);
}

uint32_t pt_histogram_planes(const pt_histogram *histogram) {
    return histogram ? histogram->tones.rule.planes : 0;
}

uint32_t pt_histogram_bins(const pt_histogram *histogram) {
    return histogram ? histogram->tones.rule.bins : 0;
}

pt_buffer *pt_histogram_counts(pt_histogram *histogram) {
    if (histogram && histogram->counters)
        pt_counters_flush(histogram->counters);
    return histogram ? histogram->counts : NULL;
}

uint64_t *pt_histogram_read(pt_histogram *histogram) {
    if (!histogram)
        return NULL;
    pt_queue *queue = histogram->tones.queue;
    size_t entries = (size_t)pt_histogram_planes(histogram) * pt_histogram_bins(histogram);
    uint64_t *counts = pt_alloc(entries, sizeof *counts, pt_queue_error(queue));
    if (pt_buffer_read(queue, pt_histogram_counts(histogram), 0, counts, entries * sizeof *counts))
        return counts;
    pt_free(counts);
    return NULL;
}
