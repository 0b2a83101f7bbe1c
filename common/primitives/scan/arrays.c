#include "primitives/scan/arrays.h"

#include "base/sizes.h"

#include <inttypes.h>

/* Each group adds up the totals of all before it, which saves a launch but bounds their number. */
#define GPU_SHARES 8192
#define SHARES_PER_CORE 4

/* The wait for a turn is usually shorter than a sleep and a wake-up. */
#define RELAY_SPINS 20000

bool pt_array_check(pt_queue *queue, const char *what, const pt_buffer *buffer, size_t offset,
                    uint64_t count, size_t size) {
    if (pt_queue_failed(queue))
        return false;
    if (!buffer)
        return pt_fail(pt_queue_error(queue), PT_ERROR_ARGUMENT, "%s has no buffer", what);
    if (offset % size)
        return pt_fail(pt_queue_error(queue), PT_ERROR_ARGUMENT,
                       "%s starts at byte %zu, which is not a multiple of %zu", what, offset, size);
    uint64_t needed = pt_plus(offset, pt_times(count, size));
    if (needed > pt_buffer_size(buffer))
        return pt_fail(pt_queue_error(queue), PT_ERROR_ARGUMENT,
                       "%s needs %" PRIu64 " bytes, but its buffer has %zu", what, needed,
                       pt_buffer_size(buffer));
    return true;
}

bool pt_count_check(pt_queue *queue, pt_count count) {
    return !count.buffer ||
           pt_array_check(queue, "the count", count.buffer, count.offset, 1, sizeof(uint64_t));
}

void *pt_array_host(pt_array array) {
    return array.buffer ? (char *)pt_buffer_host(array.buffer) + array.offset : NULL;
}

uint64_t pt_count_host(pt_count count) {
    if (!count.buffer)
        return count.most;
    const uint64_t *stored = pt_buffer_host(count.buffer);
    return pt_min(count.most, stored[count.offset / sizeof *stored]);
}

pt_grid pt_share_grid(const pt_queue *queue, uint64_t most, size_t per_item) {
    const pt_device_info *device = pt_queue_device(queue);
    uint64_t tiles = pt_divide_up(most, device->group_size * per_item);
    uint64_t limit = device->is_gpu ? GPU_SHARES : SHARES_PER_CORE * device->compute_units;
    return (pt_grid){{pt_clamp(tiles, 1, limit)}, {device->group_size}};
}

uint64_t pt_relay_pass(pt_relay *relay, size_t task, uint64_t amount) {
    for (unsigned spins = 0; spins < RELAY_SPINS && relay->turn != task; spins++)
        continue;
    pthread_mutex_lock(&relay->lock);
    while (relay->turn != task)
        pthread_cond_wait(&relay->moved, &relay->lock);
    uint64_t before = relay->total;
    relay->total += amount;
    relay->turn = task + 1;
    pthread_mutex_unlock(&relay->lock);
    pthread_cond_broadcast(&relay->moved);
    return before;
}

uint64_t pt_relay_end(pt_relay *relay) {
    pthread_cond_destroy(&relay->moved);
    pthread_mutex_destroy(&relay->lock);
    return relay->total;
}
