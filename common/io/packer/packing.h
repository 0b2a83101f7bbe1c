/* Pixels as codes of 8 bits or fewer, which stand for greys or for the colours of a palette. */
#ifndef PT_IO_PACKING_H
#define PT_IO_PACKING_H

#include <pixtally/format.h>

#include "base/sizes.h"

#define PT_PALETTE_ENTRIES 256

/* Entries past the count are zeros. */
typedef struct pt_palette {
    uint32_t count;
    uint8_t colors[PT_PALETTE_ENTRIES][4]; /* RGBA */
} pt_palette;

/* Rows start on whole bytes, with the first pixel in the highest bits. */
typedef struct pt_packing {
    unsigned bits;       /* 1, 2, 4 or 8 */
    pt_palette palette;  /* if it is empty, the codes are greys from black to white, or values */
    bool has_alpha;      /* the palette must read back with alpha, even if it is all opaque */
    bool has_clear_code; /* one grey is transparent */
    uint8_t clear_code;
} pt_packing;

/* The rows as bytes. Without a packing, the format as it is. */
static inline pt_format pt_packed_format(const pt_format *format, const pt_packing *packing) {
    return packing ? pt_format_make(pt_divide_up(format->width * packing->bits, 8), format->height,
                                    1, PT_U8)
                   : *format;
}

#endif
