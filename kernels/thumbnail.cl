/* See common/primitives/thumbnail/thumbnail.c. */
#include "parts/cell_pixels.cl"

/* `sums` has a plane of `cells` counts, and then one for each colour. */
kernel void add_cells(BAND(in), pt_tone_rule rule, uint width, ulong top, ulong bottom, uint shift,
                      ulong cells, global float *sums) {
    cell_part part;
    if (!find_cell_part(&part, width, top, bottom, shift))
        return;
    float totals[1 + COLORS];
    EACH(k, 1 + COLORS) {
        totals[k] = sums[k * cells + part.index];
    }
    for (ulong y = part.top; y < part.bottom; y++) {
        float along[1 + COLORS] = {0};
        for (uint x = part.left; x < part.right; x++) {
            pixel p;
            load_pixel(&p, ROW(in, y - top), x, &rule);
            along[0] += p.counts ? 1.0F : 0.0F;
            EACH(c, COLORS) {
                along[1 + c] += p.counts ? (float)p.samples[c] : 0.0F;
            }
        }
        EACH(k, 1 + COLORS) {
            totals[k] += along[k];
        }
    }
    EACH(k, 1 + COLORS) {
        sums[k * cells + part.index] = totals[k];
    }
}
