/* Dropping metadata from an AVIF or HEIC file, with all its pictures and maps left as they are. */
#ifndef PT_IO_ISOBMFF_SCRUB_H
#define PT_IO_ISOBMFF_SCRUB_H

#include "io/codec.h"

/* As in pt_codec. */
bool pt_items_need_scrub(const pt_contents *contents, const pt_page *page);
bool pt_items_scrub(pt_span file, unsigned drops, pt_bytes *to, pt_error **error);

#endif
