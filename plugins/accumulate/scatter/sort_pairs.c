#include "back_ends.h"

#include <pixtally/kernel.h>

#include "base/sizes.h"

extern const pt_program pt_program_sort_pairs;

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };
enum { COUNTED = 8 }; /* the tiles that one work-group counts */

/* Large tiles write longer runs. A pair takes 8 bytes of local memory, and ranking needs the room
 * of 10 pairs an item. */
static uint32_t pairs_per_item(const pt_device_info *device) {
    return device->is_gpu && device->local_bytes >= 48 * PT_KIB ? 22 : 10;
}

static pt_kernel *kernel(pt_queue *queue, const char *name) {
    return pt_kernel_get(queue, &pt_program_sort_pairs, name, NULL, "-DCOUNTED=%d -DPER_ITEM=%u",
                         COUNTED, pairs_per_item(pt_queue_device(queue)));
}

pt_pairs pt_pairs_new(pt_queue *queue, size_t count) {
    return (pt_pairs){pt_buffer_new(queue, count * sizeof(uint32_t)),
                      pt_buffer_new(queue, count * sizeof(uint64_t))};
}

void pt_pairs_free(pt_queue *queue, pt_pairs *pairs) {
    pt_buffer_free(queue, &pairs->keys);
    pt_buffer_free(queue, &pairs->values);
}

static pt_pairs sorted_by_digit(pt_queue *queue, pt_pairs from, size_t first_value, uint32_t count,
                                uint32_t shift) {
    const pt_device_info *device = pt_queue_device(queue);
    size_t items = device->group_size;
    uint32_t groups = (uint32_t)pt_divide_up(count, items * pairs_per_item(device));
    pt_grid grid = {{groups}, {items}};
    pt_buffer *counts = pt_buffer_new(queue, (size_t)groups * DIGITS * sizeof(uint32_t));
    pt_buffer *totals = pt_buffer_new(queue, DIGITS * sizeof(uint32_t));
    pt_pairs to = pt_pairs_new(queue, count);
    PT_LAUNCH(queue, kernel(queue, "count_digits"),
              ((pt_grid){{pt_divide_up(groups, COUNTED)}, {items}}), PT_BUFFER(from.keys),
              PT_VALUE(uint32_t, count), PT_VALUE(uint32_t, groups), PT_VALUE(uint32_t, shift),
              PT_BUFFER(counts));
    PT_LAUNCH(queue, kernel(queue, "scan_counts"), ((pt_grid){{DIGITS}, {items}}),
              PT_BUFFER(counts), PT_VALUE(uint32_t, groups), PT_BUFFER(totals));
    PT_LAUNCH(queue, kernel(queue, "move_pairs"), grid, PT_BUFFER(from.keys),
              PT_BUFFER(from.values), PT_VALUE(uint64_t, first_value), PT_VALUE(uint32_t, count),
              PT_VALUE(uint32_t, shift), PT_BUFFER(counts), PT_BUFFER(totals), PT_BUFFER(to.keys),
              PT_BUFFER(to.values));
    pt_buffer_free(queue, &counts);
    pt_buffer_free(queue, &totals);
    return to;
}

pt_pairs pt_pairs_sorted(pt_queue *queue, pt_pairs pairs, size_t first_value, uint32_t count,
                         uint32_t largest) {
    pt_pairs sorted = sorted_by_digit(queue, pairs, first_value, count, 0);
    for (uint32_t shift = DIGIT_BITS; (uint64_t)largest >> shift; shift += DIGIT_BITS) {
        pt_pairs next = sorted_by_digit(queue, sorted, 0, count, shift);
        pt_pairs_free(queue, &sorted);
        sorted = next;
    }
    return sorted;
}
