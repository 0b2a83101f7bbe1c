/* One work-item for each pixel of the canvas. */
#include "shared/canvas.h"

kernel void lay_on_canvas(BAND(picture), BAND(canvas), global const uchar *fill,
                          pt_canvas_layout given, ulong rows) {
    const pt_canvas_layout layout = given;
    ulong row = get_global_id(0) / layout.canvas_width;
    uint x = get_global_id(0) - row * layout.canvas_width;
    uint bytes = layout.channels * layout.sample_bytes;
    if (row >= rows)
        return;
    global uchar *to = ROW(canvas, row) + x * bytes;
    if (pt_canvas_is_covered(&layout, x, row))
        pt_canvas_widen(&layout, to,
                        ROW(picture, row - layout.first_row) +
                            (x - layout.left) * layout.picture_channels * layout.sample_bytes);
    else
        for (uint i = 0; i < bytes; i++)
            to[i] = fill[i];
}
