/* Luma, with the same weights at every depth. */
#ifndef PT_SHARED_LUMA_H
#define PT_SHARED_LUMA_H

#include "shared/portable.h"

#define PT_LUMA_RED 9798
#define PT_LUMA_GREEN 19235
#define PT_LUMA_BLUE 3735
#define PT_LUMA_SHIFT 15

/* For samples of up to 16 bits, signed or not: the weights total 2^15, so the sum fits. */
PT_SHARED int32_t pt_luma(int32_t red, int32_t green, int32_t blue) {
    return (PT_LUMA_RED * red + PT_LUMA_GREEN * green + PT_LUMA_BLUE * blue +
            (1 << (PT_LUMA_SHIFT - 1))) >>
           PT_LUMA_SHIFT;
}

PT_SHARED float pt_luma_float(float red, float green, float blue) {
    const float unit = 0x1p-15F;
    return (PT_LUMA_RED * unit * red + PT_LUMA_GREEN * unit * green) + PT_LUMA_BLUE * unit * blue;
}

#endif
