/* Laying a picture on a canvas, which may have colour or alpha that the picture lacks. */
#ifndef PT_SHARED_CANVAS_H
#define PT_SHARED_CANVAS_H

#include "shared/portable.h"

typedef struct pt_canvas_layout {
    uint64_t opaque;          /* the bits of a new alpha */
    uint64_t first_row, rows; /* of the picture, within the canvas's band */
    uint32_t left, width;     /* of the picture */
    uint32_t sample_bytes;
    uint32_t picture_colors, picture_channels, colors, channels;
    uint32_t canvas_width;
} pt_canvas_layout;

PT_SHARED bool pt_canvas_is_covered(const pt_canvas_layout *layout, uint32_t x, uint64_t row) {
    return x - layout->left < layout->width && row - layout->first_row < layout->rows;
}

/* Samples are little-endian. */
PT_SHARED void pt_canvas_widen(const pt_canvas_layout *layout, PT_GLOBAL uint8_t *to,
                               PT_GLOBAL const uint8_t *from) {
    uint32_t bytes = layout->sample_bytes;
    for (uint32_t channel = 0; channel < layout->channels; channel++) {
        uint32_t source = channel == layout->colors     ? layout->picture_colors
                          : layout->picture_colors == 1 ? 0
                                                        : channel;
        for (uint32_t i = 0; i < bytes; i++)
            to[channel * bytes + i] = source < layout->picture_channels
                                          ? from[source * bytes + i]
                                          : (uint8_t)(layout->opaque >> 8 * i);
    }
}

#endif
