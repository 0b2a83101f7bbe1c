/* Counting on an OpenCL device. */
#include <stdio.h>

#include "base/sizes.h"
#include "primitives/histogram/histogram.h"
#include "primitives/launch_rows.h"
#include "runtime/queue.h"

extern const pt_program pt_program_histogram;

/* A cached count has 24 bits, which every plane of a group's pixels must fit into. */
#define MAX_GROUP_PIXELS ((uint64_t)1 << 21)

enum {
    SPARE_SLOTS = 256,     /* of local memory, for the driver */
    ITEMS_PER_UNIT = 1024, /* twice as many with windows, whose loads mostly hit the cache */
};

/* The options of kernels/histogram.cl. */
typedef struct counting_shape {
    uint32_t items, slots, copies, windows;
} counting_shape;

static counting_shape shape_for(const pt_tones *tones) {
    const pt_device_info *device = pt_queue_device(tones->queue);
    uint32_t bins = tones->rule.planes * tones->rule.bins;
    /* Large groups share the cost of clearing and flushing their counters. */
    bool is_large = device->is_gpu && device->max_group_size >= 1024 && device->compute_units > 1;
    uint32_t room = (uint32_t)pt_min(device->local_bytes / sizeof(uint32_t) - SPARE_SLOTS, 65536);
    uint32_t large = pt_format_pixel_bytes(&tones->format) == 1 ? 1024 : 512;
    counting_shape shape = {is_large ? large : device->group_size, room < 8192 ? 4096 : 8192,
                            device->is_gpu ? 32 : 1, 1};
    while (shape.copies * bins > shape.slots)
        shape.copies /= 2;
    while (shape.copies && shape.slots > 1024 && shape.slots / 2 >= shape.copies * bins)
        shape.slots /= 2;
    /* Reading lone 16-bit samples a few times costs less than counting in global memory. */
    uint32_t windows = (uint32_t)pt_divide_up(bins, room);
    if (!shape.copies && tones->rule.by_value && tones->format.channels == 1 && windows <= 6)
        shape = (counting_shape){shape.items, (uint32_t)pt_divide_up(bins, windows), 1, windows};
    return shape;
}

pt_kernel *pt_histogram_kernel(const pt_tones *tones, const char *name, bool has_mask) {
    counting_shape shape = shape_for(tones);
    char options[80];
    snprintf(options, sizeof options, "-DITEMS=%u -DSLOTS=%u -DCOPIES=%u -DWINDOWS=%u", shape.items,
             shape.slots, shape.copies, shape.windows);
    return pt_tones_kernel(tones, &pt_program_histogram, name, has_mask, options);
}

/* The rows of tiles from the band's first on that it adds to, also through their padding. */
static uint32_t tile_rows_reached(const pt_tile_layout *layout, uint32_t rows) {
    uint64_t padding = rows * layout->tile_height - layout->height;
    if (padding && layout->bottom + padding >= layout->height)
        return rows - layout->first_row;
    return (uint32_t)((layout->bottom - 1) / layout->tile_height) + 1 - layout->first_row;
}

/* Counters for the next histogram of this size, which the first launch clears. */
static pt_buffer *new_spare(pt_histogram *histogram) {
    size_t bytes = pt_buffer_size(histogram->counts);
    bool is_wanted = !histogram->has_launched && bytes <= PT_MIB;
    histogram->has_launched = true;
    return is_wanted ? pt_buffer_new(histogram->tones.queue, bytes) : NULL;
}

void pt_histogram_add_on_device(pt_histogram *histogram, const pt_band *band, const pt_band *mask) {
    const pt_tones *tones = &histogram->tones;
    const pt_device_info *device = pt_queue_device(tones->queue);
    pt_kernel *kernel = pt_histogram_kernel(tones, "count_levels", mask);
    counting_shape shape = shape_for(tones);
    uint32_t items = shape.items;
    uint64_t groups = (uint64_t)device->compute_units * ITEMS_PER_UNIT / items;
    groups *= shape.windows > 1 ? 2 : 1;
    for (uint64_t top = band->top; top < band->top + band->rows;) {
        pt_band rows = pt_launch_rows(band, top), mask_rows;
        pt_tile_layout layout = pt_histogram_layout(histogram, &rows);
        uint32_t tile_rows = tile_rows_reached(&layout, histogram->tiling.rows);
        uint64_t depth = pt_min(layout.tile_height, rows.rows);
        uint64_t runs = pt_tones_runs(&rows.format, layout.tile_width) * depth;
        uint64_t parts = pt_clamp(groups / (shape.windows * layout.columns * tile_rows), 1,
                                  pt_divide_up(runs, 2 * (uint64_t)items));
        parts = pt_max(parts, pt_divide_up(layout.tile_width * depth, MAX_GROUP_PIXELS));
        pt_buffer *spare = new_spare(histogram);
        PT_LAUNCH(tones->queue, kernel,
                  ((pt_grid){{layout.columns * parts * shape.windows, tile_rows}, {items}}),
                  PT_BAND(&rows), PT_BAND(pt_mask_slice(mask, &rows, &mask_rows)),
                  PT_STRUCT(&tones->rule), PT_BUFFER(tones->edges), PT_STRUCT(&layout),
                  PT_VALUE(uint32_t, parts), PT_BUFFER(histogram->counts), PT_BUFFER(spare),
                  PT_VALUE(uint32_t, pt_buffer_size(spare) / sizeof(uint64_t)));
        pt_counters_buffer_supply(tones->queue, &spare);
        top += rows.rows;
    }
}
