/* Dropping metadata from a JPEG that our encoder could not write again: one of CMYK, or with a gain
 * map, other pictures or a video after its first picture. */
#ifndef PT_IO_JPEG_SCRUB_H
#define PT_IO_JPEG_SCRUB_H

#include "io/codec.h"

/* As in pt_codec. */
bool pt_jpeg_needs_scrub(const pt_contents *contents, const pt_page *page);
bool pt_jpeg_scrub(pt_span file, unsigned drops, pt_bytes *to, pt_error **error);

#endif
