/* Writing TIFF: each strip or tile is compressed by itself, and we lay out the file. */
#ifndef PT_IO_TIFF_WRITE_H
#define PT_IO_TIFF_WRITE_H

#include "io/codec.h"

pt_encoder *pt_tiff_create(pt_error **error);

#endif
