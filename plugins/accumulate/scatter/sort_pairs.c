#include "back_ends.h"

#include <pixtally/kernel.h>

#include "base/sizes.h"

extern const pt_program pt_program_sort_pairs;

/* The first two are as in sort_pairs.cl. */
enum { DIGITS = 256, PER_ITEM = 8, DIGIT_BITS = 8 };

/* On a GPU, small shares make the groups that run together write next to each other. */
enum { GROUPS_PER_GPU_UNIT = 400, GROUPS_PER_CORE = 8 };

static pt_kernel *kernel(pt_queue *queue, const char *name) {
    return pt_kernel_get(queue, &pt_program_sort_pairs, name, NULL, NULL);
}

pt_pairs pt_pairs_new(pt_queue *queue, size_t count) {
    return (pt_pairs){pt_buffer_new(queue, count * sizeof(uint32_t)),
                      pt_buffer_new(queue, count * sizeof(uint64_t))};
}

void pt_pairs_free(pt_queue *queue, pt_pairs *pairs) {
    pt_buffer_free(queue, &pairs->keys);
    pt_buffer_free(queue, &pairs->values);
}

void pt_pairs_sort(pt_queue *queue, pt_pairs *pairs, uint32_t count, uint32_t largest) {
    const pt_device_info *device = pt_queue_device(queue);
    size_t items = device->group_size;
    size_t most_groups =
        device->compute_units * (device->is_gpu ? GROUPS_PER_GPU_UNIT : GROUPS_PER_CORE);
    uint32_t share = (uint32_t)pt_round_up(pt_divide_up(count, most_groups), items * PER_ITEM);
    uint32_t groups = (uint32_t)pt_divide_up(count, share);
    pt_grid grid = {{groups}, {items}};
    pt_buffer *counts = pt_buffer_new(queue, DIGITS * groups * sizeof(uint32_t));
    pt_buffer *totals = pt_buffer_new(queue, DIGITS * sizeof(uint32_t));
    pt_pairs to = pt_pairs_new(queue, count);

    for (uint32_t shift = 0; shift == 0 || (uint64_t)largest >> shift; shift += DIGIT_BITS) {
        PT_LAUNCH(queue, kernel(queue, "count_digits"), grid, PT_BUFFER(pairs->keys),
                  PT_VALUE(uint32_t, count), PT_VALUE(uint32_t, share), PT_VALUE(uint32_t, shift),
                  PT_BUFFER(counts));
        PT_LAUNCH(queue, kernel(queue, "scan_counts"), ((pt_grid){{DIGITS}, {items}}),
                  PT_BUFFER(counts), PT_VALUE(uint32_t, groups), PT_BUFFER(totals));
        PT_LAUNCH(queue, kernel(queue, "move_pairs"), grid, PT_BUFFER(pairs->keys),
                  PT_BUFFER(pairs->values), PT_VALUE(uint32_t, count), PT_VALUE(uint32_t, share),
                  PT_VALUE(uint32_t, shift), PT_BUFFER(counts), PT_BUFFER(totals),
                  PT_BUFFER(to.keys), PT_BUFFER(to.values));
        pt_pairs spent = *pairs;
        *pairs = to;
        to = spent;
    }
    pt_pairs_free(queue, &to);
    pt_buffer_free(queue, &counts);
    pt_buffer_free(queue, &totals);
}
