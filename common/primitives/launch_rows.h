/* Cutting work into launches and work-groups. */
#ifndef PT_PRIMITIVES_LAUNCH_ROWS_H
#define PT_PRIMITIVES_LAUNCH_ROWS_H

#include <pixtally/kernel.h>

#include "base/sizes.h"

/* The most rows from `top` on that one launch may take, so that 32-bit indices are enough. */
static inline pt_band pt_launch_rows(const pt_band *band, uint64_t top) {
    uint64_t samples = pt_round_up(band->format.width, PT_ROW_ALIGN) * band->format.channels;
    uint64_t most = pt_max(PT_GIB / samples, 1);
    return pt_band_slice(band, top, pt_min(most, band->top + band->rows - top));
}

/* At least `items` work-items in a line, in groups of the size that suits the queue's device. */
static inline pt_grid pt_grid_for(const pt_queue *queue, uint64_t items) {
    size_t group = pt_queue_device(queue)->group_size;
    return (pt_grid){{pt_divide_up(items, group)}, {group}};
}

#endif
