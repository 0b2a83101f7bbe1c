/* Reduce, then scan: FROM values become sums of BITS bits, in tiles of ROWS vectors an item. */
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

/* Goes from the last share to the first, which the scan then finds in the cache. */
kernel void scan_totals(global const FROM *from, ulong from_at, COUNT(count), global SUM *totals) {
    local SUM scratch[SCAN_SCRATCH];
    ulong count = COUNT_OF(count), size = share_size(count, TILE);
    uint share = get_num_groups(0) - 1 - get_group_id(0);
    ulong end = min(count, (share + 1) * size);
    SUM4 sums = 0;
    for (ulong tile = share * size; tile < end; tile += TILE) {
        SUM4 rows[ROWS];
        load_tile(rows, from + from_at, tile, end, from_at % 4 == 0);
        for (uint row = 0; row < ROWS; row++)
            sums += rows[row];
    }
    SUM total = JOIN(group_sum, BITS)(sums.x + sums.y + sums.z + sums.w, scratch);
    if (get_local_id(0) == 0)
        totals[share] = total;
}

kernel void scan_shares(global SUM *to, ulong to_at, global const FROM *from, ulong from_at,
                        COUNT(count), global const SUM *totals, uint exclusive) {
    local SUM scratch[SCAN_SCRATCH];
    ulong count = COUNT_OF(count), size = share_size(count, TILE);
    uint share = get_group_id(0), item = get_local_id(0);
    ulong end = min(count, (share + 1) * size);
    SUM carry = 0;
    for (uint earlier = item; earlier < share; earlier += GROUP_SIZE)
        carry += totals[earlier];
    carry = JOIN(group_sum, BITS)(carry, scratch);

    for (ulong tile = share * size; tile < end; tile += TILE) {
        SUM4 rows[ROWS];
        load_tile(rows, from + from_at, tile, end, from_at % 4 == 0);
#pragma unroll
        for (uint row = 0; row < ROWS; row++) {
            SUM4 sums = rows[row];
            sums.y += sums.x;
            sums.z += sums.y;
            sums.w += sums.z;
            SUM total;
            sums += carry + JOIN(group_scan, BITS)(sums.w, scratch, &total);
            carry += total;
            store_four(to + to_at, tile + 4 * (row * GROUP_SIZE + item), end, to_at % 4 == 0,
                       exclusive ? sums - rows[row] : sums);
        }
    }
}
