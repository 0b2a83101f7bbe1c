/* The entries of an equalizing table. */
#ifndef PT_SHARED_EQUALIZE_H
#define PT_SHARED_EQUALIZE_H

#include "shared/quotient.h"
#include "shared/tones.h"
#include "shared/wide_integers.h"

/* `above` counts the pixels up to this bin, and `spread` all of them; both leave out the lowest
 * level present. A table of floats keeps a level where its entry is NaN. */

PT_SHARED uint8_t pt_equalize_8(uint32_t bin, uint64_t above, uint64_t spread) {
    if (!spread)
        return (uint8_t)bin;
    float scale = pt_float_quotient(255, (uint64_t)(float)spread);
    return (uint8_t)pt_tone_round((float)above * scale);
}

/* From 0 for the type's lowest value, up to `span`. */
PT_SHARED uint16_t pt_equalize_16(uint32_t bin, uint64_t above, uint64_t spread, uint32_t span) {
    return (uint16_t)(spread ? pt_rounded_quotient(above * span, spread) : bin);
}

PT_SHARED float pt_equalize_float(uint64_t above, uint64_t spread) {
    return spread ? pt_float_quotient(above, spread) : pt_bits_float(PT_NAN_BITS);
}

PT_SHARED void pt_equalize_store(PT_GLOBAL void *table, uint32_t sample_bytes, int32_t lowest,
                                 uint32_t span, uint32_t first, uint32_t bin, uint64_t above,
                                 uint64_t spread) {
    if (sample_bytes == 1)
        ((PT_GLOBAL uint8_t *)table)[first + bin] = pt_equalize_8(bin, above, spread);
    else if (sample_bytes == 2)
        ((PT_GLOBAL uint16_t *)table)[first + bin] =
            (uint16_t)(pt_equalize_16(bin, above, spread, span) + lowest);
    else
        ((PT_GLOBAL float *)table)[first + bin] = pt_equalize_float(above, spread);
}

#endif
