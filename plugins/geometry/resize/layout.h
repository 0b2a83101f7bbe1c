/* From the size that the user asks for to the part of the input that is kept, and its place. */
#ifndef PT_GEOMETRY_RESIZE_LAYOUT_H
#define PT_GEOMETRY_RESIZE_LAYOUT_H

#include "geometry/resize/taps.h"

/* So that the product of two sides fits 63 bits. */
#define PT_RESIZE_LONGEST_SIDE (1 << 30)

typedef enum pt_sizing_rule {
    PT_SIZING_FIT,
    PT_SIZING_COVER,
    PT_SIZING_PAD,
    PT_SIZING_EXACT,
    PT_SIZING_WIDTH,
    PT_SIZING_HEIGHT,
    PT_SIZING_SCALE,
    PT_SIZING_RULES,
} pt_sizing_rule;

typedef struct pt_sizing {
    pt_sizing_rule rule;
    uint64_t width, height; /* those of them that the rule has */
    double scale;
    bool enlarges; /* to fit or pad */
} pt_sizing;

typedef struct pt_layout {
    pt_resize_axis across, down; /* of the picture */
    uint64_t width, height;      /* of the canvas */
    uint64_t left, top;          /* of the picture on it */
} pt_layout;

/* Pure. */
pt_layout pt_layout_of(const pt_sizing *sizing, const pt_format *input);

#endif
