/* One run of a filter from one GeglBuffer into another, within GIMP's selection. */
#ifndef PT_GEGL_RENDER_H
#define PT_GEGL_RENDER_H

#include "gegl/gimp_graph.h"
#include "gegl/layer.h"
#include <pixtally/chain.h>

/* What a filter that remembers has last read. All zero at first. */
typedef struct pt_history {
    uint64_t revision;
    uint64_t hashes[2]; /* of the input and of the mask */
} pt_history;

typedef struct pt_render {
    pt_context *context;
    pt_chain *chain; /* of one filter */
    pt_layer input, output;
    pt_gimp_target target;
    bool overlay;      /* a plot is drawn over the picture */
    GeglBuffer *marks; /* what a filter that conceals is to black out too, or NULL */
    GPtrArray *notes;  /* receives a copy of each of the filter's notes */
    pt_history *history;
} pt_render;

/* The layer that takes a filter's result. It keeps the input's alpha, and is never larger. */
bool pt_render_plan(const pt_descriptor *descriptor, const pt_layer *input, const pt_format *result,
                    pt_layer *output, pt_error **error);

/* Stores the part of the output that it has filled. */
bool pt_render_run(const pt_render *render, GeglRectangle *area, pt_error **error);

/* Keeps its alpha. */
void pt_render_blacken(const pt_layer *layer);

/* A new buffer with that part of `input` in black, and its alpha. */
GeglBuffer *pt_render_blackout(GeglBuffer *input, const GeglRectangle *box);

#endif
