/* Finding overflow in a summed-area table whose integers have wrapped. */
#ifndef PT_SHARED_SUMMED_AREA_H
#define PT_SHARED_SUMMED_AREA_H

#include "shared/wide_integers.h"

/* The first entry that overflowed has three neighbours that did not, so this is false for it. A
 * sum on the way may wrap without harm. */
PT_SHARED bool pt_entry_fits(uint64_t entry, uint64_t left, uint64_t above, uint64_t diagonal,
                             bool is_signed) {
    uint64_t sample = entry - left - above + diagonal;
    uint64_t low = pt_low_half(sample) + pt_low_half(left) + pt_low_half(above) +
                   ((uint64_t)1 << 32) - pt_low_half(diagonal);
    uint64_t high = pt_high_half(sample, is_signed) + pt_high_half(left, is_signed) +
                    pt_high_half(above, is_signed) - 1 - pt_high_half(diagonal, is_signed);
    return pt_halves_fit(high, low, is_signed);
}

#endif
