/* An encoder in front of another, which gives it a frame in fewer bits where no pixel changes by
 * that. It does so for a frame with PT_MEANING_PACKED, and for the compressions "small" and "g4".
 * Such a frame is held until it is known what its pixels allow. */
#ifndef PT_IO_PACKER_H
#define PT_IO_PACKER_H

#include "io/codec.h"

enum {
    PT_PACK_BILEVEL = 1 << 0,      /* 0 and 255 in 1 bit */
    PT_PACK_GRAYS = 1 << 1,        /* evenly spread greys in 2 or 4 bits */
    PT_PACK_VALUES = 1 << 2,       /* 0 and 1 in 1 bit */
    PT_PACK_PALETTE = 1 << 3,      /* of opaque colours */
    PT_PACK_TRANSPARENCY = 1 << 4, /* in a palette, or of one grey */
    /* Only "small" and "g4" use these, since the file then reads back in another format: */
    PT_PACK_FEWER_BYTES = 1 << 5, /* no alpha where it is opaque, and 8 bits for 16 */
    PT_PACK_OTHER_COLOR = 1 << 6, /* grey for RGB, and a palette for grey */
};

/* The PT_PACK_ ways in which this frame's file would still mean the same. */
typedef unsigned (*pt_packing_rule)(const pt_encoding *encoding, const pt_frame *frame,
                                    const pt_metadata *metadata);

/* Takes over `inner`, also on failure. */
pt_encoder *pt_packer_new(pt_encoder *inner, pt_packing_rule allow, pt_error **error);

#endif
