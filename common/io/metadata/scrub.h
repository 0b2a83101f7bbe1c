/* Dropping metadata from a picture whose gain map, depth map or video stays with it. */
#ifndef PT_IO_METADATA_SCRUB_H
#define PT_IO_METADATA_SCRUB_H

#include "io/metadata/drop.h"

/* As pt_metadata_drop, but what a viewer needs to find and use those parts stays: their properties
 * in XMP, and a few entries of Apple's maker note. Its XMP must be as the file has it. Leaves the
 * EXIF block, of up to `max_exif_bytes`, in `exif`. */
bool pt_metadata_scrub(pt_metadata *metadata, unsigned drops, size_t max_exif_bytes,
                       pt_error **error);

/* Says that a file cannot be scrubbed because of `what`, and what to do. Returns false. */
bool pt_fail_scrub(const char *what, pt_error **error);

#endif
