/* Making one block of a warp from a rectangle of its input, on either back end. */
#ifndef PT_PRIMITIVES_WARP_BLOCK_H
#define PT_PRIMITIVES_WARP_BLOCK_H

#include <pixtally/queue.h>

#include "shared/warp.h"

typedef struct pt_warp_work {
    pt_warp_block block;
    const pt_mixing *mixing; /* NULL copies the nearest pixel */
    const pt_band *input, *output;
    const pt_buffer *fill; /* one pixel */
} pt_warp_work;

void pt_warp_make_block(pt_queue *queue, const pt_warp_work *work);

/* The pixels from `first` up to `end` along one axis, which may lie outside the image. */
typedef struct pt_warp_span {
    int64_t first, end;
} pt_warp_span;

/* What the taps of a block of this size reach. Pure. */
pt_warp_span pt_warp_reach(pt_warp_axis axis, uint64_t width, uint64_t height);

/* On the CPU a block is made in tiles of up to this side. */
#define PT_WARP_TILE 64

/* A tile, with its axes starting at its own corner. */
typedef struct pt_warp_tile {
    pt_warp_block block;
    const char *input, *fill;
    char *output;
    size_t input_pitch, output_pitch;
} pt_warp_tile;

/* `scratch` has room for the planes of all that the tile reaches, and of three more of its rows. */
void pt_warp_blend_floats(const pt_warp_tile *tile, const pt_mixing *mixing, float *scratch);
void pt_warp_blend_doubles(const pt_warp_tile *tile, const pt_mixing *mixing, double *scratch);

#endif
