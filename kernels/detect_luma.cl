/* The 8-bit luma that detection works on. */
#include "shared/luma8.h"

#if SAMPLE_IS_FLOAT
#define byte_of pt_byte_of_f32
#elif SAMPLE_IS_SIGNED
#define byte_of pt_byte_of_i16
#elif SAMPLE_BYTES == 2
#define byte_of pt_byte_of_u16
#else
#define byte_of pt_byte_of_u8
#endif

static inline uchar luma_at(global const SAMPLE *row, uint x) {
    global const SAMPLE *pixel = row + (ulong)x * CHANNELS;
#if IS_RGB
    return (uchar)pt_luma(byte_of(pixel[0]), byte_of(pixel[1]), byte_of(pixel[2]));
#else
    return (uchar)byte_of(pixel[0]);
#endif
}

/* Four pixels a work-item. */
kernel void detect_luma(BAND(luma), BAND(input), uint width, uint rows) {
    uint x = 4 * (uint)get_global_id(0);
    if (x >= width)
        return;
    for (uint y = (uint)get_global_id(1); y < rows; y += (uint)get_global_size(1)) {
        global const SAMPLE *row = (global const SAMPLE *)ROW(input, y);
        *(global uchar4 *)(ROW(luma, y) + x) = (uchar4)(luma_at(row, x), luma_at(row, x + 1),
                                                        luma_at(row, x + 2), luma_at(row, x + 3));
    }
}
