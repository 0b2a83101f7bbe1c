/* Turning and mirroring, with one work-item for each pixel of a block. The build defines PT_WIDE.
 */
#include "shared/warp.h"

#define PIXEL_AT(x, y) (pt_warp_is_inside(&block, x, y) ? ROW(in, y) + (x)*block.pixel_bytes : fill)

kernel void warp_copy(BAND(in), BAND(out), global const uchar *fill, pt_warp_block given) {
    const pt_warp_block block = given;
    long column = get_global_id(0), row = get_global_id(1);
    if (column >= block.width || row >= block.height)
        return;
    long x = pt_warp_nearest(pt_warp_place(block.x, column, row));
    long y = pt_warp_nearest(pt_warp_place(block.y, column, row));
    global const uchar *from = PIXEL_AT(x, y);
    global uchar *to = ROW(out, row) + (block.left + column) * block.pixel_bytes;
    if (block.pixel_bytes % 4 == 0)
        for (uint i = 0; i < block.pixel_bytes / 4; i++)
            ((global uint *)to)[i] = ((global const uint *)from)[i];
    else
        for (uint i = 0; i < block.pixel_bytes; i++)
            to[i] = from[i];
}

kernel void warp_blend(BAND(in), BAND(out), global const uchar *fill, pt_warp_block given,
                       pt_mixing given_mixing) {
    const pt_warp_block block = given;
    const pt_mixing mixing = given_mixing;
    long column = get_global_id(0), row = get_global_id(1);
    if (column >= block.width || row >= block.height)
        return;
    long x = pt_warp_place(block.x, column, row), y = pt_warp_place(block.y, column, row);
    long left = pt_warp_first_tap(x), top = pt_warp_first_tap(y);
    pt_real across[4], down[4];
    for (int tap = 0; tap < 4; tap++) {
        across[tap] = pt_warp_weight(block.is_cubic, tap, pt_warp_fraction(x));
        down[tap] = pt_warp_weight(block.is_cubic, tap, pt_warp_fraction(y));
    }
    global const uchar *nearest = PIXEL_AT(pt_warp_nearest(x), pt_warp_nearest(y));
    global uchar *to = ROW(out, row) + (block.left + column) * block.pixel_bytes;
    for (uint channel = 0; channel < mixing.gaps.channels; channel++) {
        pt_real sums[2] = {0, 1}, under[2] = {0, 1};
        for (int part = 0; part < (mixing.weighing == PT_MIX_PLAIN ? 1 : 2); part++) {
            uint plane = part ? pt_mix_weight_plane(&mixing, channel) : channel;
            pt_real columns[4], taps[4];
            for (int i = 0; i < 4; i++) {
                for (int j = 0; j < 4; j++)
                    taps[j] = pt_mix_expand(&mixing, PIXEL_AT(left + i, top + j), plane);
                columns[i] = PT_WARP_BLEND(down, taps[0], taps[1], taps[2], taps[3]);
            }
            sums[part] = PT_WARP_BLEND(across, columns[0], columns[1], columns[2], columns[3]);
            if (mixing.weighing == PT_MIX_GAPS)
                under[part] = pt_mix_expand(&mixing, nearest, plane);
        }
        pt_mix_sums all = {sums[0], sums[1]}, central = {under[0], under[1]};
        pt_mix_settle(&mixing, to, channel, all, central);
    }
}
