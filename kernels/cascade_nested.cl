/* The pixel cascade's later rounds, each launched by the device at the size of its list. OpenCL C
 * 2.0. The lists need no order, as the result is the mask. */
#define PLANE_SPACE global
#include "parts/cascade_stages.cl"

#define NESTED_PARAMETERS                                                                          \
    cascade_slice slice, global const cascade_program *program, global uint *totals, BAND(mask),   \
        global const SAMPLE *planes, global uint *list, global uint *next_list,                    \
        global ulong *counts, uint round
#define NESTED_ARGUMENTS(list, next_list, round)                                                   \
    slice, program, totals, mask, mask_offset, mask_pitch, planes, list, next_list, counts, round

static void launch_round(NESTED_PARAMETERS);

static void note_failure(global ulong *counts, int code) {
    if (code != CLK_SUCCESS)
        counts[0] = (ulong)(long)code;
}

static void run_round(NESTED_PARAMETERS, local uint *tally) {
    stage_table table = open_table(program, tally);
    uint first = program->round_ends[round - 1], end = program->round_ends[round];
    bool last = end == table.stage_count;
    if (get_global_id(0) < counts[round]) {
        uint entry = list[get_global_id(0)];
        uint alive = run_stages(table, planes + listed_place(slice, entry), 1, 1, first, end);
        if (alive && last)
            LISTED_MASK(entry) = 255;
        else if (alive)
            next_list[atomic_inc((global uint *)&counts[round + 1])] = entry;
    }
    close_table(table, totals);
    /* The next list's size is known only when this whole launch has ended. */
    if (get_global_id(0) == 0 && !last)
        note_failure(
            counts,
            enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{
              launch_round(NESTED_ARGUMENTS(next_list, list, round + 1));
            }));
}

static void launch_round(NESTED_PARAMETERS) {
    size_t items = (counts[round] + GROUP_SIZE - 1) / GROUP_SIZE * GROUP_SIZE;
    uint tally_bytes = (program->stage_count - program->counted_from) * sizeof(uint);
    if (items > 0)
        note_failure(counts, enqueue_kernel(
                                 get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL,
                                 ndrange_1D(items, GROUP_SIZE),
                                 ^(local void *tally) {
                                   run_round(NESTED_ARGUMENTS(list, next_list, round), tally);
                                 },
                                 tally_bytes));
}

kernel void cascade_nested(CASCADE_PARAMETERS, global const SAMPLE *planes, global uint *even_list,
                           global uint *odd_list, global ulong *counts) {
    launch_round(NESTED_ARGUMENTS(odd_list, even_list, 1));
}
