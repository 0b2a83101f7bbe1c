/* A trained cascade. One build serves every sample type, as only the first kernels read samples. */

#include "shared/trained.h"

kernel void trained_amounts(trained_input input, uint channel, BAND(from), BAND(to), uint width,
                            ulong rows) {
    uint x = get_global_id(0);
    for (ulong y = get_global_id(1); x < width && y < rows; y += get_global_size(1))
        ((global float *)ROW(to, y))[x] = trained_amount(input, ROW(from, y), x, channel);
}

/* Fills the source planes with their margins, and the plane at `presence` unless that is 0. */
kernel void trained_sources(trained_slice slice, trained_input input, BAND(in),
                            global const trained_source *sources, uint count,
                            global short *restrict planes, uint presence) {
    uint column = get_global_id(0), first = get_global_id(1) * TRAINED_RUN_ROWS;
    long x = trained_mirror(slice.x + column - slice.left, slice.width);
    for (uint row = first; row < min(first + TRAINED_RUN_ROWS, slice.rows + 2 * slice.above);
         row++) {
        long y = trained_mirror(slice.top + row - slice.above, slice.height);
        uint at = row * slice.pitch + column;
        bool is_present = true;
        for (uint i = 0; i < count; i++) {
            trained_source source = sources[i];
            float amount = trained_amount(input, ROW(in, y - slice.input_top), x, source.channel);
            planes[i * slice.plane_step + at] = trained_level(source, amount);
            is_present &= amount == amount;
        }
        if (presence)
            planes[presence + at] = is_present;
    }
}

/* trained_combine, for a run of levels in pairs. No sum carries into the next level. */
static inline uint4 combine(uint kind, uint4 a, uint4 b, uint4 c) {
    if (kind == TRAINED_BLUR)
        return a + b + b + c;
    short8 p = as_short8(a), q = as_short8(b), r = as_short8(c);
    return as_uint4(kind == TRAINED_MIN ? min(min(p, q), r) : max(max(p, q), r));
}

/* Combines run `x` of a row with the levels `step` to either side, from whole runs alone. What is
 * made of the first and last run of a row lies past the margin, if it is wrong. */
static inline uint4 combine_across(uint kind, global const uint4 *row, uint x, uint runs,
                                   uint step) {
    uint apart = max(step / TRAINED_RUN, 1U);
    uint4 before = row[x - min(x, apart)], middle = row[x], after = row[min(x + apart, runs - 1)];
    if (step == 4) {
        before = (uint4)(before.hi, middle.lo);
        after = (uint4)(middle.hi, after.lo);
    } else if (step < 4) {
        before = (uint4)(before.w, middle.xyz);
        after = (uint4)(middle.yzw, after.x);
    }
    if (step == 1) {
        short8 levels = as_short8(middle);
        before = as_uint4((short8)(as_short8(before).s1, levels.s012, levels.s3456));
        after = as_uint4((short8)(levels.s1234, levels.s567, as_short8(after).s6));
    }
    return combine(kind, before, middle, after);
}

/* Makes one plane from others. A work-item's rows are `step` apart, so that they share the rows
 * that they read. */
kernel void trained_derive(trained_slice slice, global uint4 *planes, uint kind, uint step,
                           uint margin, uint from, uint other, uint to) {
    uint x = get_global_id(0), down = get_global_id(1), runs = slice.pitch / TRAINED_RUN;
    uint y = slice.above - margin + (down & -step) * TRAINED_RUN_ROWS + (down & (step - 1));
    uint end = slice.above + slice.rows + margin, plane_runs = slice.plane_step / TRAINED_RUN;
    if (x >= runs || y >= end)
        return;
    global const uint4 *restrict source = planes + from * plane_runs;
    global uint4 *restrict made = planes + to * plane_runs + x;
    if (kind == TRAINED_DISTANCE) {
        for (uint row = y; row < min(y + TRAINED_RUN_ROWS, end); row++) {
            ushort8 gaps = abs(as_short8(source[row * runs + x]) -
                               as_short8(planes[other * plane_runs + row * runs + x]));
            made[row * runs] = as_uint4(min(gaps * (ushort)4, (ushort8)TRAINED_TOP_LEVEL));
        }
        return;
    }
    uint4 across[TRAINED_RUN_ROWS + 2];
#pragma unroll
    for (uint i = 0; i < TRAINED_RUN_ROWS + 2; i++)
        across[i] = combine_across(kind, source + min(y + i * step - step, end + step - 1) * runs,
                                   x, runs, step);
#pragma unroll
    for (uint i = 0; i < TRAINED_RUN_ROWS; i++) {
        uint4 levels = combine(kind, across[i], across[i + 1], across[i + 2]);
        if (kind == TRAINED_BLUR)
            levels = (levels + 0x00080008U) >> 4 & 0x0fff0fffU;
        if (y + i * step < end)
            made[(y + i * step) * runs] = levels;
    }
}

static inline void measure_features(global const trained_probe *probes, uint count,
                                    global const short *pixel, local char *features) {
    features[0] = 0;
    for (uint i = 0; i < count; i++) {
        trained_probe probe = probes[i];
        features[i / 4 * 4 * GROUP_SIZE + i % 4] =
            trained_byte(trained_measure(probe.kind, &probe, pixel), probe.offset, probe.shift);
    }
}

static inline int leaf_of(global const int *tree, local const char *features) {
    uint node = 1;
#pragma unroll
    for (uint level = 0; level < TRAINED_DEPTH; level++) {
        int split = tree[node];
        node = 2 * node + (features[split >> 8] > (char)split);
    }
    return tree[node];
}

#define UNDECIDED 0xffffffffU

/* Returns twice the stage that decides the pixel, plus 1 if that accepts it. */
static inline uint run_stages(trained_round round, global const trained_stage *stages,
                              global const int *nodes, local const char *features, int *score) {
    uint verdict = UNDECIDED;
    for (uint i = round.first_stage; i < round.end_stage; i++) {
        trained_stage stage = stages[i];
#pragma unroll 2
        for (uint tree = stage.first_tree; tree < stage.end_tree; tree++)
            *score += leaf_of(nodes + tree * 2 * TRAINED_LEAVES, features);
        if (verdict == UNDECIDED && (*score < stage.exits.reject || *score > stage.exits.accept))
            verdict = 2 * i + (*score > stage.exits.accept);
        if (verdict != UNDECIDED && !round.runs_every_tree)
            break;
    }
    return verdict;
}

/* The first round takes every pixel, a block for each work-group, and each other round the list of
 * the one before. A group appends its undecided pixels to the next list together, so neighbours
 * stay neighbours. The order of the groups varies, but no result depends on it. */
kernel void trained_run_round(trained_slice slice, trained_round round,
                              global const short *restrict planes,
                              global const trained_probe *restrict probes,
                              global const trained_stage *restrict stages,
                              global const int *restrict nodes, global const uint2 *restrict list,
                              global uint2 *restrict next_list, global uint *lengths,
                              global uint *tally, BAND(mask), local char *all_features) {
    local uint decided[2 * TRAINED_MAX_STAGES], kept, kept_start;
    const uint item = get_local_id(0), block_rows = GROUP_SIZE / TRAINED_BLOCK_COLUMNS;
    for (uint i = item; i < 2 * TRAINED_MAX_STAGES; i += GROUP_SIZE)
        decided[i] = 0;
    if (item == 0)
        kept = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    local char *features = all_features + 4 * item;
    uint across = (slice.columns + TRAINED_BLOCK_COLUMNS - 1) / TRAINED_BLOCK_COLUMNS;
    uint length = round.index ? lengths[round.index] : 0;
    uint blocks = round.index ? (length + GROUP_SIZE - 1) / GROUP_SIZE
                              : across * ((slice.rows + block_rows - 1) / block_rows);
    for (uint block = get_group_id(0); block < blocks; block += get_num_groups(0)) {
        uint x = slice.columns, y = 0, place = UNDECIDED;
        int score = 0;
        if (!round.index) {
            x = block % across * TRAINED_BLOCK_COLUMNS + item % TRAINED_BLOCK_COLUMNS;
            y = block / across * block_rows + item / TRAINED_BLOCK_COLUMNS;
        } else if (block * GROUP_SIZE + item < length) {
            uint2 entry = list[block * GROUP_SIZE + item];
            x = entry.x & 0xffff;
            y = entry.x >> 16;
            score = as_int(entry.y);
        }
        if (x < slice.columns && y < slice.rows) {
            global const short *pixel = planes + (y + slice.above) * slice.pitch + x + slice.left;
            uint verdict = 0;
            if (!round.presence || pixel[round.presence]) {
                measure_features(probes + round.first_probe, round.probe_count, pixel, features);
                verdict = run_stages(round, stages, nodes, features, &score);
            }
            if (verdict == UNDECIDED)
                place = atomic_inc(&kept);
            else
                atomic_inc(&decided[verdict]);
            /* The first round writes whole lines of the mask, which costs less than parts. */
            bool is_accepted = verdict != UNDECIDED && verdict & 1;
            if (!round.index || is_accepted)
                ROW(mask, y)[slice.x + x] = is_accepted ? 255 : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item == 0 && kept) {
            kept_start = atomic_add(&lengths[round.index + 1], kept);
            kept = 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (place != UNDECIDED)
            next_list[kept_start + place] = (uint2)(y << 16 | x, as_uint(score));
    }

    /* Each total is two words, the low one first. */
    for (uint i = item; i < 2 * TRAINED_MAX_STAGES; i += GROUP_SIZE)
        if (decided[i] && atomic_add(&tally[2 * i], decided[i]) > ~decided[i])
            atomic_inc(&tally[2 * i + 1]);
}
