/* Leaving out kinds of metadata that the caller names, wherever a file may store them. */
#ifndef PT_IO_DROP_H
#define PT_IO_DROP_H

#include "io/metadata/stack.h"

enum {
    PT_DROP_PROFILE = 1 << 0,
    PT_DROP_DESCRIPTIONS = 1 << 1, /* all that stripping removes */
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

/* The caller sees to PT_DROP_DESCRIPTIONS, and to the profile itself: of PT_DROP_PROFILE this
 * removes the copies and other descriptions. */
bool pt_metadata_drop(pt_metadata *metadata, unsigned drops, pt_error **error);

/* Whether a stack's description may hold what is dropped, so that it must be written afresh. */
bool pt_drops_cover_stack(unsigned drops, const pt_stack *stack);

#endif
