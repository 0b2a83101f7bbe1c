/* Putting zeros in the gaps. The build defines BITS, the unsigned type of a sample. */
#include "shared/gaps.h"

/* One work-item for each of the `samples` in a row of the result, which has `kept` channels. An
 * absent band has a pitch of 0. */
kernel void zero_gaps(BAND(in), BAND(mask), BAND(zeroed), BAND(missing), pt_gaps given, uint kept,
                      uint samples, ulong rows) {
    const pt_gaps gaps = given;
    ulong y = get_global_id(0) / samples;
    uint i = get_global_id(0) - y * samples, x = i / kept, channel = i - x * kept;
    if (y >= rows)
        return;
    global const BITS *pixel = (global const BITS *)ROW(in, y) + x * gaps.channels;
    bool counts = pt_weight_at(&gaps, pixel, channel) && (!mask_pitch || ROW(mask, y)[x]);
    ((global BITS *)ROW(zeroed, y))[i] = counts ? pixel[channel] : 0;
    if (missing_pitch)
        ROW(missing, y)[i] = !counts;
}
