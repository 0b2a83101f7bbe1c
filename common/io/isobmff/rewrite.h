/* An AVIF or HEIC file with the coded pictures of another, whose items are renumbered. `to` starts
 * empty. Unless they are selected, thumbnails and further pictures stay behind. */
#ifndef PT_IO_ISOBMFF_REWRITE_H
#define PT_IO_ISOBMFF_REWRITE_H

#include "io/isobmff/items.h"
#include "io/metadata/metadata.h"

/* For a decoder: the picture with all its properties, and no metadata. */
bool pt_items_extract(pt_bytes *to, const pt_items *source, pt_error **error);

/* With new metadata. The picture loses its colour space if that names none. */
bool pt_items_rewrite(pt_bytes *to, const pt_items *source, const pt_metadata *metadata,
                      pt_error **error);

typedef struct pt_item_fate {
    bool stays;
    pt_bytes data; /* in place of its own, unless this is empty */
} pt_item_fate;

/* With a fate for each item, in their order. Descriptions are the properties that hold text. */
bool pt_items_select(pt_bytes *to, const pt_items *source, const pt_item_fate *fates,
                     bool keeps_descriptions, pt_error **error);

#endif
