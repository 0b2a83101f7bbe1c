/* See plugins/scans/trim/marks.c. */
#include "parts/cell_pixels.cl"
#include "shared/trim.h"

kernel void tally_marks(BAND(in), pt_tone_rule rule, uint width, ulong top, ulong bottom,
                        uint shift, pt_border_rule given_border, global pt_cell_marks *cells) {
    const pt_border_rule border = given_border;
    cell_part part;
    if (!find_cell_part(&part, width, top, bottom, shift))
        return;
    pt_cell_marks marks = cells[part.index];
    for (ulong y = part.top; y < part.bottom; y++)
        for (uint x = part.left; x < part.right; x++) {
            pixel p;
            load_pixel(&p, ROW(in, y - top), x, &rule);
            bool is_unlike = false;
            EACH(c, COLORS) {
                is_unlike |= pt_is_unlike_border(&border, c, (float)p.samples[c]);
            }
            if (p.counts && is_unlike)
                pt_cell_marks_add(&marks, 1, x - part.left, x - part.left, y & ((1U << shift) - 1));
        }
    cells[part.index] = marks;
}
