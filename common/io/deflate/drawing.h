/* Deflate for screenshots, plots, masks and palette images. Their bytes go into repeats of glyphs
 * and edges, so it pays to search the whole window for each, which for a photograph it does not. */
#ifndef PT_IO_DEFLATE_DRAWING_H
#define PT_IO_DEFLATE_DRAWING_H

#include "io/deflate/deflate.h"

/* Pixels before any prediction. */
typedef struct pt_deflate_rows {
    const uint8_t *pixels;
    size_t pitch;
    uint64_t count;
    size_t bytes, pixel_bytes;
} pt_deflate_rows;

/* Whether they have flat areas with sharp edges, or exact repeats. It reads little of a photograph.
 */
bool pt_looks_drawn(const pt_deflate_rows *rows);

size_t pt_deflate_drawing_memory_bytes(void);

/* As pt_deflate, whose memory is enough. */
size_t pt_deflate_drawing(uint8_t *to, const pt_deflate_input *input, void *memory);

#endif
