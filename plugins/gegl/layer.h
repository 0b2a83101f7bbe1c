/* A rectangle of a GeglBuffer as the input or output of a run. */
#ifndef PT_GEGL_LAYER_H
#define PT_GEGL_LAYER_H

#include <gegl.h>
#include <pixtally/stream.h>

typedef struct pt_layer {
    GeglRectangle box;
    pt_format format;
    const Babl *babl;   /* the same format, with its transfer curve and colour space */
    GeglBuffer *buffer; /* borrowed, during a run */
} pt_layer;

/* Keeps the depth, curve, space and greyness of `source`, as far as the PT_TYPE_BITs allow. */
pt_layer pt_layer_describe(const GeglRectangle *box, const Babl *source, uint32_t types);

/* A layer of that format, with the origin, curve and space of `like`. */
bool pt_layer_derive(const pt_layer *like, const pt_format *format, pt_layer *layer,
                     pt_error **error);

/* These point to `layer`. */
pt_input pt_layer_input(pt_layer *layer);
pt_output pt_layer_output(pt_layer *layer);

#endif
