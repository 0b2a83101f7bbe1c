/* Samples as the 8 bits that cascades are trained on. */
#ifndef PT_SHARED_LUMA8_H
#define PT_SHARED_LUMA8_H

#include "shared/luma.h"

/* `scale` is 255 over the level of white. NaN and anything below black are black. */
PT_SHARED int32_t pt_scaled_byte(float sample, float scale) {
    float level = sample * scale;
    return (int32_t)pt_rintf(level > 0 ? level < 255 ? level : 255 : 0);
}

#endif
