/* How closely a format that can be lossy or lossless keeps a picture. */
#ifndef PT_IO_FIDELITY_H
#define PT_IO_FIDELITY_H

#include "io/codec.h"

/* Whether the caller named neither a quality nor a compression other than "auto". */
bool pt_is_fidelity_open(const pt_encoding *encoding);

bool pt_is_lossless_asked_for(const pt_encoding *encoding);

/* Whether the samples are codes, such as those of a mask, that any loss would falsify. */
bool pt_holds_classes(const pt_encoding *encoding, const pt_frame *frame);

bool pt_choose_lossless(const pt_encoding *encoding, const pt_frame *frame);

/* Where the choice is open, such a picture is lossless too. It is a mask or a drawing, which a
 * lossy coder would spoil and make no smaller. A pixel has at most 8 bytes. */
bool pt_has_few_colors(const void *pixels, size_t count, size_t pixel_bytes);

/* A file that replaces its own source is the only copy left, so it gets `in_place`. */
int pt_choose_quality(const pt_encoding *encoding, int usual, int in_place);

/* Whether the source's coded picture can stand for the frame. */
bool pt_may_copy_coded(const pt_encoding *encoding, const pt_codec *codec);

#endif
