/* PNG's five ways to predict a byte from its neighbours. They treat each byte of a pixel alike, so
 * 16-bit samples may be in either byte order. `step` is the bytes in a pixel, from 1 to 8. */
#ifndef PT_IO_PNG_FILTERS_H
#define PT_IO_PNG_FILTERS_H

#include "base/simd.h"

typedef enum pt_png_filter {
    PT_PNG_NONE,
    PT_PNG_SUB,
    PT_PNG_UP,
    PT_PNG_AVERAGE,
    PT_PNG_PAETH,
    PT_PNG_FILTERS
} pt_png_filter;

/* Rows do not overlap, and nothing outside them is touched. */
void pt_png_filter_row(uint8_t *to, const uint8_t *row, const uint8_t *above, size_t bytes,
                       size_t step, pt_png_filter filter);

enum { PT_PNG_ROWS_AT_ONCE = 4 };

/* From one to PT_PNG_ROWS_AT_ONCE rows with the same filter. Their pixels before the byte `first`
 * are done already; if there are any, at least 8 bytes follow. */
typedef struct pt_png_rows {
    uint8_t *to;
    const uint8_t *from, *above;
    size_t to_pitch, from_pitch, count, first, bytes, step;
} pt_png_rows;

void pt_png_unfilter(const pt_png_rows *rows, pt_png_filter filter);

/* The standard's choice among the three neighbours, without its absolute values: the corner wins
 * only while three times its value lies strictly between two bounds. */
PT_INLINE uint8_t pt_paeth(int16_t left, int16_t up, int16_t corner) {
    int16_t low = left < up ? left : up, high = left < up ? up : left;
    int16_t pivot = 3 * corner - up - left;
    int16_t choice = high > pivot ? corner : low;
    return pivot > low ? choice : high;
}

PT_INLINE uint8_t pt_png_predict(pt_png_filter filter, uint8_t left, uint8_t up, uint8_t corner) {
    return filter == PT_PNG_SUB       ? left
           : filter == PT_PNG_UP      ? up
           : filter == PT_PNG_AVERAGE ? (uint8_t)((left & up) + ((left ^ up) >> 1))
           : filter == PT_PNG_PAETH   ? pt_paeth(left, up, corner)
                                      : 0;
}

#endif
