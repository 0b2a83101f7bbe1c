/* Counting on an OpenCL device. */
#include <stdio.h>

#include "base/sizes.h"
#include "primitives/histogram/histogram.h"

extern const pt_program pt_program_histogram;

/* A cached count has 24 bits, which every plane of a group's pixels must fit into. */
#define MAX_GROUP_PIXELS ((uint64_t)1 << 21)

/* Large groups share the cost of clearing and flushing their counters. */
static uint32_t items_of(const pt_device_info *device) {
    bool large = device->is_gpu && device->max_group_size >= 1024 && device->compute_units > 1;
    return large ? 512 : device->group_size;
}

pt_kernel *pt_histogram_kernel(const pt_tones *tones, const char *name, bool has_mask) {
    const pt_device_info *device = pt_queue_device(tones->queue);
    uint32_t slots = device->local_bytes > 32 * PT_KIB ? 8192 : 4096;
    uint32_t bins = tones->rule.planes * tones->rule.bins;
    uint32_t copies = device->is_gpu ? 32 : 1;
    while (copies * bins > slots)
        copies /= 2;
    while (copies && slots > 1024 && slots / 2 >= copies * bins)
        slots /= 2;
    char options[64];
    snprintf(options, sizeof options, "-DITEMS=%u -DSLOTS=%u -DCOPIES=%u", items_of(device), slots,
             copies);
    return pt_tones_kernel(tones, &pt_program_histogram, name, has_mask, options);
}

/* The rows of tiles from the band's first on that it adds to, also through their padding. */
static uint32_t tile_rows_reached(const pt_tile_layout *layout, uint32_t rows) {
    uint64_t padding = rows * layout->tile_height - layout->height;
    if (padding && layout->bottom + padding >= layout->height)
        return rows - layout->first_row;
    return (uint32_t)((layout->bottom - 1) / layout->tile_height) + 1 - layout->first_row;
}

void pt_histogram_add_on_device(pt_histogram *histogram, const pt_band *band, const pt_band *mask) {
    const pt_tones *tones = &histogram->tones;
    const pt_device_info *device = pt_queue_device(tones->queue);
    pt_kernel *kernel = pt_histogram_kernel(tones, "count_levels", mask);
    uint32_t items = items_of(device);
    uint64_t groups = (uint64_t)device->compute_units * 1024 / items;
    for (uint64_t top = band->top; top < band->top + band->rows;) {
        pt_band rows = pt_launch_rows(band, top), mask_rows;
        pt_tile_layout layout = pt_histogram_layout(histogram, &rows);
        uint32_t tile_rows = tile_rows_reached(&layout, histogram->tiling.rows);
        uint64_t depth = pt_min(layout.tile_height, rows.rows);
        uint64_t runs = pt_tones_runs(&rows.format, layout.tile_width) * depth;
        uint64_t parts = pt_clamp(groups / (layout.columns * tile_rows), 1,
                                  pt_divide_up(runs, 2 * (uint64_t)items));
        parts = pt_max(parts, pt_divide_up(layout.tile_width * depth, MAX_GROUP_PIXELS));
        PT_LAUNCH(tones->queue, kernel, ((pt_grid){{layout.columns * parts, tile_rows}, {items}}),
                  PT_BAND(&rows), PT_BAND(pt_mask_slice(mask, &rows, &mask_rows)),
                  PT_STRUCT(&tones->rule), PT_BUFFER(tones->edges), PT_STRUCT(&layout),
                  PT_VALUE(uint32_t, parts), PT_BUFFER(histogram->counts));
        top += rows.rows;
    }
}
