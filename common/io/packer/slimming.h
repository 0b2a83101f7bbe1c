/* The choice of the fewest bits that hold a frame's pixels, and turning its rows into them. */
#ifndef PT_IO_SLIMMING_H
#define PT_IO_SLIMMING_H

#include "io/packer/colors.h"
#include "io/packer/packer.h"

/* Starts zeroed. */
typedef struct pt_slimming {
    unsigned ways; /* PT_PACK_ */
    pt_color_census census;
    /* Once it is chosen: */
    pt_format format;
    pt_packing packing;                /* none if its bits are 0 */
    uint8_t codes[PT_PALETTE_ENTRIES]; /* of the census's colours */
} pt_slimming;

void pt_slimming_start(pt_slimming *slimming, const pt_format *format, unsigned ways);

/* Whether the rows that the census has seen leave anything to be gained. */
bool pt_slimming_is_open(const pt_slimming *slimming);

/* Keeps the palette and bits of `source` where they still serve. It may be NULL. */
void pt_slimming_choose(pt_slimming *slimming, const pt_page *source, bool smallest);

/* `to` has room for a row of the chosen format, unpacked. */
void pt_slimming_apply(const pt_slimming *slimming, uint8_t *to, const uint8_t *row);

#endif
