/* A work-item takes one run of pixels: see plugins/scans/threshold/pixels.c. */
#include "parts/tone_pixels.cl"
#include "shared/threshold.h"

kernel void threshold_mark(BAND(in), BAND(out), pt_tone_rule rule, uint runs, ulong rows,
                           float threshold, uint marks_dark) {
    ulong y = get_global_id(0) / runs;
    uint index = get_global_id(0) - y * runs;
    if (y >= rows)
        return;
    pixel_run run;
    load_run(&run, ROW(in, y), index);
    EACH(k, RUN / 4) {
        uint marks = 0;
        EACH(i, 4) {
            pixel p = pixel_of(&run, 4 * k + i, &rule, ~0U);
            marks |= (uint)pt_object_mark(p.counts, (float)p.levels[0] > threshold, marks_dark)
                     << 8 * i;
        }
        ((global uint *)ROW(out, y))[index * (RUN / 4) + k] = marks;
    }
}

kernel void threshold_levels(BAND(in), BAND(out), pt_tone_rule rule, uint runs, ulong rows,
                             pt_level_scale scale) {
    ulong y = get_global_id(0) / runs;
    uint index = get_global_id(0) - y * runs;
    if (y >= rows)
        return;
    pixel_run run;
    load_run(&run, ROW(in, y), index);
    EACH(i, RUN) {
        pixel p = pixel_of(&run, i, &rule, ~0U);
        ((global uint *)ROW(out, y))[index * RUN + i] =
            pt_level_word(scale, (float)p.levels[0], p.counts);
    }
}
