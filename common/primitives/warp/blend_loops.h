/* Interpolating one tile on the CPU. floats.c and doubles.c each compile this. The input that the
 * tile reaches is expanded first, with the fill around it, so the loops know no type and no edge.
 */
#ifndef PT_PRIMITIVES_WARP_BLEND_LOOPS_H
#define PT_PRIMITIVES_WARP_BLEND_LOOPS_H

#include "base/simd.h"
#include "primitives/warp/block.h"
#include "primitives/warp/mix.h"

typedef pt_real quad __attribute__((vector_size(4 * sizeof(pt_real)), aligned(4), may_alias));
#define QUAD(address) (*(quad *)(address))

/* The expanded input, and the taps for one row of the tile. */
typedef struct patch {
    const pt_real *planes;
    size_t step, pitch; /* in numbers, from pixel to pixel and from row to row */
    int64_t left, top;
    int32_t corners[PT_WARP_TILE]; /* where each pixel's first tap is */
    pt_real across[4][PT_WARP_TILE], down[4][PT_WARP_TILE];
} patch;

static int64_t clamp_between(int64_t value, int64_t low, int64_t high) {
    return value < low ? low : value > high ? high : value;
}

static void repeat_pixel(pt_real *to, const pt_real *pixel, size_t step, int64_t count) {
    for (size_t i = 0; i < step * count; i++)
        to[i] = i < step ? pixel[i] : to[i - step];
}

static void expand_patch(const pt_warp_tile *tile, const pt_mixing *mixing, pt_real *to,
                         pt_warp_span columns, pt_warp_span rows, const pt_real *fill) {
    size_t step = pt_mix_planes(mixing);
    int64_t first = clamp_between(0, columns.first, columns.end);
    int64_t end = clamp_between((int64_t)tile->block.input_width, first, columns.end);
    for (int64_t y = rows.first; y < rows.end; y++, to += (columns.end - columns.first) * step) {
        int64_t stop = (uint64_t)y < tile->block.input_height ? end : first;
        repeat_pixel(to, fill, step, first - columns.first);
        if (stop > first)
            pt_mix_expand_reals(mixing, to + (first - columns.first) * step,
                                tile->input + y * tile->input_pitch +
                                    first * tile->block.pixel_bytes,
                                stop - first);
        repeat_pixel(to + (stop - columns.first) * step, fill, step, columns.end - stop);
    }
}

PT_INLINE void find_taps(patch *restrict near, const pt_warp_block *block, int64_t row,
                         bool is_cubic) {
    /* Counted from the patch's corner, places are positive and their whole parts are small. */
    uint64_t x = pt_warp_place(block->x, 0, row) - (near->left + 1) * 2 * PT_WARP_HALF;
    uint64_t y = pt_warp_place(block->y, 0, row) - (near->top + 1) * 2 * PT_WARP_HALF;
    const uint64_t x_step = block->x.per_column, y_step = block->y.per_column;
    const int32_t step = near->step, pitch = near->pitch, width = block->width;
    for (int32_t column = 0; column < width; column++, x += x_step, y += y_step) {
        near->corners[column] =
            (int32_t)(x >> PT_WARP_BITS) * step + (int32_t)(y >> PT_WARP_BITS) * pitch;
        for (int tap = 0; tap < 4; tap++) {
            near->across[tap][column] = pt_warp_weight(is_cubic, tap, pt_warp_fraction(x));
            near->down[tap][column] = pt_warp_weight(is_cubic, tap, pt_warp_fraction(y));
        }
    }
}

#define WEIGHTS_OF(table, x)                                                                       \
    { (table)[0][x], (table)[1][x], (table)[2][x], (table)[3][x] }
#define BLEND_DOWN(weights, at, pitch)                                                             \
    PT_WARP_BLEND(weights, QUAD(at), QUAD((at) + (pitch)), QUAD((at) + 2 * (pitch)),               \
                  QUAD((at) + 3 * (pitch)))

/* With one plane, a vector holds a pixel's four columns. */
PT_INLINE void blend_one_plane(const patch *restrict near, pt_real *restrict sums, size_t width) {
    pt_real columns[PT_WARP_TILE][4];
    const pt_real *planes = near->planes;
    const size_t pitch = near->pitch;
    for (size_t x = 0; x < width; x++) {
        const pt_real down[] = WEIGHTS_OF(near->down, x);
        QUAD(columns[x]) = BLEND_DOWN(down, planes + near->corners[x], pitch);
    }
    for (size_t x = 0; x < width; x++) {
        const pt_real across[] = WEIGHTS_OF(near->across, x), *column = columns[x];
        sums[x] = PT_WARP_BLEND(across, column[0], column[1], column[2], column[3]);
    }
}

/* A vector holds four planes. Any that it has too many are overwritten by the next pixel. */
PT_INLINE void blend_planes(const patch *restrict near, pt_real *restrict sums, size_t width) {
    const size_t step = near->step, pitch = near->pitch;
    for (size_t x = 0; x < width; x++) {
        const pt_real across[] = WEIGHTS_OF(near->across, x), down[] = WEIGHTS_OF(near->down, x);
        for (size_t plane = 0; plane < step; plane += 4) {
            const pt_real *at = near->planes + near->corners[x] + plane;
            QUAD(sums + x * step + plane) = PT_WARP_BLEND(
                across, BLEND_DOWN(down, at, pitch), BLEND_DOWN(down, at + step, pitch),
                BLEND_DOWN(down, at + 2 * step, pitch), BLEND_DOWN(down, at + 3 * step, pitch));
        }
    }
}

PT_INLINE void blend_row_body(patch *near, const pt_warp_block *block, int64_t row, pt_real *sums) {
    if (block->is_cubic)
        find_taps(near, block, row, true);
    else
        find_taps(near, block, row, false);
    if (near->step == 1)
        blend_one_plane(near, sums, block->width);
    else
        blend_planes(near, sums, block->width);
}
PT_VECTORIZE(blend_row, (patch * near, const pt_warp_block *block, int64_t row, pt_real *sums),
             (near, block, row, sums))

static void pick_nearest(const patch *near, const pt_warp_block *block, int64_t row, pt_real *to) {
    for (int64_t column = 0; column < (int64_t)block->width; column++, to += near->step) {
        int64_t x = pt_warp_nearest(pt_warp_place(block->x, column, row)) - near->left;
        int64_t y = pt_warp_nearest(pt_warp_place(block->y, column, row)) - near->top;
        const pt_real *from = near->planes + y * near->pitch + x * near->step;
        for (size_t plane = 0; plane < near->step; plane += 2)
            memcpy(to + plane, from + plane, 2 * sizeof *to);
    }
}

void PT_FOR_REALS(pt_warp_blend)(const pt_warp_tile *tile, const pt_mixing *mixing,
                                 pt_real *scratch) {
    const pt_warp_block *block = &tile->block;
    pt_warp_span columns = pt_warp_reach(block->x, block->width, block->height);
    pt_warp_span rows = pt_warp_reach(block->y, block->width, block->height);
    patch near;
    near.step = pt_mix_planes(mixing);
    near.pitch = (columns.end - columns.first) * near.step;
    near.left = columns.first;
    near.top = rows.first;
    near.planes = scratch;
    pt_real *fill = scratch + (rows.end - rows.first) * near.pitch, *under = fill + near.step;
    pt_real *sums = under + block->width * near.step;
    pt_mix_expand_reals(mixing, fill, tile->fill, 1);
    expand_patch(tile, mixing, scratch, columns, rows, fill);
    for (int64_t row = 0; row < (int64_t)block->height; row++) {
        blend_row(&near, block, row, sums);
        if (mixing->weighing == PT_MIX_GAPS)
            pick_nearest(&near, block, row, under);
        char *output = tile->output + row * tile->output_pitch;
        pt_mix_settle_reals(mixing, output, sums, under, block->width);
    }
}

#endif
