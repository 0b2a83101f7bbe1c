/* The one thing that libavif does not tell about an AV1 picture. */
#ifndef PT_IO_ISOBMFF_AV1_H
#define PT_IO_ISOBMFF_AV1_H

#include "io/span.h"

/* The first frame's base quantizer, which is 0 if it is lossless. -1 unless the data has the short
 * headers of a still picture. */
int pt_av1_base_quantizer(pt_span data);

#endif
