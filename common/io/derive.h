/* From a frame and the page that it was made from, to the meaning and metadata of its file. */
#ifndef PT_IO_DERIVE_H
#define PT_IO_DERIVE_H

#include "io/codec.h"

/* What the caller asks to leave out. */
enum {
    PT_DROP_PROFILE = 1 << 0,
    PT_DROP_DESCRIPTIONS = 1 << 1,
    PT_DROP_GPS = 1 << 2,
    PT_DROP_EXIF = 1 << 3,
    PT_DROP_XMP = 1 << 4,
    PT_DROP_IPTC = 1 << 5,
    PT_DROP_TEXT = 1 << 6,
    PT_DROP_PRIVATE = 1 << 7,
    /* With any of these, data that cannot be looked into goes too, since it may hold a copy. */
    PT_DROP_OPAQUE = PT_DROP_GPS | PT_DROP_EXIF | PT_DROP_PRIVATE,
    PT_DROP_PLACE = PT_DROP_DESCRIPTIONS | PT_DROP_GPS | PT_DROP_PRIVATE,
};

/* Reads words between commas; NULL has none. */
bool pt_drops_parse(const char *list, unsigned *result, pt_error **error);

/* `pages` is their number in the source's file. */
pt_change pt_change_of(const pt_frame *frame, const pt_page *source, uint64_t pages);

/* The frame's own meaning, or else what the change leaves of the source's. */
pt_meaning pt_meaning_of(const pt_frame *frame, const pt_page *source, const pt_change *change);

/* Turns the source's metadata into the result's, and takes from the meaning what is dropped. Its
 * profile is then the metadata's. */
bool pt_derive_metadata(pt_page *source, const pt_change *change, const pt_format *format,
                        unsigned drops, pt_meaning *meaning, pt_error **error);

#endif
