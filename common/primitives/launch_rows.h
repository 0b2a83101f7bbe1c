/* Cutting a band into launches. */
#ifndef PT_PRIMITIVES_LAUNCH_ROWS_H
#define PT_PRIMITIVES_LAUNCH_ROWS_H

#include <pixtally/queue.h>

#include "base/sizes.h"

/* The most rows from `top` on that one launch may take, so that 32-bit indices are enough. */
static inline pt_band pt_launch_rows(const pt_band *band, uint64_t top) {
    uint64_t samples = pt_round_up(band->format.width, PT_ROW_ALIGN) * band->format.channels;
    uint64_t most = pt_max(PT_GIB / samples, 1);
    return pt_band_slice(band, top, pt_min(most, band->top + band->rows - top));
}

#endif
