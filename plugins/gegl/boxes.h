/* Lists of rectangles, as GArrays of GeglRectangle. */
#ifndef PT_GEGL_BOXES_H
#define PT_GEGL_BOXES_H

#include "gegl/layer.h"

#define PT_BOX(boxes, i) (&g_array_index(boxes, GeglRectangle, i))

GArray *pt_boxes_new(void);

/* A new list with a box around each patch in which `output` differs from `input`. */
GArray *pt_boxes_changed(const pt_layer *input, GeglBuffer *output);

/* Whether one of them holds nearly all of `box`. */
bool pt_boxes_hold(const GArray *boxes, const GeglRectangle *box);

#endif
