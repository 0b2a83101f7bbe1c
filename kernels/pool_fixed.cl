/* Pooling in one launch with whole-vector loads, for a SIZE that is a small power of two. The build
 * also defines CHANNELS, HAS_ALPHA and PIXELS: how many a work-item takes from each row. */
#include "parts/pool_cell.cl"

#define BLOCKS (PIXELS / SIZE)
#define VECTORS (PIXELS * CHANNELS * BITS_BYTES / 16)
#define TO_ALPHA(channel) (HAS_ALPHA ? CHANNELS - 1 - (channel) : 0)

/* The widest aligned piece of a work-item's share of the shrunken row. */
#define SHRUNK_BYTES (BLOCKS * CHANNELS * BITS_BYTES)
#if SHRUNK_BYTES % 16 == 0
#define PIECE uint4
#elif SHRUNK_BYTES % 8 == 0
#define PIECE uint2
#elif SHRUNK_BYTES % 4 == 0
#define PIECE uint
#else
#define PIECE ushort
#endif

typedef union {
    uint4 vectors[VECTORS];
    BITS pixels[PIXELS][CHANNELS];
} span;

typedef union {
    PIECE pieces[SHRUNK_BYTES / sizeof(PIECE)];
    BITS pixels[BLOCKS][CHANNELS];
} shrunk;

#define EACH(index, count) _Pragma("unroll") for (uint index = 0; index < (count); index++)

static inline void pool_edge(global const uchar *in, ulong in_pitch, global uchar *out,
                             ulong out_pitch, uint columns, uint rows, uint side, BITS flip) {
#pragma unroll 1
    for (uint i = 0; i < (columns + SIZE - 1) / SIZE * CHANNELS; i++) {
        uint block = i / CHANNELS, channel = i % CHANNELS;
        BITS value = pool_block(in + (block * SIZE * CHANNELS + channel) * BITS_BYTES, in_pitch,
                                min((uint)SIZE, columns - block * SIZE), rows, CHANNELS,
                                TO_ALPHA(channel), flip);
        for (uint y = 0; y < min(side, rows); y++)
            for (uint x = block * side; x < (block + 1) * side; x++)
                ((global BITS *)(out + y * out_pitch))[x * CHANNELS + channel] = value;
    }
}

kernel void pool_fixed(BAND(in), BAND(out), uint width, uint rows, uint fill, ulong flip) {
    uint spans = (width + PIXELS - 1) / PIXELS, side = fill ? SIZE : 1;
    uint block_row = (uint)get_global_id(0) / spans, index = get_global_id(0) - block_row * spans;
    uint left = index * PIXELS, top = block_row * SIZE;
    if (top >= rows)
        return;
    global const uchar *from = ROW(in, top) + index * sizeof(span);
    global uchar *to = ROW(out, block_row * side) + index * side * SHRUNK_BYTES;
    if (width - left < PIXELS || rows - top < SIZE) {
        pool_edge(from, in_pitch, to, out_pitch, min(width - left, (uint)PIXELS),
                  min(rows - top, (uint)SIZE), side, flip);
        return;
    }

    span source[SIZE];
    EACH(y, SIZE) {
        EACH(v, VECTORS) {
            source[y].vectors[v] = ((global const uint4 *)(from + y * in_pitch))[v];
        }
    }
    shrunk result;
    EACH(i, BLOCKS * CHANNELS) {
        uint block = i / CHANNELS, channel = i % CHANNELS;
        cell sum = empty_cell(!TO_ALPHA(channel));
        EACH(x, SIZE) {
            cell column = empty_cell(!TO_ALPHA(channel));
            EACH(y, SIZE) {
                BITS alpha = source[y].pixels[block * SIZE + x][CHANNELS - 1];
                column = join(column, cell_of(source[y].pixels[block * SIZE + x][channel], flip,
                                              !TO_ALPHA(channel) || is_visible(alpha)));
            }
            sum = join(sum, column);
        }
        result.pixels[block][channel] = sample_of(sum, flip);
    }

    if (!fill) {
        EACH(p, SHRUNK_BYTES / sizeof(PIECE)) {
            ((global PIECE *)to)[p] = result.pieces[p];
        }
        return;
    }
    span filled;
    EACH(i, PIXELS * CHANNELS) {
        filled.pixels[i / CHANNELS][i % CHANNELS] =
            result.pixels[i / CHANNELS / SIZE][i % CHANNELS];
    }
    EACH(y, SIZE) {
        EACH(v, VECTORS) {
            ((global uint4 *)(to + y * out_pitch))[v] = filled.vectors[v];
        }
    }
}
