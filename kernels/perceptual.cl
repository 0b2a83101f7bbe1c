/* One stage of shared/perceptual.h. Work-items run across a tile's pixels, and down the tiles. */

#include "shared/perceptual.h"

kernel void run_stage(global const pt_tile_pair *pairs, global pt_tile_planes *planes,
                      global uchar *seen, pt_perceptual_limits limits, int stage, int variant) {
    int i = get_global_id(0), tile = get_global_id(1);
    switch (stage) {
#define RUN(name, rows, columns)                                                                   \
    case PT_STAGE_##name:                                                                          \
        if (min(i, PT_TILE_PIXELS - 1 - i) >= rows * PT_TILE_SIDE + columns)                       \
            pt_stage_##name(pairs + tile, planes + tile, seen + tile * PT_TILE_PIXELS, &limits,    \
                            variant, i);                                                           \
        break;
        PT_STAGES(RUN)
    }
}
