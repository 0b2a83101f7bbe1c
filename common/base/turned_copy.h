/* Copying host pixels that are mirrored, or turned by quarters. */
#ifndef PT_BASE_TURNED_COPY_H
#define PT_BASE_TURNED_COPY_H

#include <stddef.h>
#include <stdint.h>

/* Pixel x of the result's row y comes from `from + x * across + y * down`. */
typedef struct pt_turned_copy {
    uint8_t *to;
    const uint8_t *from;
    ptrdiff_t to_pitch, across, down;
    size_t width, pixel_bytes;
} pt_turned_copy;

/* A pt_range_task for the rows of a pt_turned_copy. It touches no byte outside the pixels. */
void pt_copy_turned_rows(void *copy, size_t first, size_t end, unsigned worker);

#endif
