/* Picking channels, with one work-item for each pixel. The build defines BITS, the unsigned type of
 * a sample. */
#include "shared/select.h"

kernel void pick_channels(BAND(in), BAND(out), global const uint *picks, pt_gaps given_before,
                          pt_gaps given_after, uint width, ulong rows) {
    const pt_gaps before = given_before, after = given_after;
    ulong y = get_global_id(0) / width;
    uint x = get_global_id(0) - y * width;
    if (y < rows)
        pt_select(&before, &after, picks, (global const BITS *)ROW(in, y) + x * before.channels,
                  (global BITS *)ROW(out, y) + x * after.channels);
}
