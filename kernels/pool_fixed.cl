/* Pooling in one launch with whole-vector loads, for a SIZE that is a small power of two. The build
 * also defines CHANNELS, HAS_ALPHA and PIXELS: how many a work-item takes from each row. Where
 * samples have weights, GAPS has the flags of shared/gaps.h; otherwise it is 0. */
#include "parts/unrolled.cl"
#include "shared/pool_weighted.h"

#if GAPS
#include "parts/pool_weighted_cell.cl"
#else
#include "parts/pool_cell.cl"
#endif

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
    uint words[4 * VECTORS];
    BITS pixels[PIXELS][CHANNELS];
} span;

typedef union {
    PIECE pieces[SHRUNK_BYTES / sizeof(PIECE)];
    BITS pixels[BLOCKS][CHANNELS];
} shrunk;

static inline void pool_edge(global const uchar *in, ulong in_pitch, global uchar *out,
                             ulong out_pitch, uint columns, uint rows, uint side, BITS flip,
                             const pt_gaps *gaps) {
#pragma unroll 1
    for (uint i = 0; i < (columns + SIZE - 1) / SIZE * CHANNELS; i++) {
        uint block = i / CHANNELS, channel = i % CHANNELS;
        uint wide = min((uint)SIZE, columns - block * SIZE);
        global const uchar *corner = in + block * SIZE * CHANNELS * BITS_BYTES;
#if GAPS
        uchar status;
        BITS value = weighted_block(gaps, corner, in_pitch, wide, rows, channel, flip, &status);
        value = pt_settled(gaps, channel, value, status, pt_is_nodata(gaps, value));
#else
        BITS value = pool_block(corner + channel * BITS_BYTES, in_pitch, wide, rows, CHANNELS,
                                TO_ALPHA(channel), flip);
#endif
        for (uint y = 0; y < min(side, rows); y++)
            for (uint x = block * side; x < (block + 1) * side; x++)
                ((global BITS *)(out + y * out_pitch))[x * CHANNELS + channel] = value;
    }
}

#if BITS_BYTES <= 2

#define PER_WORD (4 / BITS_BYTES)
#define MASK (0xffffU >> (16 - 8 * BITS_BYTES))

/* Flips a whole word for all of its samples at once. */
static inline uint rank_at(const span *row, uint x, uint channel, BITS flip) {
    uint i = x * CHANNELS + channel, word = row->words[i / PER_WORD] ^ flip * (~0U / MASK);
    return word >> (i % PER_WORD * 8 * BITS_BYTES) & MASK;
}

/* Narrow ranks leave room in a word for whether they are visible. A mean ignores alpha. */
static inline BITS pool_narrow(const span source[SIZE], uint left, uint channel, BITS flip) {
    uint all = 0;
    EACH(i, SIZE * SIZE) {
        uint x = left + i % SIZE, rank = rank_at(&source[i / SIZE], x, channel, flip);
        bool seen =
            TO_ALPHA(channel) != 0 && rank_at(&source[i / SIZE], x, CHANNELS - 1, flip) != flip;
        all = IS_SUM ? all + rank : max(all, rank | (uint)seen << 16);
    }
    return (IS_SUM ? pt_rounded_quotient32(all, SIZE * SIZE) : all) ^ flip;
}

#define SAMPLE_AT(row, x, channel) rank_at(&(row), x, channel, 0)
#else
#define SAMPLE_AT(row, x, channel) (row).pixels[x][channel]
#endif

static inline BITS pool_loaded(const span source[SIZE], uint left, uint channel, BITS flip,
                               const pt_gaps *gaps) {
#if GAPS
#if BITS_BYTES <= 2 && !(GAPS & PT_GAPS_NODATA)
    /* An opaque block is spared the division by its weight. */
    bool is_opaque = true;
    EACH(i, SIZE * SIZE) {
        is_opaque &=
            SAMPLE_AT(source[i / SIZE], left + i % SIZE, CHANNELS - 1) == (uint)gaps->opaque;
    }
    if (is_opaque)
        return pool_narrow(source, left, channel, flip);
#endif
    weighted_cell sum = NO_SAMPLES;
    EACH(x, SIZE) {
        weighted_cell column = NO_SAMPLES;
        EACH(y, SIZE) {
            BITS sample = SAMPLE_AT(source[y], left + x, channel);
            BITS last = SAMPLE_AT(source[y], left + x, CHANNELS - 1);
            bool is_nodata = (GAPS & PT_GAPS_NODATA) != 0 && pt_is_nodata(gaps, sample);
            join_in_block(&column, gaps, sample, pt_weight(gaps, channel, is_nodata, last), flip);
        }
        join_weighted(&sum, column);
    }
    uchar status;
    BITS value = result_of(sum, flip, &status);
    return pt_settled(gaps, channel, value, status, pt_is_nodata(gaps, value));
#elif BITS_BYTES <= 2
    return pool_narrow(source, left, channel, flip);
#else
    cell sum = EMPTY_CELL(!TO_ALPHA(channel));
    EACH(x, SIZE) {
        cell column = EMPTY_CELL(!TO_ALPHA(channel));
        EACH(y, SIZE) {
            const BITS *pixel = source[y].pixels[left + x];
            join_sample(&column, pixel[channel], flip,
                        !TO_ALPHA(channel) || is_visible(pixel[CHANNELS - 1]));
        }
        join(&sum, column);
    }
    return sample_of(sum, flip);
#endif
}

kernel void pool_fixed(BAND(in), BAND(out), uint width, uint rows, uint fill, ulong flip,
                       pt_gaps given) {
    pt_gaps gaps = given;
#if GAPS
    /* As constants, these leave no branch in the unrolled loops. */
    gaps.channels = CHANNELS;
    gaps.flags = GAPS;
#endif
    uint spans = (width + PIXELS - 1) / PIXELS, side = fill ? SIZE : 1;
    uint block_row = (uint)get_global_id(0) / spans, index = get_global_id(0) - block_row * spans;
    uint left = index * PIXELS, top = block_row * SIZE;
    if (top >= rows)
        return;
    global const uchar *from = ROW(in, top) + index * sizeof(span);
    global uchar *to = ROW(out, block_row * side) + index * side * SHRUNK_BYTES;
    if (width - left < PIXELS || rows - top < SIZE) {
        pool_edge(from, in_pitch, to, out_pitch, min(width - left, (uint)PIXELS),
                  min(rows - top, (uint)SIZE), side, flip, &gaps);
        return;
    }

    span source[SIZE];
    EACH(y, SIZE) {
        EACH(v, VECTORS) {
            uint4 loaded = ((global const uint4 *)(from + y * in_pitch))[v];
#if GAPS && BITS_BYTES <= 2
            /* Stored whole, it would become a 128-bit integer, which not every driver has. */
            uint *words = source[y].words + 4 * v;
            words[0] = loaded.x, words[1] = loaded.y, words[2] = loaded.z, words[3] = loaded.w;
#else
            source[y].vectors[v] = loaded;
#endif
        }
    }
    shrunk result;
    EACH(i, BLOCKS * CHANNELS) {
        uint block = i / CHANNELS, channel = i % CHANNELS;
        result.pixels[block][channel] = pool_loaded(source, block * SIZE, channel, flip, &gaps);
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
