/* invert and gray. The build defines BITS, the unsigned type of a sample. Memory is moved 16 bytes
 * at a time, and `units` is the number of work-items for each row. */
#include "shared/pointwise.h"

#define LANES (16 / sizeof(BITS))

typedef union vectors {
    uint4 words[4];
    BITS samples[4 * LANES];
} vectors;

/* A work-item makes 16 bytes. */
kernel void invert(BAND(in), BAND(out), pt_pointwise given, uint units, ulong rows) {
    const pt_pointwise rule = given;
    ulong y = get_global_id(0) / units;
    uint unit = get_global_id(0) - y * units, channels = rule.gaps.channels;
    if (y >= rows)
        return;
    vectors data;
    data.words[0] = ((global const uint4 *)ROW(in, y))[unit];
    uint channel = unit * LANES % channels;
    bool is_complement = (BITS)(rule.white - rule.black) == (BITS)-1 && !rule.is_float;
    if (rule.gaps.flags & PT_GAPS_NODATA) {
        global const BITS *row = (global const BITS *)ROW(in, y);
#pragma unroll
        for (uint i = 0; i < LANES; i++, channel = channel + 1 == channels ? 0 : channel + 1)
            data.samples[i] =
                pt_invert_among_gaps(&rule, row + (unit * LANES + i - channel), channel);
    } else if (is_complement && !(rule.gaps.flags & PT_GAPS_ALPHA)) {
        data.words[0] = ~data.words[0];
    } else {
#pragma unroll
        for (uint i = 0; i < LANES; i++, channel = channel + 1 == channels ? 0 : channel + 1)
            if (channel != pt_gaps_colors(&rule.gaps))
                data.samples[i] = pt_invert(&rule, data.samples[i]);
    }
    ((global uint4 *)ROW(out, y))[unit] = data.words[0];
}

/* A work-item makes LANES pixels. */
#define GRAY_KERNEL(name, from, to)                                                                \
    kernel void name(BAND(in), BAND(out), pt_pointwise given, uint units, ulong rows) {            \
        const pt_pointwise rule = given;                                                           \
        ulong y = get_global_id(0) / units;                                                        \
        uint unit = get_global_id(0) - y * units;                                                  \
        if (y >= rows)                                                                             \
            return;                                                                                \
        vectors colors, grays;                                                                     \
        _Pragma("unroll") for (uint i = 0; i < from; i++) colors.words[i] =                        \
            ((global const uint4 *)ROW(in, y))[unit * from + i];                                   \
        _Pragma("unroll") for (uint i = 0; i < LANES; i++) {                                       \
            const BITS *pixel = colors.samples + i * from;                                         \
            grays.samples[i * to + to - 1] = pixel[from - 1];                                      \
            grays.samples[i * to] = pt_gray(&rule, pixel[0], pixel[1], pixel[2]);                  \
        }                                                                                          \
        _Pragma("unroll") for (uint i = 0; i < to;                                                 \
                               i++)((global uint4 *)ROW(out, y))[unit * to + i] = grays.words[i];  \
    }

GRAY_KERNEL(gray, 3, 1)
GRAY_KERNEL(gray_with_alpha, 4, 2)
