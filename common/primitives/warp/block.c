#include "primitives/warp/block.h"

#include <pixtally/host.h>
#include <pixtally/kernel.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "base/turned_copy.h"
#include "primitives/warp/mix.h"

extern const pt_program pt_program_warp;

/* The planes that a tile reaches should stay in a core's own cache. */
#define TILE_BYTES (256 * PT_KIB)

/* A work-group is this wide, so that it reads a compact patch whatever the angle. */
enum { GROUP_COLUMNS = 16, MOST_GROUPS_DOWN = 65535 };

pt_warp_span pt_warp_reach(pt_warp_axis axis, uint64_t width, uint64_t height) {
    int64_t across = axis.per_column * (int64_t)(width - 1);
    int64_t down = axis.per_row * (int64_t)(height - 1);
    int64_t least = axis.origin + (across < 0 ? across : 0) + (down < 0 ? down : 0);
    int64_t most = axis.origin + (across > 0 ? across : 0) + (down > 0 ? down : 0);
    return (pt_warp_span){pt_warp_first_tap(least), pt_warp_first_tap(most) + 4};
}

static void launch(pt_queue *queue, const pt_warp_work *work) {
    const pt_mixing *mixing = work->mixing;
    pt_kernel *kernel = pt_kernel_get(queue, &pt_program_warp, mixing ? "warp_blend" : "warp_copy",
                                      NULL, "-DPT_WIDE=%d", mixing && mixing->is_wide);
    size_t group_rows = pt_queue_device(queue)->group_size / GROUP_COLUMNS;
    pt_warp_block block = work->block;
    for (uint64_t row = 0; row < work->block.height; row += block.height) {
        block.height = pt_min(work->block.height - row, group_rows * MOST_GROUPS_DOWN);
        block.x.origin = pt_warp_place(work->block.x, 0, (int64_t)row);
        block.y.origin = pt_warp_place(work->block.y, 0, (int64_t)row);
        pt_band output = pt_band_slice(work->output, work->output->top + row, block.height);
        pt_grid grid = {
            {pt_divide_up(block.width, GROUP_COLUMNS), pt_divide_up(block.height, group_rows)},
            {GROUP_COLUMNS, group_rows}};
        const pt_argument arguments[] = {PT_BAND(work->input), PT_BAND(&output),
                                         PT_BUFFER(work->fill), PT_STRUCT(&block),
                                         PT_STRUCT(mixing)};
        pt_launch(queue, kernel, grid, arguments, PT_COUNT(arguments) - !mixing);
    }
}

PT_INLINE void copy_pixels(const pt_warp_tile *given, size_t bytes) {
    const pt_warp_tile tile = *given;
    const pt_warp_block *block = &tile.block;
    for (int64_t row = 0; row < (int64_t)block->height; row++) {
        char *to = tile.output + row * tile.output_pitch;
        for (int64_t column = 0; column < (int64_t)block->width; column++, to += bytes) {
            int64_t x = pt_warp_nearest(pt_warp_place(block->x, column, row));
            int64_t y = pt_warp_nearest(pt_warp_place(block->y, column, row));
            bool is_inside = pt_warp_is_inside(block, x, y);
            memcpy(to, is_inside ? tile.input + y * tile.input_pitch + x * bytes : tile.fill,
                   bytes);
        }
    }
}

/* Whether every step is a whole number of pixels, and none leads outside. */
static bool has_straight_lines(const pt_warp_block *block) {
    bool straight =
        !((block->x.per_column | block->y.per_column | block->x.per_row | block->y.per_row) &
          (2 * PT_WARP_HALF - 1));
    for (int corner = 0; straight && corner < 4; corner++) {
        int64_t column = corner % 2 ? (int64_t)block->width - 1 : 0;
        int64_t row = corner / 2 ? (int64_t)block->height - 1 : 0;
        straight = pt_warp_is_inside(block, pt_warp_nearest(pt_warp_place(block->x, column, row)),
                                     pt_warp_nearest(pt_warp_place(block->y, column, row)));
    }
    return straight;
}

static void copy_lines(pt_context *context, const pt_warp_work *work) {
    const pt_warp_block *block = &work->block;
    const pt_band *input = work->input, *output = work->output;
    ptrdiff_t bytes = block->pixel_bytes, pitch = (ptrdiff_t)input->pitch;
    pt_turned_copy copy = {
        .to = (uint8_t *)pt_band_row(output, output->top) + block->left * bytes,
        .from = (const uint8_t *)pt_band_row(input, input->top + pt_warp_nearest(block->y.origin)) +
                pt_warp_nearest(block->x.origin) * bytes,
        .to_pitch = (ptrdiff_t)output->pitch,
        .across = pt_warp_nearest(block->x.per_column) * bytes +
                  pt_warp_nearest(block->y.per_column) * pitch,
        .down =
            pt_warp_nearest(block->x.per_row) * bytes + pt_warp_nearest(block->y.per_row) * pitch,
        .width = block->width,
        .pixel_bytes = bytes};
    pt_parallel_ranges(context, block->height, block->width * bytes / 4, pt_copy_turned_rows,
                       &copy);
}

static void copy_tile(const pt_warp_tile *tile) {
    size_t bytes = tile->block.pixel_bytes;
    if (bytes == 1)
        copy_pixels(tile, 1);
    else if (bytes == 2)
        copy_pixels(tile, 2);
    else if (bytes == 3)
        copy_pixels(tile, 3);
    else if (bytes == 4)
        copy_pixels(tile, 4);
    else
        copy_pixels(tile, bytes);
}

typedef struct tiling {
    const pt_warp_work *work;
    uint64_t columns, rows, across;
    char *scratch;
    size_t scratch_bytes; /* for each worker */
} tiling;

static void make_tiles(void *user, size_t first, size_t end, unsigned worker) {
    const tiling *tiles = user;
    const pt_warp_work *work = tiles->work;
    const pt_warp_block *block = &work->block;
    pt_warp_tile tile = {*block, pt_band_row(work->input, work->input->top),
                         pt_buffer_host(work->fill), .input_pitch = work->input->pitch,
                         .output_pitch = work->output->pitch};
    for (size_t index = first; index < end; index++) {
        uint64_t column = index % tiles->across * tiles->columns;
        uint64_t row = index / tiles->across * tiles->rows;
        tile.block.x.origin = pt_warp_place(block->x, (int64_t)column, (int64_t)row);
        tile.block.y.origin = pt_warp_place(block->y, (int64_t)column, (int64_t)row);
        tile.block.width = pt_min(tiles->columns, block->width - column);
        tile.block.height = pt_min(tiles->rows, block->height - row);
        tile.output = (char *)pt_band_row(work->output, work->output->top + row) +
                      (block->left + column) * block->pixel_bytes;
        if (!work->mixing) {
            copy_tile(&tile);
            continue;
        }
        void *scratch = tiles->scratch + worker * tiles->scratch_bytes;
        if (work->mixing->is_wide)
            pt_warp_blend_doubles(&tile, work->mixing, scratch);
        else
            pt_warp_blend_floats(&tile, work->mixing, scratch);
    }
}

static size_t scratch_bytes(const pt_warp_work *work, uint64_t side) {
    pt_warp_span across = pt_warp_reach(work->block.x, side, side);
    pt_warp_span down = pt_warp_reach(work->block.y, side, side);
    /* Another tile may start at another fraction, and so reach one pixel more. */
    uint64_t reached = (across.end - across.first + 1) * (down.end - down.first + 1);
    return pt_round_up((reached + 3 * side) * pt_mix_plane_bytes(work->mixing) + 64, 64);
}

void pt_warp_make_block(pt_queue *queue, const pt_warp_work *work) {
    if (pt_queue_failed(queue))
        return;
    if (pt_queue_device(queue)) {
        launch(queue, work);
        return;
    }
    const pt_warp_block *block = &work->block;
    pt_context *context = pt_queue_context(queue);
    if (!work->mixing && has_straight_lines(block)) {
        copy_lines(context, work);
        return;
    }
    tiling tiles = {work, .columns = PT_WARP_TILE, .rows = PT_WARP_TILE};
    pt_buffer *scratch = NULL;
    if (work->mixing) {
        while (tiles.rows > 1 && scratch_bytes(work, tiles.rows) > TILE_BYTES)
            tiles.columns = tiles.rows /= 2;
        tiles.scratch_bytes = scratch_bytes(work, tiles.rows);
        scratch = pt_buffer_new(queue, tiles.scratch_bytes * pt_context_threads(context));
        tiles.scratch = pt_buffer_host(scratch);
    }
    tiles.across = pt_divide_up(block->width, tiles.columns);
    size_t cost = tiles.columns * tiles.rows * block->pixel_bytes * (work->mixing ? 16 : 4);
    if (!pt_queue_failed(queue))
        pt_parallel_ranges(context, tiles.across * pt_divide_up(block->height, tiles.rows), cost,
                           make_tiles, &tiles);
    pt_buffer_free(queue, &scratch);
}
