/* Lists of boxes, and how raw windows become objects. */
#ifndef PT_DETECT_BOXES_H
#define PT_DETECT_BOXES_H

#include <pixtally/error.h>

typedef struct pt_box {
    int64_t x, y, width, height, neighbors;
} pt_box;

/* Starts as zeros. */
typedef struct pt_boxes {
    pt_box *at;
    size_t count;
} pt_boxes;

bool pt_boxes_append(pt_boxes *boxes, const pt_box *more, size_t count, pt_error **error);
void pt_boxes_free(pt_boxes *boxes);

/* Replaces windows of one model by the means of their groups of more than `min_neighbors`, less
 * those that lie inside a stronger one. */
bool pt_boxes_group(pt_boxes *boxes, uint32_t min_neighbors, pt_error **error);

/* Clips the boxes to the image, and sorts them by y, x and size. */
void pt_boxes_finish(pt_boxes *boxes, int64_t width, int64_t height);

#endif
