#include <string.h>

#include "io/png/filters.h"

/* As pt_paeth, in arithmetic that fits a byte, so that a vector holds twice as many. The corner
 * moves to its higher or lower neighbour if that is at least twice as far from it as the other. */
PT_INLINE uint8_t paeth_of_bytes(uint8_t left, uint8_t up, uint8_t corner) {
    uint8_t low = left < up ? left : up, high = left < up ? up : left;
    uint8_t fall = corner - (low < corner ? low : corner);
    uint8_t rise = (high > corner ? high : corner) - corner;
    uint8_t half_fall = fall >> 1, half_rise = rise >> 1;
    return fall <= half_rise ? high : rise <= half_fall ? low : corner;
}

PT_INLINE void subtract(uint8_t *restrict to, const uint8_t *row, const uint8_t *above,
                        size_t bytes, size_t step, pt_png_filter filter) {
    for (size_t i = step; i < bytes; i++)
        to[i] = row[i] - (filter == PT_PNG_PAETH
                              ? paeth_of_bytes(row[i - step], above[i], above[i - step])
                              : pt_png_predict(filter, row[i - step], above[i], above[i - step]));
}

PT_INLINE void filter_rest_body(uint8_t *to, const uint8_t *row, const uint8_t *above, size_t bytes,
                                size_t step, pt_png_filter filter) {
    if (filter == PT_PNG_SUB)
        subtract(to, row, above, bytes, step, PT_PNG_SUB);
    else if (filter == PT_PNG_UP)
        subtract(to, row, above, bytes, step, PT_PNG_UP);
    else if (filter == PT_PNG_AVERAGE)
        subtract(to, row, above, bytes, step, PT_PNG_AVERAGE);
    else if (filter == PT_PNG_PAETH)
        subtract(to, row, above, bytes, step, PT_PNG_PAETH);
    else
        memcpy(to, row, bytes);
}

PT_VECTORIZE(filter_rest,
             (uint8_t * to, const uint8_t *row, const uint8_t *above, size_t bytes, size_t step,
              pt_png_filter filter),
             (to, row, above, bytes, step, filter))

void pt_png_filter_row(uint8_t *to, const uint8_t *row, const uint8_t *above, size_t bytes,
                       size_t step, pt_png_filter filter) {
    for (size_t i = 0; i < step; i++)
        to[i] = row[i] - pt_png_predict(filter, 0, above[i], 0);
    filter_rest(to, row, above, bytes, step, filter);
}
