/* The strategies that work on a whole slice's planes. After a first round on every pixel, they keep
 * a list of survivors, and differ in who decides on the next round. */
#include "cascade/device.h"

#include <pixtally/compact.h>

#include "base/sizes.h"

extern const pt_program pt_program_cascade;
extern const pt_program pt_program_cascade_nested;

/* `hybrid` turns to the CPU once no more than one pixel in this many is left. */
#define FEW_SURVIVORS 64

/* Rows that a work-item takes in turn, which spreads the cost of its group's tally. */
#define ROWS_EACH 8

typedef struct survivor_lists {
    pt_buffer *flags;
    pt_buffer *lists[2]; /* round r reads lists[r % 2] */
    pt_buffer *counts;   /* a uint64_t for each round's list; the first is nested's error code */
    uint64_t most;
} survivor_lists;

static pt_array list_of(const survivor_lists *survivors, uint32_t round) {
    return (pt_array){survivors->lists[round % 2], 0, PT_U32};
}

static pt_array count_of(const survivor_lists *survivors, uint32_t round) {
    return (pt_array){survivors->counts, round * sizeof(uint64_t), PT_U64};
}

static void run_all_pixels(const cascade_device *device, const pt_band *input,
                           const pt_buffer *planes, pt_buffer *flags, const pt_band *mask) {
    bool direct = device->strategy == CASCADE_DIRECT;
    size_t warps = pt_queue_device(device->queue)->group_size / CASCADE_LANE_STEP;
    pt_grid grid = {{direct ? pt_divide_up(device->slice.width, CASCADE_LANE_STEP)
                            : device->slice.columns / CASCADE_TILE_WIDTH,
                     pt_divide_up(device->slice.rows, warps * ROWS_EACH)},
                    {CASCADE_LANE_STEP, warps}};
    PT_LAUNCH(device->queue,
              cascade_kernel(device, &pt_program_cascade,
                             direct ? "cascade_direct" : "cascade_first", ""),
              grid, CASCADE_ARGUMENTS(device, mask), PT_BAND(input), PT_BUFFER(planes),
              PT_BUFFER(flags), PT_VALUE(uint32_t, ROWS_EACH));
}

static void run_listed(const cascade_device *device, const pt_buffer *planes,
                       survivor_lists *survivors, const pt_band *mask) {
    pt_queue *queue = device->queue;
    const cascade_program *program = device->program;
    uint64_t few = (uint64_t)device->slice.width * device->slice.rows / FEW_SURVIVORS;
    for (uint32_t round = 1; round < program->round_count; round++) {
        bool last = round + 1 == program->round_count;
        pt_array list = list_of(survivors, round), count = count_of(survivors, round);
        if (device->strategy != CASCADE_RESIDENT &&
            (!pt_buffer_read(queue, count.buffer, count.offset, &survivors->most,
                             sizeof(uint64_t)) ||
             survivors->most == 0))
            return;
        if (device->strategy == CASCADE_HYBRID && (last || survivors->most <= few)) {
            cascade_finish_on_cpu(device, planes, list.buffer, survivors->most,
                                  program->round_ends[round - 1], mask);
            return;
        }
        PT_LAUNCH(queue, cascade_kernel(device, &pt_program_cascade, "cascade_listed", ""),
                  cascade_list_grid(device, survivors->most), CASCADE_ARGUMENTS(device, mask),
                  PT_BUFFER(planes), PT_BUFFER(list.buffer), PT_BUFFER(count.buffer),
                  PT_BUFFER(survivors->flags), PT_VALUE(uint32_t, round));
        if (!last)
            pt_compact(queue, list_of(survivors, round + 1), list,
                       (pt_selection){survivors->flags, 0, PT_SELECT_FLAGS},
                       (pt_count){survivors->most, count.buffer, count.offset},
                       count_of(survivors, round + 1));
    }
}

static void run_nested(const cascade_device *device, const pt_buffer *planes,
                       const survivor_lists *survivors, const pt_band *mask) {
    pt_queue *queue = device->queue;
    const char *standard = pt_queue_enable_nesting(queue);
    if (pt_queue_failed(queue))
        return;
    PT_LAUNCH(queue, cascade_kernel(device, &pt_program_cascade_nested, "cascade_nested", standard),
              ((pt_grid){{1}, {1}}), CASCADE_ARGUMENTS(device, mask), PT_BUFFER(planes),
              PT_BUFFER(survivors->lists[0]), PT_BUFFER(survivors->lists[1]),
              PT_BUFFER(survivors->counts));
    int64_t code = 0;
    if (pt_buffer_read(queue, survivors->counts, 0, &code, sizeof code) && code != 0)
        pt_fail(pt_queue_error(queue), PT_ERROR_DEVICE,
                "the device could not launch a round itself (error %d); try {{strategy=resident}}",
                (int)code);
}

void cascade_run_rounds(const cascade_device *device, const pt_band *input, const pt_buffer *planes,
                        const pt_band *mask) {
    if (device->program->round_count == 1) {
        run_all_pixels(device, input, planes, NULL, mask);
        return;
    }
    pt_queue *queue = device->queue;
    size_t most = (size_t)device->slice.columns * device->slice.rows;
    size_t count_bytes = CASCADE_MAX_ROUNDS * sizeof(uint64_t);
    survivor_lists survivors = {pt_buffer_new(queue, most),
                                {pt_buffer_new(queue, most * sizeof(uint32_t)),
                                 pt_buffer_new(queue, most * sizeof(uint32_t))},
                                pt_buffer_new(queue, count_bytes),
                                most};
    if (device->strategy == CASCADE_NESTED)
        pt_buffer_zero(queue, survivors.counts, 0, count_bytes);
    run_all_pixels(device, input, planes, survivors.flags, mask);
    pt_compact_indices(queue, list_of(&survivors, 1),
                       (pt_selection){survivors.flags, 0, PT_SELECT_FLAGS},
                       (pt_count){.most = most}, count_of(&survivors, 1));
    if (device->strategy == CASCADE_NESTED)
        run_nested(device, planes, &survivors, mask);
    else
        run_listed(device, planes, &survivors, mask);
    pt_buffer_free(queue, &survivors.counts);
    pt_buffer_free(queue, &survivors.lists[1]);
    pt_buffer_free(queue, &survivors.lists[0]);
    pt_buffer_free(queue, &survivors.flags);
}
