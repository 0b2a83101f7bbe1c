/* FROM values become sums of BITS bits, in tiles of ROWS vectors an item. */
#include "parts/scan.cl"
#include "parts/shares.cl"

#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)

#if BITS == 32
#define SUM uint
#else
#define SUM ulong
#endif
#define SUM4 JOIN(SUM, 4)
#define FROM4 JOIN(FROM, 4)
#define TILE (GROUP_SIZE * 4 * ROWS)

static inline SUM4 load_four(global const FROM *from, ulong at, ulong end, bool aligned) {
    if (aligned && at + 4 <= end)
        return JOIN(convert_, SUM4)(*(global const FROM4 *)(from + at));
    return (SUM4)(at < end ? (SUM)from[at] : 0, at + 1 < end ? (SUM)from[at + 1] : 0,
                  at + 2 < end ? (SUM)from[at + 2] : 0, at + 3 < end ? (SUM)from[at + 3] : 0);
}

static inline void load_tile(SUM4 rows[ROWS], global const FROM *from, ulong tile, ulong end,
                             bool aligned) {
    ulong at = tile + 4 * get_local_id(0);
    /* Without a branch between them, the loads of a whole tile are in flight together. */
    if (aligned && tile + TILE <= end)
        for (uint row = 0; row < ROWS; row++)
            rows[row] = JOIN(convert_, SUM4)(((global const FROM4 *)(from + at))[row * GROUP_SIZE]);
    else
        for (uint row = 0; row < ROWS; row++)
            rows[row] = load_four(from, at + row * 4 * GROUP_SIZE, end, aligned);
}

static inline void store_four(global SUM *to, ulong at, ulong end, bool aligned, SUM4 sums) {
    if (aligned && at + 4 <= end) {
        *(global SUM4 *)(to + at) = sums;
        return;
    }
    if (at < end)
        to[at] = sums.x;
    if (at + 1 < end)
        to[at + 1] = sums.y;
    if (at + 2 < end)
        to[at + 2] = sums.z;
    if (at + 3 < end)
        to[at + 3] = sums.w;
}

static inline SUM tile_part(const SUM4 rows[ROWS]) {
    SUM4 sums = 0;
    for (uint row = 0; row < ROWS; row++)
        sums += rows[row];
    return sums.x + sums.y + sums.z + sums.w;
}

/* Turns a tile's values into sums from its start, and returns its total. */
GROUP_FUNCTION SUM scan_tile(SUM4 rows[ROWS], bool exclusive, local SUM *scratch) {
    SUM carry = 0;
#pragma unroll
    for (uint row = 0; row < ROWS; row++) {
        SUM4 sums = rows[row];
        sums.y += sums.x;
        sums.z += sums.y;
        sums.w += sums.z;
        SUM total;
        sums += carry + JOIN(group_scan, BITS)(sums.w, scratch, &total);
        carry += total;
        rows[row] = exclusive ? sums - rows[row] : sums;
    }
    return carry;
}

static inline void store_tile(global SUM *to, ulong tile, ulong end, bool aligned,
                              const SUM4 rows[ROWS], SUM carry) {
#pragma unroll
    for (uint row = 0; row < ROWS; row++)
        store_four(to, tile + 4 * (row * GROUP_SIZE + get_local_id(0)), end, aligned,
                   rows[row] + carry);
}

/* The first of two passes. It goes from the last share to the first, which the scan then finds in
 * the cache. */
kernel void scan_totals(global const FROM *from, ulong from_at, COUNT(count), global SUM *totals) {
    local SUM scratch[SCAN_SCRATCH];
    ulong count = COUNT_OF(count), size = share_size(count, TILE);
    uint share = get_num_groups(0) - 1 - get_group_id(0);
    ulong end = min(count, (share + 1) * size);
    SUM sum = 0;
    for (ulong tile = share * size; tile < end; tile += TILE) {
        SUM4 rows[ROWS];
        load_tile(rows, from + from_at, tile, end, from_at % 4 == 0);
        sum += tile_part(rows);
    }
    SUM total = JOIN(group_sum, BITS)(sum, scratch);
    if (get_local_id(0) == 0)
        totals[share] = total;
}

kernel void scan_shares(global SUM *to, ulong to_at, global const FROM *from, ulong from_at,
                        COUNT(count), global const SUM *totals, uint exclusive) {
    local SUM scratch[SCAN_SCRATCH];
    ulong count = COUNT_OF(count), size = share_size(count, TILE);
    uint share = get_group_id(0);
    ulong end = min(count, (share + 1) * size);
    SUM carry = 0;
    for (uint earlier = get_local_id(0); earlier < share; earlier += GROUP_SIZE)
        carry += totals[earlier];
    carry = JOIN(group_sum, BITS)(carry, scratch);

    for (ulong tile = share * size; tile < end; tile += TILE) {
        SUM4 rows[ROWS];
        load_tile(rows, from + from_at, tile, end, from_at % 4 == 0);
        SUM total = scan_tile(rows, exclusive, scratch);
        store_tile(to + to_at, tile, end, to_at % 4 == 0, rows, carry);
        carry += total;
    }
}

#if BITS == 32 && HAS_INT64_ATOMICS

/* A tile's state is 0, or one of these above a sum: of that tile, or of all up to its end. */
#define OWN_SUM (1UL << 62)
#define FULL_SUM (1UL << 48)

/* States read at a time, and how often one is read before its tile is summed here instead. */
#define WINDOW 32
#define PATIENCE 4096

#if IS_NVIDIA
/* There, a plain access to 64 bits is whole, and much cheaper than an atomic one. */
#define READ_STATE(state) (*(state))
#define WRITE_STATE(state, value) (*(state) = (value))
#else
#define READ_STATE(state) atom_add(state, 0)
#define WRITE_STATE(state, value) atom_xchg(state, value)
#endif

/* OpenCL does not promise that another group moves on, so after a while we do its work. */
static inline ulong await_state(volatile global ulong *states, global const FROM *from, uint tile) {
    for (uint tries = 0; tries < PATIENCE; tries++) {
        ulong state = READ_STATE(&states[tile]);
        if (state)
            return state & ~OWN_SUM;
    }
    uint sum = 0;
    for (uint i = 0; i < TILE; i++)
        sum += from[(ulong)tile * TILE + i];
    return sum;
}

/* Reads the input once: each group takes the next tile, and adds up the states before it, back to
 * the nearest full sum. `states` starts as zeros, with a counter of tiles in the first. */
kernel void scan_chained(global SUM *to, ulong to_at, global const FROM *from, ulong from_at,
                         COUNT(count), volatile global ulong *states, uint exclusive) {
    local uint scratch[SCAN_SCRATCH];
    local ulong wide_scratch[SCAN_SCRATCH];
    local uint ticket;
    uint item = get_local_id(0);
    if (item == 0)
        ticket = (uint)atom_inc(states);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint tile = ticket;
    ulong count = COUNT_OF(count), start = (ulong)tile * TILE;
    SUM4 rows[ROWS];
    load_tile(rows, from + from_at, start, count, from_at % 4 == 0);
    uint total = group_sum32(tile_part(rows), scratch);
    if (item == 0)
        WRITE_STATE(&states[1 + tile], OWN_SUM | total);
    scan_tile(rows, exclusive, scratch);

    /* A tile past the count goes through the barriers too, but waits for nobody. */
    uint carry = 0, left = start < count ? tile : 0;
    ulong window;
    do {
        ulong state = 0;
        if (item < WINDOW)
            state =
                item < left ? await_state(states + 1, from + from_at, left - 1 - item) : FULL_SUM;
        ulong nearer = group_scan64(state, wide_scratch, &window);
        carry += nearer < FULL_SUM ? (uint)state : 0;
        left -= WINDOW;
    } while (window < FULL_SUM);
    carry = group_sum32(carry, scratch);
    if (item == 0)
        WRITE_STATE(&states[1 + tile], FULL_SUM | (carry + total));
    store_tile(to + to_at, start, count, to_at % 4 == 0, rows, carry);
}

#endif
