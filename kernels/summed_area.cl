/* The summed-area table in 64 bits: prefix sums along each row, then down each column. */
#include "parts/unrolled.cl"
#include "shared/doubles.h"
#include "shared/summed_area.h"

#if SAMPLE_IS_FLOAT
#define TOTAL double
#define CANONICAL(sum) as_double(pt_canonical_bits(sum))
#else
#define TOTAL ulong
#define CANONICAL(sum) (sum)
#endif

#define BATCH 8

/* One work-item for each channel of each row, as floats must be added in order. */
kernel void walk_rows(BAND(in), BAND(out), uint width, ulong rows, uint channels) {
    ulong y = get_global_id(0) / channels;
    uint channel = get_global_id(0) - y * channels;
    if (y >= rows)
        return;
    global const SAMPLE *from = (global const SAMPLE *)ROW(in, y) + channel;
    global TOTAL *to = (global TOTAL *)ROW(out, y) + channel;
    TOTAL sum = 0;
    for (uint x = 0; x < width; x += BATCH) {
        SAMPLE batch[BATCH];
        EACH(i, BATCH) {
            batch[i] = from[(x + i) * channels]; /* rows are padded */
        }
        EACH(i, BATCH) {
            to[(x + i) * channels] = sum += batch[i];
        }
    }
}

#if !SAMPLE_IS_FLOAT
/* One work-group for each channel of each row. */
kernel void scan_rows(BAND(in), BAND(out), uint width, ulong rows, uint channels) {
    local ulong shares[2][GROUP_SIZE], staged[BATCH][GROUP_SIZE + 2];
    uint id = get_local_id(0), channel = get_group_id(0) % channels;
    global const SAMPLE *from =
        (global const SAMPLE *)ROW(in, get_group_id(0) / channels) + channel;
    global ulong *to = (global ulong *)ROW(out, get_group_id(0) / channels) + channel;
    ulong before = 0;
    for (uint start = 0; start < width; start += BATCH * GROUP_SIZE) {
        ulong sums[BATCH], own = 0;
        EACH(i, BATCH) {
            uint x = start + id * BATCH + i;
            sums[i] = own += x < width ? from[x * channels] : 0;
        }
        ulong through = own;
        uint side = 0;
        for (uint distance = 1; distance < GROUP_SIZE; distance *= 2, side ^= 1) {
            shares[side][id] = through;
            barrier(CLK_LOCAL_MEM_FENCE);
            through += id >= distance ? shares[side][id - distance] : 0;
        }
        EACH(i, BATCH) {
            staged[i][id] = before + through - own + sums[i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH(i, BATCH) {
            uint at = i * GROUP_SIZE + id;
            if (start + at < width)
                to[(start + at) * channels] = staged[at % BATCH][at / BATCH];
        }
        before = staged[BATCH - 1][GROUP_SIZE - 1];
    }
}

kernel void find_overflow(BAND(out), global const ulong *carry, uint samples, ulong rows,
                          uint channels, global uint *overflow) {
    ulong y = get_global_id(0) / samples;
    uint i = get_global_id(0) - y * samples;
    if (y >= rows)
        return;
    global const ulong *row = (global const ulong *)ROW(out, y);
    global const ulong *above = y ? (global const ulong *)ROW(out, y - 1) : carry;
    bool first = i < channels;
    if (!pt_entry_fits(row[i], first ? 0 : row[i - channels], above[i],
                       first ? 0 : above[i - channels], SAMPLE_IS_SIGNED))
        atomic_or(overflow, 1);
}
#endif

kernel void walk_columns(BAND(out), global const TOTAL *carry, uint samples, ulong rows) {
    uint i = get_global_id(0);
    if (i >= samples)
        return;
    TOTAL sum = carry[i];
    for (ulong y = 0; y < rows; y += 4 * BATCH) {
        TOTAL batch[4 * BATCH];
        EACH(k, 4 * BATCH) {
            batch[k] = y + k < rows ? ((global TOTAL *)ROW(out, y + k))[i] : 0;
        }
        EACH(k, 4 * BATCH) {
            sum += batch[k];
            if (y + k < rows)
                ((global TOTAL *)ROW(out, y + k))[i] = CANONICAL(sum);
        }
    }
}
