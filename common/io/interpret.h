/* From what a page's metadata says to what its samples mean. */
#ifndef PT_IO_INTERPRET_H
#define PT_IO_INTERPRET_H

#include "io/codec.h"

/* Adds the no-data value, the place or pixel size, and the stack's axes. */
void pt_page_interpret(pt_page *page, const pt_stack *stack, const pt_codec *codec);

/* Follows the pixels, to which an EXIF orientation was applied. The format is the new one. */
void pt_page_turned(pt_page *page, uint32_t orientation);

#endif
