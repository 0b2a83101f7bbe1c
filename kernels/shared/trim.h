/* Tallying, in square cells, the pixels that are unlike an image's border. */
#ifndef PT_SHARED_TRIM_H
#define PT_SHARED_TRIM_H

#include "shared/portable.h"

/* A pixel is unlike the border if it is present and has a colour outside these bounds. */
typedef struct pt_border_rule {
    float least[4], greatest[4];
} pt_border_rule;

PT_SHARED bool pt_is_unlike_border(const pt_border_rule *rule, uint32_t color, float sample) {
    return (sample < rule->least[color]) | (sample > rule->greatest[color]);
}

/* The outermost of those pixels are given from the cell's corner. All zeros is an empty cell. */
typedef struct pt_cell_marks {
    uint32_t count;
    uint16_t left, top, right, bottom;
} pt_cell_marks;

/* Adds some pixels of a row, of which the first is at `left` and the last at `right`. Rows come
 * from top to bottom. */
PT_SHARED void pt_cell_marks_add(pt_cell_marks *marks, uint32_t count, uint16_t left,
                                 uint16_t right, uint16_t y) {
    marks->top = marks->count ? marks->top : y;
    marks->left = marks->count && marks->left < left ? marks->left : left;
    marks->right = marks->right > right ? marks->right : right;
    marks->bottom = y;
    marks->count += count;
}

#endif
