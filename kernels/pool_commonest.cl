/* Pooling class codes, with one work-item for each block. The build defines BITS, the unsigned type
 * of a sample. */
#include "shared/pool_commonest.h"

kernel void pool_commonest(BAND(in), BAND(out), uint width, ulong rows, uint size, ulong sign_bit,
                           pt_gaps given) {
    const pt_gaps gaps = given;
    uint blocks = (width + size - 1) / size;
    ulong y = get_global_id(0) / blocks;
    uint x = get_global_id(0) - y * blocks;
    if (y * size >= rows)
        return;
    pt_code_block block = {ROW(in, y * size) + x * size * gaps.channels * sizeof(BITS), in_pitch,
                           sign_bit, min(size, width - x * size),
                           min((ulong)size, rows - y * size)};
    pt_commonest(&gaps, block, (global BITS *)ROW(out, y) + x * gaps.channels);
}
