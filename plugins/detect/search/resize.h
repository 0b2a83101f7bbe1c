/* Bilinear shrinking of 8-bit rows on the CPU, a tile's width at a time. */
#ifndef PT_DETECT_RESIZE_H
#define PT_DETECT_RESIZE_H

#include <stddef.h>
#include <stdint.h>

#define PT_MAX_RESIZED 768

typedef struct pt_resizer {
    uint32_t count;
    uint32_t shuffled; /* so many pixels come in fours from 16 source bytes each */
    uint32_t taps[PT_MAX_RESIZED];
    uint32_t shuffles[PT_MAX_RESIZED]; /* a pixel's two bytes among those 16, as two words */
    uint32_t weights[PT_MAX_RESIZED];  /* and their weights */
} pt_resizer;

/* Prepares `count` columns from `first` on, of a row that shrinks from `from` to `to` pixels. */
void pt_resizer_set(pt_resizer *resizer, uint32_t from, uint32_t to, uint32_t first,
                    uint32_t count);

/* Writes those columns of the row at `y_tap`. It may read 16 bytes past a row of the image, and
 * write 8 past the count. */
void pt_resize_row(const pt_resizer *resizer, const uint8_t *image, size_t pitch, uint32_t y_tap,
                   uint8_t *pixels);

#endif
