/* The encoding in which an operation filters its input. */
#ifndef PT_GEGL_ENCODING_H
#define PT_GEGL_ENCODING_H

#include <gegl-plugin.h>

/* What arrives at the pad; never NULL. */
const Babl *pt_encoding_at(GeglOperation *operation, const char *pad);

/* Most operations hand on linear floats, but our results depend on depth and curve. So this is the
 * encoding that the picture had before them: as if each had been merged into it. */
const Babl *pt_encoding_stored(GeglOperation *operation);

#endif
