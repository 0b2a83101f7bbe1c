/* invert and gray. The build defines BITS, the unsigned type of a sample, and LANES, how many of
 * them make 16 bytes. `units` is the number of work-items for each row. */
#include "shared/pointwise.h"

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define VECTOR JOIN(BITS, LANES)
#define LOAD(band, index, samples, at)                                                             \
    JOIN(vstore, LANES)(((global const VECTOR *)ROW(band, y))[index], at, samples)
#define STORE(band, index, samples, at)                                                            \
    ((global VECTOR *)ROW(band, y))[index] = JOIN(vload, LANES)(at, samples)

/* A work-item makes 16 bytes. */
kernel void invert(BAND(in), BAND(out), pt_pointwise given, uint units, ulong rows) {
    const pt_pointwise rule = given;
    ulong y = get_global_id(0) / units;
    uint unit = get_global_id(0) - y * units, channels = rule.gaps.channels;
    if (y >= rows)
        return;
    uint channel = unit * LANES % channels;
    bool is_complement = (BITS)(rule.white - rule.black) == (BITS)-1 && !rule.is_float;
    if (rule.gaps.flags & PT_GAPS_NODATA) {
        for (uint at = unit * LANES; at < (unit + 1) * LANES; at++)
            ((global BITS *)ROW(out, y))[at] = pt_invert_among_gaps(
                &rule, (global const BITS *)ROW(in, y) + (at - at % channels), at % channels);
    } else if (is_complement && !(rule.gaps.flags & PT_GAPS_ALPHA)) {
        ((global uint4 *)ROW(out, y))[unit] = ~((global const uint4 *)ROW(in, y))[unit];
    } else {
        BITS samples[LANES];
        LOAD(in, unit, samples, 0);
#pragma unroll
        for (uint i = 0; i < LANES; i++, channel = channel + 1 == channels ? 0 : channel + 1)
            samples[i] =
                channel == pt_gaps_colors(&rule.gaps) ? samples[i] : pt_invert(&rule, samples[i]);
        STORE(out, unit, samples, 0);
    }
}

/* A work-item makes LANES pixels. */
#define GRAY_KERNEL(name, from, to)                                                                \
    kernel void name(BAND(in), BAND(out), pt_pointwise given, uint units, ulong rows) {            \
        const pt_pointwise rule = given;                                                           \
        ulong y = get_global_id(0) / units;                                                        \
        uint unit = get_global_id(0) - y * units;                                                  \
        if (y >= rows)                                                                             \
            return;                                                                                \
        BITS colors[from * LANES], grays[to * LANES];                                              \
        _Pragma("unroll") for (uint i = 0; i < from; i++) LOAD(in, unit *from + i, colors, i);     \
        _Pragma("unroll") for (uint i = 0; i < LANES; i++) {                                       \
            const BITS *pixel = colors + i * from;                                                 \
            grays[i * to + to - 1] = pixel[from - 1];                                              \
            grays[i * to] = pt_gray(&rule, pixel[0], pixel[1], pixel[2]);                          \
        }                                                                                          \
        _Pragma("unroll") for (uint i = 0; i < to; i++) STORE(out, unit *to + i, grays, i);        \
    }

GRAY_KERNEL(gray, 3, 1)
GRAY_KERNEL(gray_with_alpha, 4, 2)
