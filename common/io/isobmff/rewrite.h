/* An AVIF or HEIC file with one coded picture of another. Thumbnails and further pictures stay
 * behind, and the items are renumbered. `to` starts empty. */
#ifndef PT_IO_ISOBMFF_REWRITE_H
#define PT_IO_ISOBMFF_REWRITE_H

#include "io/isobmff/items.h"
#include "io/metadata/metadata.h"

/* For a decoder: the picture with all its properties, and no metadata. */
bool pt_items_extract(pt_bytes *to, const pt_items *source, pt_error **error);

/* With new metadata. The picture loses its colour space if that names none. */
bool pt_items_rewrite(pt_bytes *to, const pt_items *source, const pt_metadata *metadata,
                      pt_error **error);

#endif
