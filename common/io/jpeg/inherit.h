/* What a JPEG takes over from the JPEG that it was made from. */
#ifndef PT_IO_JPEG_INHERIT_H
#define PT_IO_JPEG_INHERIT_H

#include "io/jpeg/jpeg.h"
#include "io/jpeg/structure.h"

typedef enum pt_jpeg_reuse {
    PT_JPEG_ENCODE,       /* the pixels are coded anew */
    PT_JPEG_COPY_UPRIGHT, /* the source's coefficients are turned */
    PT_JPEG_COPY_CODED,   /* its coded data follows new metadata */
    PT_JPEG_COPY_FILE,    /* nothing has changed */
} pt_jpeg_reuse;

typedef struct pt_jpeg_inheritance {
    pt_jpeg_reuse reuse;
    uint32_t orientation; /* of the source */
    pt_bytes start;       /* of the new file, up to its tables; the caller clears it */
    bool limits_steps;
    pt_jpeg_steps steps;     /* then the new file's quantization is nowhere coarser than this */
    pt_jpeg_trailer trailer; /* the source's bytes that follow the new picture, if any */
} pt_jpeg_inheritance;

/* Refuses to replace a source whose video or further pictures would be lost. */
bool pt_jpeg_inherit(pt_jpeg_inheritance *inheritance, const pt_encoding *encoding,
                     const pt_frame *frame, pt_metadata *metadata, pt_error **error);

#endif
