/* A faster way through the common tiles of the C back end: small blocks without gaps. */
#ifndef PT_POOL_SMALL_BLOCKS_H
#define PT_POOL_SMALL_BLOCKS_H

#include "pool/reduce/lanes.h"

/* For byte_means.c: three windows of 16 bytes that cover a row of some blocks. */
typedef struct pt_byte_windows {
    uint8_t terms[3][16]; /* a shuffle that gives each of up to four results four bytes */
    uint8_t results[16];  /* one that closes the gaps between the results of all three */
    size_t offsets[3], blocks;
} pt_byte_windows;

typedef struct pt_small_blocks {
    pt_byte_windows windows; /* without blocks if they are not used */
    bool joins_pairs;
    uint8_t picks[32], flip[32];
    const pt_reducer *reducer; /* NULL for a format or processor that has no such loop */
    size_t size, pixel_bytes, lane_pixel_bytes, pitch, row_bytes, ahead;
    size_t at_once; /* blocks whose columns are joined together */
    size_t chunk;   /* the most blocks whose lanes are held at once */
} pt_small_blocks;

/* Whole blocks that lie side by side, from pixel `x` of `row` on. */
typedef struct pt_block_run {
    uint8_t *result;
    const uint8_t *row;
    size_t x, count;
} pt_block_run;

/* `size` is at most PT_SMALL_BLOCK. The input is prefetched `ahead` bytes further along its rows.
 */
pt_small_blocks pt_small_blocks_for(const pt_reducer *reducer, size_t size, const pt_band *input,
                                    size_t ahead);

/* Pools the first of the blocks, and returns how many. It may spoil the results of the others. */
size_t pt_pool_small_blocks(const pt_small_blocks *plan, pt_block_run run);

/* How far ahead to prefetch, with `rest` bytes left in the row. Past its end come the blocks below.
 */
static inline size_t pt_blocks_prefetch_distance(const pt_small_blocks *plan, size_t rest) {
    return plan->ahead + (plan->ahead < rest ? 0 : plan->size * plan->pitch - plan->row_bytes);
}

#endif
