/* Which pixels of any image count as set when it serves as a mask. */
#ifndef PT_SHARED_MASK_H
#define PT_SHARED_MASK_H

#include "shared/portable.h"

typedef struct pt_mask_layout {
    uint32_t sample_bytes, colors, has_alpha;
    uint32_t top_bits; /* those of a sample's last byte that are not a float's sign */
} pt_mask_layout;

PT_SHARED bool pt_mask_any_set(const pt_mask_layout *layout, PT_GLOBAL const uint8_t *samples,
                               uint32_t count) {
    uint32_t bits = 0;
    for (uint32_t i = 0; i < count; i++, samples += layout->sample_bytes) {
        for (uint32_t byte = 0; byte + 1 < layout->sample_bytes; byte++)
            bits |= samples[byte];
        bits |= samples[layout->sample_bytes - 1] & layout->top_bits;
    }
    return bits != 0;
}

PT_SHARED bool pt_mask_is_set(const pt_mask_layout *layout, PT_GLOBAL const uint8_t *row,
                              uint32_t x) {
    uint32_t color_bytes = layout->colors * layout->sample_bytes;
    row += x * (color_bytes + layout->has_alpha * layout->sample_bytes);
    return pt_mask_any_set(layout, row, layout->colors) &&
           (!layout->has_alpha || pt_mask_any_set(layout, row + color_bytes, 1));
}

#endif
