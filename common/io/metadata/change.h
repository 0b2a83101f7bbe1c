/* How a result differs from the page that it was made from, and the metadata that this touches. */
#ifndef PT_IO_CHANGE_H
#define PT_IO_CHANGE_H

#include "io/metadata/metadata.h"

typedef struct pt_change {
    pt_transform to_input;
    bool moved;   /* the grid of pixels is another */
    bool cropped; /* and no mere shrinking of the whole explains that */
    bool type, channels, pages, folded, values, color, nodata, private;
    bool pixels; /* any of them may differ */
} pt_change;

/* Rewrites the metadata for a result of that format and meaning. */
bool pt_metadata_correct(pt_metadata *metadata, const pt_change *change, const pt_format *format,
                         const pt_meaning *meaning, pt_error **error);

#define PT_EXIF_KEY(tag) PT_KEY(PT_EXIF_GROUP, tag)
#define PT_INTEROP_RULES_KEY PT_KEY(PT_INTEROP_GROUP, 1) /* "R98" for sRGB, "R03" for Adobe RGB */

/* `keys` ends with 0. */
void pt_fields_remove_keys(pt_fields *fields, const uint32_t *keys);
void pt_metadata_remove_texts(pt_metadata *metadata, const char *prefix);

/* Has the EXIF block rebuilt from the fields, which loses its thumbnail. */
void pt_metadata_outdate_exif(pt_metadata *metadata);

void pt_privacy_apply(pt_metadata *metadata, const pt_change *change);

/* Leaves the copyright, and what tells how and when the picture was taken but not where, by whom
 * or with which very camera. */
bool pt_privacy_keep_impersonal(pt_metadata *metadata, pt_error **error);

/* The copies in XMP and Photoshop's resources. The first comes before the orientation is reset. */
void pt_adobe_turned(pt_metadata *metadata);
void pt_adobe_resized(pt_metadata *metadata, const double scales[2], bool transposed);

#endif
