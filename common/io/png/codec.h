/* libpng reads the header, and the rows of the layouts that the fast path leaves to it. */
#ifndef PT_IO_PNG_CODEC_H
#define PT_IO_PNG_CODEC_H

#include "io/png/chunks.h"

typedef struct pt_png_layout {
    pt_format format; /* as delivered */
    unsigned bits;    /* of a stored sample */
    size_t stored_row_bytes;
    bool mapped; /* each stored value stands for its entry of `colors` */
    uint8_t colors[256][4];
} pt_png_layout;

/* For a file that is not interlaced, and is mapped if it has a tRNS chunk. */
pt_rows *pt_png_fast_rows(const pt_contents *contents, const pt_png_layout *layout,
                          pt_error **error);

pt_encoder *pt_png_create(pt_error **error);

#endif
