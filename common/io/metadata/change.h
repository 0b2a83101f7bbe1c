/* How a result differs from the page that it was made from, and the metadata that this touches. */
#ifndef PT_IO_CHANGE_H
#define PT_IO_CHANGE_H

#include "io/metadata/metadata.h"

typedef struct pt_change {
    uint64_t shrink;
    bool resized; /* in a way that `shrink` does not explain */
    bool type, channels, pages, values, color, private;
    bool pixels; /* any of them may differ */
} pt_change;

#define PT_EXIF_KEY(tag) PT_KEY(PT_EXIF_GROUP, tag)

/* `keys` ends with 0. */
void pt_fields_remove_keys(pt_fields *fields, const uint32_t *keys);
void pt_metadata_remove_texts(pt_metadata *metadata, const char *prefix);

/* Has the EXIF block rebuilt from the fields, which loses its thumbnail. */
void pt_metadata_outdate_exif(pt_metadata *metadata);

void pt_privacy_apply(pt_metadata *metadata, const pt_change *change);

void pt_geo_correct(pt_fields *fields, const pt_change *change);
void pt_geo_remove(pt_fields *fields);

/* The copies in XMP and Photoshop's resources. The first comes before the orientation is reset. */
void pt_adobe_turned(pt_metadata *metadata);
void pt_adobe_resized(pt_metadata *metadata, uint64_t shrink);

/* Descriptions that ImageJ, OME and tifffile use to say how pages form a stack. */
void pt_stack_correct(pt_metadata *metadata, const pt_change *change);
void pt_stack_remove(pt_fields *fields);

/* Only a stack's first page has ImageJ's description, and with it the unit of length. */
bool pt_imagej_inherit(pt_fields *fields, const pt_fields *first_page, pt_error **error);

/* The pages that an ImageJ description claims, or 0. */
uint64_t pt_imagej_pages(const pt_fields *fields);

#endif
