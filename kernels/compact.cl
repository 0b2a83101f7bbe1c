/* Stable compaction of VALUEs: count each share's bits, then scatter. A tile has a word an item. */
#include "parts/scan.cl"
#include "parts/shares.cl"

#define TILE (GROUP_SIZE * 32)

/* Loads that an item starts before its first store. */
#define IN_FLIGHT (IS_GPU ? 32 : 2)

/* A bit for each byte that is not 0. */
static inline uint bits_of_four(uint flags) {
    uint high = (((flags & 0x7f7f7f7fU) + 0x7f7f7f7fU) | flags) & 0x80808080U;
    return high * 0x00204081U >> 28;
}

static inline uint bits_of_sixteen(uint4 flags) {
    return bits_of_four(flags.x) | bits_of_four(flags.y) << 4 | bits_of_four(flags.z) << 8 |
           bits_of_four(flags.w) << 12;
}

static inline uint pack_flags(global const uchar *flags, ulong start, ulong left) {
    if (start % 16 == 0 && left >= 32) {
        global const uint4 *vectors = (global const uint4 *)(flags + start);
        return bits_of_sixteen(vectors[0]) | bits_of_sixteen(vectors[1]) << 16;
    }
    uint word = 0;
    for (uint i = 0; i < min(left, 32UL); i++)
        word |= (uint)(flags[start + i] != 0) << i;
    return word;
}

static inline uint word_at(global const uint *words, ulong at, ulong end) {
    if (at >= end)
        return 0;
    return words[at / 32] & (end - at >= 32 ? ~0U : (1U << (end - at)) - 1);
}

/* Makes the words first, if there are flags. */
kernel void compact_totals(global const uchar *flags, ulong flags_at, global uint *words,
                           ulong words_at, COUNT(count), global ulong *totals) {
    local ulong scratch[SCAN_SCRATCH];
    ulong count = COUNT_OF(count), size = share_size(count, TILE);
    uint share = get_group_id(0);
    ulong end = min(count, (share + 1) * size), total = 0;
    for (ulong at = share * size + 32 * get_local_id(0); at < end; at += TILE) {
        uint word;
        if (flags)
            words[at / 32] = word = pack_flags(flags, flags_at + at, end - at);
        else
            word = word_at(words + words_at, at, end);
        total += popcount(word);
    }
    total = group_sum64(total, scratch);
    if (get_local_id(0) == 0)
        totals[share] = total;
}

/* Without `from`, it stores places. */
kernel void compact_shares(global VALUE *restrict to, ulong to_at, ulong room,
                           global const VALUE *restrict from, ulong from_at,
                           global const uint *words, ulong words_at, COUNT(count),
                           global const ulong *totals, global ulong *kept, ulong kept_at) {
    local ulong wide_scratch[SCAN_SCRATCH];
    local uint scratch[SCAN_SCRATCH];
    local uint2 ranked[GROUP_SIZE]; /* a word, and the bits set before it in the tile */
    ulong count = COUNT_OF(count), size = share_size(count, TILE);
    uint share = get_group_id(0), item = get_local_id(0);
    ulong end = min(count, (share + 1) * size), stored = 0;
    for (uint earlier = item; earlier < share; earlier += GROUP_SIZE)
        stored += totals[earlier];
    stored = group_sum64(stored, wide_scratch);

    for (ulong tile = share * size; tile < end; tile += TILE) {
        uint word = word_at(words + words_at, tile + 32 * item, end), total;
        uint rank = group_scan32(popcount(word), scratch, &total);
        ranked[item] = (uint2)(word, rank);
        barrier(CLK_LOCAL_MEM_FENCE);
        global VALUE *restrict out = to + to_at + stored;
        uint fit = (uint)min(sub_sat(room, stored), (ulong)TILE);
        if (total < TILE / 16 || tile + TILE > end) {
            for (; word && rank < fit; word &= word - 1, rank++) {
                ulong place = tile + 32 * item + popcount(~word & (word - 1));
                out[rank] = from ? from[from_at + place] : (VALUE)place;
            }
        } else {
            /* Neighbouring items take neighbouring values, so that loads and stores coalesce. */
            global const VALUE *in = from + from_at + tile + item;
            uint bit = 1U << item % 32;
            for (uint first = 0; first < TILE; first += IN_FLIGHT * GROUP_SIZE) {
                VALUE values[IN_FLIGHT];
#pragma unroll
                for (uint i = 0; i < IN_FLIGHT; i++)
                    values[i] = from ? in[first + i * GROUP_SIZE]
                                     : (VALUE)(tile + item + first + i * GROUP_SIZE);
#pragma unroll
                for (uint i = 0; i < IN_FLIGHT; i++) {
                    uint2 own = ranked[first / 32 + i * (GROUP_SIZE / 32) + item / 32];
                    uint at = own.y + popcount(own.x & (bit - 1));
                    if ((own.x & bit) && at < fit)
                        out[at] = values[i];
                }
            }
        }
        stored += total;
    }
    if (kept && item == 0 && share == get_num_groups(0) - 1)
        kept[kept_at] = stored;
}
