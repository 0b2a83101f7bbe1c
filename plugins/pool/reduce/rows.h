/* Rearranging the pixels of a row, whatever their type. */
#ifndef PT_POOL_ROWS_H
#define PT_POOL_ROWS_H

#include "pool/reduce/lanes.h"

/* The next two may read and write this far past the ends of their rows. */
#define PT_ROW_SLACK 16

/* Keeps the first pixel of each run of `size`. */
void pt_pick_pixels(void *to, const void *from, size_t runs, size_t size, size_t pixel_bytes);

/* Turns each pixel into a run of `size`. */
void pt_repeat_pixels(void *to, const void *from, size_t runs, size_t size, size_t pixel_bytes);

/* Stores `count` unsigned integers of `bytes` each. */
void pt_fill_samples(void *to, uint64_t value, size_t bytes, size_t count);

/* Counts the transparent pixels of a row with alpha. Unless `to` is NULL it also copies the row,
 * with blanks for those and a mark for the alpha of the others. */
size_t pt_blank_transparent(const pt_reducer *reducer, void *to, const void *row, size_t pixels,
                            size_t channels);

#endif
