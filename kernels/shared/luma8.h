/* Samples as the 8 bits that cascades are trained on. Anything below black is black. */
#ifndef PT_SHARED_LUMA8_H
#define PT_SHARED_LUMA8_H

#include "shared/luma.h"

PT_SHARED int32_t pt_byte_of_u8(uint8_t sample) {
    return sample;
}

PT_SHARED int32_t pt_byte_of_u16(uint16_t sample) {
    return (int32_t)((sample + 128U) / 257);
}

PT_SHARED int32_t pt_byte_of_i16(int16_t sample) {
    return sample < 0 ? 0 : (int32_t)(((uint32_t)sample * 255 + 16383) / 32767);
}

PT_SHARED int32_t pt_byte_of_f32(float sample) {
    return (int32_t)pt_rintf((sample > 0 ? sample < 1 ? sample : 1 : 0) * 255);
}

#endif
