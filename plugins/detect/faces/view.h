/* Turned and scaled views of a grey picture. They are drawn on the host in whole numbers, so every
 * back end searches the same pixels. */
#ifndef PT_DETECT_FACES_VIEW_H
#define PT_DETECT_FACES_VIEW_H

#include <pixtally/context.h>

/* 8-bit pixels in host memory. */
typedef struct pt_gray {
    uint8_t *pixels;
    size_t pitch;
    uint32_t width, height;
} pt_gray;

/* How a face lies in the picture. */
typedef struct pt_pose {
    int degrees; /* clockwise, a multiple of 10 */
    bool mirrored;
} pt_pose;

/* (0, 0) is the outer corner of the first pixel. */
typedef struct pt_point {
    double x, y;
} pt_point;

/* A rectangle of the picture, in which a face of some pose stands upright. */
typedef struct pt_view {
    pt_pose pose;
    pt_point centre;
    double shrink; /* pixels of the picture to one of the view */
    uint32_t width, height;
} pt_view;

/* From a table, as the C library's sines may differ between processors. */
double pt_pose_sine(pt_pose pose);
double pt_pose_cosine(pt_pose pose);

/* Where a point of the view lies in the picture. */
pt_point pt_view_locate(const pt_view *view, pt_point point);

/* Draws rows `top` to `end` of the view into `pixels`, which holds all its rows, packed. A pixel is
 * the mean of `samples` x `samples` bilinear samples. Whatever lies outside the picture is grey. */
void pt_view_draw(const pt_view *view, const pt_gray *picture, uint32_t samples, size_t top,
                  size_t end, uint8_t *pixels);

/* Spreads the levels over the whole range. Black does not count, as missing pixels are black. */
void pt_gray_stretch(pt_context *context, const pt_gray *picture);

#endif
