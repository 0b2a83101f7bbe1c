/* The 8-bit luma that detection works on. */
#include "shared/luma8.h"
#include "shared/presence.h"

static inline uchar luma_at(global const SAMPLE *row, uint x, float scale, pt_presence rule) {
    global const SAMPLE *pixel = row + (ulong)x * CHANNELS;
    if (pt_presence_matters(rule) && !pt_present_at(rule, pixel, CHANNELS))
        return 0;
#if IS_RGB
    return (uchar)pt_luma(pt_scaled_byte(pixel[0], scale), pt_scaled_byte(pixel[1], scale),
                          pt_scaled_byte(pixel[2], scale));
#else
    return (uchar)pt_scaled_byte(pixel[0], scale);
#endif
}

/* Four pixels a work-item. */
kernel void detect_luma(BAND(luma), BAND(input), uint width, uint rows, float scale,
                        pt_presence rule) {
    uint x = 4 * (uint)get_global_id(0);
    if (x >= width)
        return;
    for (uint y = (uint)get_global_id(1); y < rows; y += (uint)get_global_size(1)) {
        global const SAMPLE *row = (global const SAMPLE *)ROW(input, y);
        *(global uchar4 *)(ROW(luma, y) + x) =
            (uchar4)(luma_at(row, x, scale, rule), luma_at(row, x + 1, scale, rule),
                     luma_at(row, x + 2, scale, rule), luma_at(row, x + 3, scale, rule));
    }
}
