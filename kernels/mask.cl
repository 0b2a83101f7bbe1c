/* Reducing any image to one byte a pixel. */

#include "shared/mask.h"

kernel void reduce_mask(BAND(in), BAND(out), pt_mask_layout given_layout, uint width, uint rows) {
    const pt_mask_layout layout = given_layout;
    uint x = (uint)get_global_id(0) % width, y = (uint)get_global_id(0) / width;
    if (y < rows)
        ROW(out, y)[x] = pt_mask_is_set(&layout, ROW(in, y), x);
}
