/* Finding an unstated white level: see common/primitives/white/white.c. */
#include "parts/carry.cl"
#include "shared/presence.h"
#include "shared/white.h"

/* `totals` is the host's white_totals, as words. */
kernel void white_add(global uint *totals, BAND(input), pt_presence rule, uint width, uint rows) {
    local uint largest_bits, samples, above_one;
    if (get_local_id(0) == 0)
        largest_bits = samples = above_one = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    pt_white_tally tally = {0, 0, 0};
    uint x = (uint)get_global_id(0), end = x < width ? rows : 0;
    for (uint y = (uint)get_global_id(1); y < end; y += (uint)get_global_size(1)) {
        global const SAMPLE *pixel = (global const SAMPLE *)ROW(input, y) + (ulong)x * CHANNELS;
        uint present = pt_present_at(rule, pixel, CHANNELS);
        for (uint channel = 0; channel < (IS_RGB ? 3 : 1); channel++)
            tally = pt_white_count(tally, pixel[channel], present);
    }
    atomic_max(&largest_bits, tally.largest_bits);
    atomic_add(&samples, tally.samples);
    atomic_add(&above_one, tally.above_one);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (get_local_id(0) == 0) {
        add_with_carry(&totals[0], &totals[1], samples);
        add_with_carry(&totals[2], &totals[3], above_one);
        atomic_max(&totals[4], largest_bits);
    }
}
