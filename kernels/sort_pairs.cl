/* One pass of a stable radix sort of 32-bit keys with 64-bit values. Each work-group owns `share`
 * consecutive pairs, and `counts` has a row for each digit with a place for each group. */
#include "parts/scan.cl"

#define DIGITS 256
#define PER_ITEM 8
#define TILE (GROUP_SIZE * PER_ITEM)
#define HALF_DIGITS 16

kernel void count_digits(global const uint *keys, uint count, uint share, uint shift,
                         global uint *counts) {
    local uint seen[DIGITS];
    uint id = get_local_id(0), group = get_group_id(0), end = min(count, (group + 1) * share);
    for (uint digit = id; digit < DIGITS; digit += GROUP_SIZE)
        seen[digit] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint i = group * share + 4 * id;
    for (; i + 4 <= end; i += 4 * GROUP_SIZE) {
        uint4 digits = ((global const uint4 *)keys)[i / 4] >> shift & (DIGITS - 1);
        atomic_inc(&seen[digits.x]);
        atomic_inc(&seen[digits.y]);
        atomic_inc(&seen[digits.z]);
        atomic_inc(&seen[digits.w]);
    }
    for (; i < end; i++)
        atomic_inc(&seen[keys[i] >> shift & (DIGITS - 1)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint digit = id; digit < DIGITS; digit += GROUP_SIZE)
        counts[digit * get_num_groups(0) + group] = seen[digit];
}

/* Turns a row of `counts` into exclusive sums, with its total in `totals`. */
kernel void scan_counts(global uint *counts, uint groups, global uint *totals) {
    local uint scratch[SCAN_SCRATCH];
    global uint *row = counts + get_group_id(0) * groups;
    uint id = get_local_id(0), each = (groups + GROUP_SIZE - 1) / GROUP_SIZE;
    uint end = min(groups, (id + 1) * each), sum = 0, total;
    for (uint i = id * each; i < end; i++)
        sum += row[i];
    sum = group_scan32(sum, scratch, &total);
    for (uint i = id * each; i < end; i++) {
        uint next = row[i];
        row[i] = sum;
        sum += next;
    }
    if (id == 0)
        totals[get_group_id(0)] = total;
}

/* Spreads a work-item's consecutive words over the banks of local memory. */
#define SPACED(i) ((i) + (i) / 32)
#define RANK_WORDS (HALF_DIGITS / 2)

/* Sorts the tile's entries by four bits. Each work-item counts its own entries in a column of
 * `ranks`, where a word holds the counts for h and for h + 8. */
GROUP_FUNCTION void sort_tile(local uint *entries, uint shift, local uint *ranks,
                              local uint *scratch) {
    uint id = get_local_id(0), mine[PER_ITEM], before[PER_ITEM];
    for (uint word = 0; word < RANK_WORDS; word++)
        ranks[SPACED(word * GROUP_SIZE + id)] = 0;
    for (uint i = 0; i < PER_ITEM; i++) {
        mine[i] = entries[SPACED(id * PER_ITEM + i)];
        uint place = SPACED((mine[i] >> shift & 7) * GROUP_SIZE + id);
        before[i] = ranks[place];
        ranks[place] = before[i] + (mine[i] >> shift & 8 ? 0x10000 : 1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint words[RANK_WORDS], sum = 0, total;
    for (uint i = 0; i < RANK_WORDS; i++)
        sum += words[i] = ranks[SPACED(id * RANK_WORDS + i)];
    sum = group_scan32(sum, scratch, &total);
    for (uint i = 0; i < RANK_WORDS; i++) {
        ranks[SPACED(id * RANK_WORDS + i)] = sum;
        sum += words[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint lower = total & 0xffff;
    for (uint i = 0; i < PER_ITEM; i++) {
        uint both = before[i] + ranks[SPACED((mine[i] >> shift & 7) * GROUP_SIZE + id)];
        uint rank = mine[i] >> shift & 8 ? (both >> 16) + lower : both & 0xffff;
        entries[SPACED(rank)] = mine[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* Tiles are sorted in local memory first, so that equal digits leave in runs. An entry is a digit
 * above the pair's place in the tile. */
kernel void move_pairs(global const uint *restrict keys, global const ulong *restrict values,
                       uint count, uint share, uint shift, global const uint *counts,
                       global const uint *totals, global uint *restrict to_keys,
                       global ulong *restrict to_values) {
    local uint entries[SPACED(TILE)];
    local ulong staged[TILE];
    local uint *ranks = (local uint *)staged; /* never both in use */
    local uint scratch[SCAN_SCRATCH], next[DIGITS], shifts[DIGITS];
    uint id = get_local_id(0), group = get_group_id(0), end = min(count, (group + 1) * share);

    const uint each = DIGITS / GROUP_SIZE;
    uint sum = 0, total;
    for (uint digit = id * each; digit < (id + 1) * each; digit++)
        sum += totals[digit];
    sum = group_scan32(sum, scratch, &total);
    for (uint digit = id * each; digit < (id + 1) * each; digit++) {
        next[digit] = sum + counts[digit * get_num_groups(0) + group];
        sum += totals[digit];
    }

    for (uint start = group * share; start < end; start += TILE) {
        uint size = min(end - start, (uint)TILE), key[PER_ITEM], entry[PER_ITEM], last_of_run = 0;
        ulong value[PER_ITEM];
        for (uint n = 0; n < PER_ITEM; n++) {
            uint i = n * GROUP_SIZE + id;
            key[n] = i < size ? keys[start + i] : UINT_MAX;
            value[n] = i < size ? values[start + i] : 0;
        }
        for (uint n = 0; n < PER_ITEM; n++) {
            uint i = n * GROUP_SIZE + id;
            entries[SPACED(i)] = (key[n] >> shift & (DIGITS - 1)) << 16 | i;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint bits = 16; bits < 24; bits += 4)
            sort_tile(entries, bits, ranks, scratch);

        for (uint n = 0; n < PER_ITEM; n++) {
            uint i = n * GROUP_SIZE + id, digit = (entry[n] = entries[SPACED(i)]) >> 16;
            if (i == 0 || entries[SPACED(i - 1)] >> 16 != digit)
                shifts[digit] = next[digit] - i;
            if (i + 1 >= size || entries[SPACED(i + 1)] >> 16 != digit)
                last_of_run |= 1 << n;
            staged[i] = value[n];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint n = 0; n < PER_ITEM; n++)
            entries[n * GROUP_SIZE + id] = key[n];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint n = 0; n < PER_ITEM; n++) {
            uint i = n * GROUP_SIZE + id, digit = entry[n] >> 16, from = entry[n] & 0xffff;
            if (i < size) {
                uint to = shifts[digit] + i;
                to_keys[to] = entries[from];
                to_values[to] = staged[from];
                if (last_of_run >> n & 1)
                    next[digit] = to + 1;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
