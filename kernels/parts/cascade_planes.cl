/* Reading the samples of a cascade's planes from the input band. */
#include "shared/cascade.h"
#include "shared/luma.h"

#define FOUR_OF_NOW(type) type##4
#define FOUR_OF(type) FOUR_OF_NOW(type)
#define SAMPLE4 FOUR_OF(SAMPLE)

static inline SAMPLE plane_sample(global const SAMPLE *row, cascade_slice slice, int x,
                                  uint source) {
    global const SAMPLE *pixel = row + (uint)clamp(x, 0, (int)slice.width - 1) * slice.channels;
    if (source != CASCADE_SOURCE_LUMA)
        return pixel[source];
#if SAMPLE_IS_FLOAT
    return pt_luma_float(pixel[0], pixel[1], pixel[2]);
#else
    return (SAMPLE)pt_luma(pixel[0], pixel[1], pixel[2]);
#endif
}

/* Of the lanes from column `x` on, in the slice's row `y`, keeps those whose pixels are present. */
static inline uint present_lanes(BAND(input), cascade_slice slice, uint x, uint y, uint lanes) {
    if (!pt_presence_matters(slice.presence))
        return lanes;
    global const SAMPLE *row = (global const SAMPLE *)ROW(input, slice.input_top + y);
    for (uint lane = 0; lane < CASCADE_LANES; lane++)
        if ((lanes >> lane & 1) &&
            !pt_present_at(slice.presence, row + (x + lane * CASCADE_LANE_STEP) * slice.channels,
                           slice.channels))
            lanes &= ~(1U << lane);
    return lanes;
}

/* From column x, a multiple of 4, of the slice's row y. Both may be outside the image. */
static inline SAMPLE4 plane_samples(BAND(input), cascade_slice slice, int x, int y, uint plane) {
    int input_y = clamp((int)slice.input_top + y, 0, (int)slice.input_rows - 1);
    global const SAMPLE *row = (global const SAMPLE *)ROW(input, input_y);
    if (slice.channels == 1 && x >= 0 && x + 4 <= (int)slice.width)
        return *(global const SAMPLE4 *)(row + x);
    uint source = (plane < 4 ? slice.sources[0] : slice.sources[1]) >> plane % 4 * 8 & 255;
    return (SAMPLE4)(plane_sample(row, slice, x, source), plane_sample(row, slice, x + 1, source),
                     plane_sample(row, slice, x + 2, source),
                     plane_sample(row, slice, x + 3, source));
}
