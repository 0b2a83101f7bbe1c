/* The chunks around a WebP's coded picture. */
#ifndef PT_IO_WEBP_CHUNKS_H
#define PT_IO_WEBP_CHUNKS_H

#include <pixtally/files.h>

#include "io/span.h"

/* Each part is empty if the file lacks it. */
typedef struct pt_webp_parts {
    pt_span chunks; /* all of them */
    pt_span coded;  /* the whole chunks of the picture, or of an animation's first frame */
    pt_span profile, exif, xmp;
    uint32_t width, height; /* of the canvas; 0 in the simple form, which has none */
    uint32_t left, top;     /* of that frame */
    bool animated, alpha;
} pt_webp_parts;

bool pt_webp_split(pt_span file, pt_webp_parts *parts, pt_error **error);

/* Appends the chunks that the format does not define, except any that holds a preview. */
bool pt_webp_copy_unknown(pt_bytes *to, pt_span chunks, pt_error **error);

/* Writes a whole file. Here `chunks` are only the unknown ones. */
bool pt_webp_join(pt_file *file, const pt_webp_parts *parts, pt_error **error);

#endif
