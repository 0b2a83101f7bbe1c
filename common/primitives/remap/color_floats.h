/* Scaling the colours of RGBA floats, an image editor's own format, without unpacking them. */
#ifndef PT_PRIMITIVES_REMAP_COLOR_FLOATS_H
#define PT_PRIMITIVES_REMAP_COLOR_FLOATS_H

#include "primitives/remap/remap.h"

/* Remaps up to PT_SPAN pixels. False, with nothing written, for any other format or rule, without
 * AVX2, and if some pixel is to be kept as it is. `mask` may be NULL. */
bool pt_floats_scale_colors(const pt_remap *remap, const pt_curve *curve, pt_span_place place,
                            const float *in, const uint8_t *mask, float *out);

#endif
