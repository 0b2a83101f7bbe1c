/* From a frame and the page that it was made from, to the meaning and metadata of its file. */
#ifndef PT_IO_DERIVE_H
#define PT_IO_DERIVE_H

#include "io/codec.h"
#include "io/metadata/drop.h"

/* `pages` is their number in the source's file. */
pt_change pt_change_of(const pt_frame *frame, const pt_page *source, uint64_t pages);

/* The frame's own meaning, or else what the change leaves of the source's. */
pt_meaning pt_meaning_of(const pt_frame *frame, const pt_page *source, const pt_change *change);

/* Turns the source's metadata into the result's, and takes from the meaning what is dropped. Its
 * profile is then the metadata's. */
bool pt_derive_metadata(pt_page *source, const pt_change *change, const pt_format *format,
                        unsigned drops, pt_meaning *meaning, pt_error **error);

#endif
