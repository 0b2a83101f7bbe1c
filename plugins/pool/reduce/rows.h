/* Rearranging the pixels of a row, whatever their type. */
#ifndef PT_POOL_ROWS_H
#define PT_POOL_ROWS_H

#include <stddef.h>
#include <stdint.h>

/* The next two may read and write this far past the ends of their rows. */
#define PT_ROW_SLACK 16

/* Keeps the first pixel of each run of `size`. */
void pt_pick_pixels(void *to, const void *from, size_t runs, size_t size, size_t pixel_bytes);

/* Turns each pixel into a run of `size`. */
void pt_repeat_pixels(void *to, const void *from, size_t runs, size_t size, size_t pixel_bytes);

/* Stores `count` unsigned integers of `bytes` each. */
void pt_fill_samples(void *to, uint64_t value, size_t bytes, size_t count);

/* Copies the samples whose byte in `marks` is 0. */
void pt_copy_where_zero(void *to, const void *from, const uint8_t *marks, size_t bytes,
                        size_t count);

#endif
