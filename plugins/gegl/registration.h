/* Finding where parts of a picture have gone, from its pixels before and after one edit. */
#ifndef PT_GEGL_REGISTRATION_H
#define PT_GEGL_REGISTRATION_H

#include "gegl/boxes.h"

typedef struct pt_gray_image {
    int width, height;
    uint16_t *levels;
} pt_gray_image;

/* From the buffer's origin on. The caller frees `levels` with g_free. */
pt_gray_image pt_gray_image_read(GeglBuffer *buffer);

bool pt_gray_images_equal(const pt_gray_image *a, const pt_gray_image *b);

/* Whether each box shows what it did, whatever has happened to its tones or around it. */
bool pt_boxes_stayed(const GArray *boxes, const pt_gray_image *before, const pt_gray_image *after);

/* Moves the boxes along with a crop, a larger canvas, a flip, a scaling or a rotation. False, with
 * the boxes as they were, unless the pixels bear one of those out. */
bool pt_boxes_follow(GArray *boxes, const pt_gray_image *before, const pt_gray_image *after);

#endif
