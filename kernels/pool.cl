/* Pooling with any block size and number of channels, and stacking. */
#include "parts/pool_cell.cl"
#include "parts/unrolled.cl"
#include "shared/gaps.h"

#define PER_VECTOR (16 / BITS_BYTES)

typedef union {
    uint4 whole;
    uint words[4];
    BITS samples[PER_VECTOR];
} vector;

/* Narrow samples are cut from words, or a compiler may treat the vector as a 128-bit integer. */
#define SAMPLE_IN(vector, k)                                                                       \
    (BITS_BYTES > 2 ? (vector).samples[k]                                                          \
                    : (BITS)((vector).words[(k)*BITS_BYTES / 4] >> (k)*BITS_BYTES % 4 * 8))

static inline uint distance_to_alpha(uint sample, uint channels, uint has_alpha) {
    return has_alpha ? channels - 1 - sample % channels : 0;
}

/* Any block, with one work-item for each sample of the result. */
kernel void pool_blocks(BAND(in), BAND(out), uint width, ulong rows, uint channels, uint has_alpha,
                        uint size, ulong flip) {
    uint samples = (width + size - 1) / size * channels;
    ulong y = get_global_id(0) / samples;
    uint i = get_global_id(0) - y * samples, x = i / channels * size;
    if (y * size >= rows)
        return;
    ((global BITS *)ROW(out, y))[i] =
        pool_block(ROW(in, y * size) + (x * channels + i % channels) * BITS_BYTES, in_pitch,
                   min(size, width - x), min((ulong)size, rows - y * size), channels,
                   distance_to_alpha(i, channels, has_alpha), flip);
}

#if !HAS_EXTRA
/* Without alpha, a group takes `blocks` blocks of one row. Its work-items add down the columns,
 * a vector each, and then across the blocks in local memory. */
kernel void pool_tiles(BAND(in), BAND(out), uint width, ulong rows, uint channels, uint blocks,
                       uint size, ulong flip, uint tiles) {
    local LANE columns[GROUP_SIZE * PER_VECTOR];
    uint id = get_local_id(0), y = (uint)get_group_id(0) / tiles;
    uint first = ((uint)get_group_id(0) - y * tiles) * blocks, left = first * size;
    uint pixels = min(blocks * size, width - left), skipped = left * channels % PER_VECTOR;
    uint tall = min((ulong)size, rows - (ulong)y * size);
    if (id * PER_VECTOR < skipped + pixels * channels) {
        global const uchar *from =
            ROW(in, (ulong)y * size) + (left * channels / PER_VECTOR + id) * 16;
        cell sums[PER_VECTOR];
        EACH(k, PER_VECTOR) {
            sums[k] = EMPTY_CELL(true);
        }
#pragma unroll 4
        for (uint row = 0; row < tall; row++) {
            vector loaded = {*(global const uint4 *)(from + row * in_pitch)};
            EACH(k, PER_VECTOR) {
                join_sample(&sums[k], SAMPLE_IN(loaded, k), flip, true);
            }
        }
        EACH(k, PER_VECTOR) {
            columns[id * PER_VECTOR + k] = sums[k].value;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = id; i < (pixels + size - 1) / size * channels; i += GROUP_SIZE) {
        uint block = channels == 1 ? i : i / channels, wide = min(size, pixels - block * size);
        local const LANE *column = columns + skipped + i + block * (size - 1) * channels;
        cell sum = EMPTY_CELL(true);
        for (uint x = 0; x < wide; x++)
            join(&sum, (cell){column[x * channels], 0, tall, true});
        ((global BITS *)ROW(out, y))[first * channels + i] = sample_of(sum, flip);
    }
}
#endif

/* Large blocks, first step: each column of each row of blocks. `done` rows of the first lie above
 * the band, and are in `carry`. */
kernel void pool_down(BAND(in), global cell *columns, global const cell *carry, uint samples,
                      ulong rows, uint size, uint done, ulong flip, pt_gaps gaps) {
    ulong block = get_global_id(0) / samples;
    uint i = get_global_id(0) - block * samples;
    ulong top = block ? block * size - done : 0, end = min((block + 1) * size - done, rows);
    if (top >= rows)
        return;
    cell sum = EMPTY_CELL(false);
    if (done && !block)
        sum = carry[i];
    join_column(&sum, ROW(in, top) + i * BITS_BYTES, in_pitch, end - top,
                distance_to_alpha(i, gaps.channels, gaps.flags & PT_GAPS_ALPHA), flip);
    columns[get_global_id(0)] = sum;
}

kernel void pool_across(global const cell *columns, BAND(out), uint width, ulong rows, uint size,
                        ulong flip, pt_gaps gaps) {
    uint channels = gaps.channels, samples = (width + size - 1) / size * channels;
    ulong y = get_global_id(0) / samples;
    uint i = get_global_id(0) - y * samples, left = i / channels * size;
    if (y >= rows)
        return;
    columns += (y * width + left) * channels + i % channels;
    cell sum = EMPTY_CELL(false);
    for (uint x = 0; x < min(size, width - left); x++)
        join(&sum, columns[x * channels]);
    ((global BITS *)ROW(out, y))[i] = sample_of(sum, flip);
}

/* Writes each pooled pixel over its block. A work-item makes 16 bytes of up to `tall` rows. */
kernel void pool_spread(BAND(pooled), BAND(out), uint width, ulong rows, uint channels, uint size,
                        uint done, uint tall) {
    uint vectors = (width * channels + PER_VECTOR - 1) / PER_VECTOR;
    ulong strip = get_global_id(0) / vectors;
    uint index = get_global_id(0) - strip * vectors;
    vector value;
    uint rows_left = 0;
    for (ulong y = strip * tall; y < min((strip + 1) * tall, rows); y++, rows_left--) {
        if (!rows_left) {
            global const BITS *from = (global const BITS *)ROW(pooled, (y + done) / size);
            uint x = index * PER_VECTOR / channels, channel = index * PER_VECTOR % channels;
            uint block = x / size, column = x % size, last = (width - 1) / size;
            EACH(k, PER_VECTOR) {
                value.samples[k] = from[min(block, last) * channels + channel];
                channel = channel + 1 == channels ? 0 : channel + 1;
                column += channel == 0;
                block += column == size;
                column = column == size ? 0 : column;
            }
            rows_left = size - (y + done) % size;
        }
        ((global uint4 *)ROW(out, y))[index] = value.whole;
    }
}

/* Each row of a stack has one or two planes of lanes. The band starts at lane `first`. The
 * kernels take the same arguments as their namesakes in pool_weighted.cl. */
#define STACKED(lanes, plane, count)                                                               \
    ((cell){(lanes)[0], HAS_EXTRA ? (lanes)[plane] : 0, count, true})

kernel void stack_add(BAND(in), global LANE *lanes, ulong first, uint samples, ulong rows,
                      ulong flip, uint wants_total, pt_gaps unused) {
    ulong y = get_global_id(0) / samples;
    uint i = get_global_id(0) - y * samples;
    if (y >= rows)
        return;
    lanes += first + y * (1 + HAS_EXTRA) * samples + i;
    cell sum = STACKED(lanes, samples, 0);
    join_sample(&sum, ((global const BITS *)ROW(in, y))[i], flip, true);
    lanes[0] = sum.value;
    if (HAS_EXTRA)
        lanes[samples] = sum.extra;
}

kernel void stack_result(BAND(out), global const LANE *lanes, ulong first, uint samples, ulong rows,
                         ulong flip, uint wants_total, pt_gaps unused, ulong frames,
                         global uint *overflow) {
    ulong y = get_global_id(0) / samples;
    uint i = get_global_id(0) - y * samples;
    if (y >= rows)
        return;
    cell sum = STACKED(lanes + first + y * (1 + HAS_EXTRA) * samples + i, samples, frames);
    if (!wants_total) {
        ((global BITS *)ROW(out, y))[i] = sample_of(sum, flip);
        return;
    }
    global ulong *total = (global ulong *)ROW(out, y) + i;
#if IS_FLOAT && IS_SUM
    *total = pt_f64_total(sum.value, sum.extra, frames);
#elif HAS_EXTRA
    ulong high = pt_sum_of_ranks(sum.extra, frames, flip >> 32);
    *total = pt_halves_total(high, sum.value);
    if (!pt_halves_fit(high, sum.value, flip != 0))
        atomic_or(overflow, 1);
#elif IS_SUM
    *total = pt_sum_of_ranks(sum.value, frames, flip);
#endif
}
