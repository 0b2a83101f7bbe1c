/* A faster way through the common tiles of the C back end: small blocks without gaps. */
#ifndef PT_POOL_SMALL_BLOCKS_H
#define PT_POOL_SMALL_BLOCKS_H

#include "pool/reduce/lanes.h"

typedef struct pt_small_blocks {
    uint8_t picks[32], flip[32];
    const pt_reducer *reducer; /* NULL for a format or processor that has no such loop */
    size_t size, pixel_bytes, lane_pixel_bytes, pitch;
    size_t at_once; /* blocks whose first pixel lies in one vector of lanes */
    size_t chunk;   /* blocks between the two sweeps */
} pt_small_blocks;

pt_small_blocks pt_small_blocks_for(const pt_reducer *reducer, size_t size, const pt_band *input);

/* Pools the first of `count` whole blocks that lie side by side, and returns how many. */
size_t pt_pool_small_blocks(const pt_small_blocks *plan, uint8_t *result, const uint8_t *from,
                            size_t count);

#endif
