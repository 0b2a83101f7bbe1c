/* One pass of a stable radix sort of 32-bit keys with 64-bit values. Each work-group owns a tile of
 * PER_ITEM pairs for each work-item, and `counts` has a row for each digit with a place for each
 * group. Pairs whose key is NO_KEY are dropped, and such keys fill the end of the result. */
#include "parts/scan.cl"
#include "parts/unrolled.cl"

#define NO_KEY UINT_MAX
#define DIGITS 256
#define SCANNED 4 /* counts that a work-item scans at a time */
#define TILE (GROUP_SIZE * PER_ITEM)
#define DIGIT_OF(key) ((key) >> shift & (DIGITS - 1))

/* A compiler for CPUs takes long over unrolled barriers. */
#if IS_GPU
#define EACH_PAIR(n) EACH(n, PER_ITEM)
#else
#define EACH_PAIR(n) for (uint n = 0; n < PER_ITEM; n++)
#endif

/* A work-group counts COUNTED tiles, so that it writes to `counts` in runs. */
kernel void count_digits(global const uint *keys, uint count, uint tiles, uint shift,
                         global uint *counts) {
    local uint seen[DIGITS * COUNTED];
    uint id = get_local_id(0), first = get_group_id(0) * COUNTED;
    for (uint i = id; i < DIGITS * COUNTED; i += GROUP_SIZE)
        seen[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint tile = 0; tile < COUNTED; tile++) {
        uint own[PER_ITEM];
        EACH_PAIR(n) {
            uint i = (first + tile) * TILE + n * GROUP_SIZE + id;
            own[n] = i < count ? keys[i] : NO_KEY;
        }
        EACH_PAIR(n) {
            if (own[n] != NO_KEY)
                atomic_inc(&seen[tile * DIGITS + DIGIT_OF(own[n])]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = id; i < DIGITS * COUNTED; i += GROUP_SIZE) {
        uint digit = i / COUNTED, tile = i % COUNTED;
        if (first + tile < tiles)
            counts[digit * tiles + first + tile] = seen[tile * DIGITS + digit];
    }
}

/* Turns a row of `counts` into exclusive sums, with its total in `totals`. */
kernel void scan_counts(global uint *counts, uint groups, global uint *totals) {
    local uint scratch[SCAN_SCRATCH];
    global uint *row = counts + get_group_id(0) * groups;
    uint total = 0;
    for (uint start = 0; start < groups; start += SCANNED * GROUP_SIZE) {
        uint first = start + get_local_id(0) * SCANNED, own[SCANNED], sum = 0, of_all;
        EACH(n, SCANNED) {
            sum += own[n] = first + n < groups ? row[first + n] : 0;
        }
        sum = total + group_scan32(sum, scratch, &of_all);
        EACH(n, SCANNED) {
            if (first + n < groups)
                row[first + n] = sum;
            sum += own[n];
        }
        total += of_all;
    }
    if (get_local_id(0) == 0)
        totals[get_group_id(0)] = total;
}

/* A warp is 32 work-items, its lanes. Only on NVIDIA can one wait without the rest of its group. */
#define LANES 32
#define WARPS (GROUP_SIZE / LANES)

#if IS_NVIDIA
#define warp_barrier() __asm__ volatile("bar.warp.sync -1;" ::: "memory")

/* The lanes where `flag` is as it is here, set or zero. */
static inline uint lanes_that_agree(uint flag) {
    uint lanes;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1;"
                     "@!p not.b32 %0, %0; }"
                     : "=r"(lanes)
                     : "r"(flag));
    return lanes;
}
#else
#define warp_barrier() barrier(CLK_LOCAL_MEM_FENCE)
#endif

/* How many keys with this digit the warp has met, in earlier calls and earlier lanes. `seen` and
 * `marks` are the warp's own, with a word for each digit; `marks` is left as zeros. */
GROUP_FUNCTION uint rank_in_warp(uint digit, bool is_kept, local uint *seen, local uint *marks) {
    uint own = 1U << get_local_id(0) % LANES;
#if IS_NVIDIA
    uint alike = lanes_that_agree(is_kept);
    EACH(bit, 8) {
        alike &= lanes_that_agree(digit & 1U << bit);
    }
#else
    if (is_kept)
        atomic_or(marks + digit, own);
    warp_barrier();
    uint alike = marks[digit];
#endif
    uint before = seen[digit], earlier = alike & (own - 1);
    warp_barrier();
    if (is_kept && !earlier) {
        seen[digit] = before + popcount(alike);
        if (!IS_NVIDIA)
            marks[digit] = 0;
    }
    warp_barrier();
    return before + popcount(earlier);
}

/* Turns each warp's count of a digit into where those pairs start in the sorted tile, and gives
 * each digit the distance from there to its place in the result. Returns how many pairs are kept:
 * of the tile in the low half, and of all in the high one. */
GROUP_FUNCTION ulong place_digits(local uint *seen, global const uint *counts,
                                  global const uint *totals, local uint *distances,
                                  local ulong *scratch) {
    const uint each = DIGITS / GROUP_SIZE, first = get_local_id(0) * each;
    ulong sums = 0, kept;
    for (uint digit = first; digit < first + each; digit++) {
        distances[digit] = counts[digit * get_num_groups(0) + get_group_id(0)];
        sums += (ulong)totals[digit] << 32;
        for (uint warp = 0; warp < WARPS; warp++)
            sums += seen[warp * DIGITS + digit];
    }
    sums = group_scan64(sums, scratch, &kept);
    uint in_tile = (uint)sums, in_result = (uint)(sums >> 32);
    for (uint digit = first; digit < first + each; digit++) {
        distances[digit] += in_result - in_tile;
        in_result += totals[digit];
        for (uint warp = 0; warp < WARPS; warp++) {
            uint of_warp = seen[warp * DIGITS + digit];
            seen[warp * DIGITS + digit] = in_tile;
            in_tile += of_warp;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return kept;
}

/* Reads that leave the cache to the results, whose short runs must meet there to fill whole lines.
 */
#if IS_NVIDIA
static inline uint read_key(global const uint *from) {
    uint key;
    __asm__("ld.global.cs.u32 %0, [%1];" : "=r"(key) : "l"(from));
    return key;
}

static inline ulong read_value(global const ulong *from) {
    ulong value;
    __asm__("ld.global.cs.u64 %0, [%1];" : "=l"(value) : "l"(from));
    return value;
}
#else
#define read_key(from) (*(from))
#define read_value(from) (*(from))
#endif

/* A tile is sorted in local memory first, so that equal digits leave in runs. That memory holds the
 * warps' counts, then the keys, and then the values. */
kernel void move_pairs(global const uint *restrict keys, global const ulong *restrict values,
                       ulong first_value, uint count, uint shift, global const uint *counts,
                       global const uint *totals, global uint *restrict to_keys,
                       global ulong *restrict to_values) {
    local ulong sorted_values[TILE];
    local uint distances[DIGITS];
    local uint *sorted_keys = (local uint *)sorted_values;
    local uint *seen = sorted_keys, *marks = seen + WARPS * DIGITS;
    local ulong *scratch = sorted_values + WARPS * DIGITS;
    uint id = get_local_id(0), warp = id / LANES, tile = get_group_id(0) * TILE;
    uint start = tile + warp * LANES * PER_ITEM + id % LANES, key[PER_ITEM], rank[PER_ITEM];
    EACH_PAIR(n) {
        key[n] = start + n * LANES < count ? read_key(keys + start + n * LANES) : NO_KEY;
    }
    for (uint i = id; i < 2 * WARPS * DIGITS; i += GROUP_SIZE)
        seen[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_PAIR(n) {
        rank[n] = rank_in_warp(DIGIT_OF(key[n]), key[n] != NO_KEY, seen + warp * DIGITS,
                               marks + warp * DIGITS);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    ulong kept = place_digits(seen, counts, totals, distances, scratch);
    EACH_PAIR(n) {
        rank[n] += seen[warp * DIGITS + DIGIT_OF(key[n])];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    EACH_PAIR(n) {
        if (key[n] != NO_KEY)
            sorted_keys[rank[n]] = key[n];
        else
            rank[n] = TILE;
    }
    ulong value[PER_ITEM];
    EACH_PAIR(n) {
        value[n] = rank[n] < TILE ? read_value(values + first_value + start + n * LANES) : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint digits[(PER_ITEM + 3) / 4] = {0}; /* a byte for each of the item's sorted pairs */
    EACH_PAIR(n) {
        uint i = n * GROUP_SIZE + id;
        if (i < (uint)kept) {
            uint digit = DIGIT_OF(sorted_keys[i]);
            digits[n / 4] |= digit << n % 4 * 8;
            to_keys[distances[digit] + i] = sorted_keys[i];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    EACH_PAIR(n) {
        if (rank[n] < TILE)
            sorted_values[rank[n]] = value[n];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_PAIR(n) {
        uint i = n * GROUP_SIZE + id;
        if (i < (uint)kept)
            to_values[distances[digits[n / 4] >> n % 4 * 8 & 0xff] + i] = sorted_values[i];
    }
    for (uint i = max(tile, (uint)(kept >> 32)) + id; i < min(tile + TILE, count); i += GROUP_SIZE)
        to_keys[i] = NO_KEY;
}
