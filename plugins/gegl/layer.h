/* A rectangle of a GeglBuffer as the input or output of a run. */
#ifndef PT_GEGL_LAYER_H
#define PT_GEGL_LAYER_H

#include <gegl.h>
#include <pixtally/descriptor.h>
#include <pixtally/stream.h>

typedef struct pt_layer {
    GeglRectangle box;
    pt_format format;
    const Babl *babl;       /* the same format, with its transfer curve and colour space */
    GeglBuffer *buffer;     /* borrowed, during a run */
    GeglBuffer *visible;    /* if set, pixels are read as transparent where this is 0 */
    uint64_t revision;      /* as in pt_frame */
    _Atomic uint64_t *hash; /* if set, each pass over the pixels stores their hash */
    pt_context *context;    /* if set, its threads share the copying */
} pt_layer;

/* That format with the curve and space of `like`. Models other than grey and RGB, such as CMYK and
 * Lab, become sRGB. */
const Babl *pt_babl_like(const Babl *like, const pt_format *format);

/* Keeps the depth, curve, space and greyness of `source`, as far as the PT_TYPE_BITs allow. */
pt_layer pt_layer_describe(const GeglRectangle *box, const Babl *source, uint32_t types);

/* A layer of that format, with the origin, curve and space of `like`. */
bool pt_layer_derive(const pt_layer *like, const pt_format *format, pt_layer *layer,
                     pt_error **error);

/* Changes a pixel, of floats with alpha at that index, by the grey and alpha of another buffer. */
typedef void (*pt_pixel_rule)(float *pixel, int alpha, const float other[2]);

/* Applies the rule to each pixel of the layer. The offset leads to the other buffer's coordinates.
 */
void pt_layer_combine(const pt_layer *layer, GeglBuffer *other, int x, int y, pt_pixel_rule rule);

/* It points to `layer`. */
pt_input pt_layer_input(pt_layer *layer);

/* A smaller result lies at the top left of `area`, and a larger one is cut about its centre. */
typedef struct pt_layer_sink {
    pt_layer area;
    pt_layer result; /* set when the run begins */
} pt_layer_sink;

/* It points to `sink`. */
pt_output pt_layer_output(pt_layer_sink *sink);

#endif
