#include <pixtally/scan.h>

#include "base/sizes.h"
#include "primitives/scan/arrays.h"
#include "primitives/scan/cpu.h"
#include "runtime/queue.h"

extern const pt_program pt_program_scan;

/* Vectors of four that a work-item has in flight. */
#define GPU_ROWS 4
#define GPU_CHAINED_ROWS 16

static bool can_scan(pt_type type) {
    return type == PT_U32 || type == PT_I32 || type == PT_U64 || type == PT_I64;
}

static pt_kernel *scan_kernel(pt_queue *queue, const char *name, pt_type to, pt_type from,
                              unsigned rows) {
    bool widens = pt_type_size(to) > pt_type_size(from);
    const char *source = pt_type_size(from) == sizeof(uint64_t) ? "ulong"
                         : widens && from == PT_I32             ? "int"
                                                                : "uint";
    return pt_kernel_get(queue, &pt_program_scan, name, NULL, "-DFROM=%s -DBITS=%zu -DROWS=%u",
                         source, 8 * pt_type_size(to), rows);
}

/* One pass needs a sum and a flag in one atomic word, and an input that stays as it is. It pays
 * once there are tiles for every core. False if it did not run. */
static bool scan_in_one_pass(pt_queue *queue, pt_array to, pt_array from, pt_count count,
                             bool exclusive) {
    const pt_device_info *device = pt_queue_device(queue);
    size_t rows = device->is_gpu ? GPU_CHAINED_ROWS : 1;
    pt_grid grid = {{pt_divide_up(count.most, 4 * rows * device->group_size)},
                    {device->group_size}};
    if (!(device->features & PT_FEATURE_INT64_ATOMICS) ||
        pt_type_size(to.type) != sizeof(uint32_t) ||
        (to.buffer == from.buffer && to.offset == from.offset) ||
        grid.groups[0] < 2 * device->compute_units)
        return false;
    size_t bytes = (1 + grid.groups[0]) * sizeof(uint64_t);
    pt_buffer *states = pt_buffer_new(queue, bytes);
    pt_buffer_zero(queue, states, 0, bytes);
    PT_LAUNCH(queue, scan_kernel(queue, "scan_chained", to.type, from.type, rows), grid,
              PT_ARRAY_ARGUMENTS(to), PT_ARRAY_ARGUMENTS(from), PT_COUNT_ARGUMENTS(count),
              PT_BUFFER(states), PT_VALUE(uint32_t, exclusive));
    pt_buffer_free(queue, &states);
    return true;
}

static void scan_in_two_passes(pt_queue *queue, pt_array to, pt_array from, pt_count count,
                               bool exclusive) {
    unsigned rows = pt_queue_device(queue)->is_gpu ? GPU_ROWS : 1;
    pt_grid grid = pt_share_grid(queue, count.most, 4 * rows);
    pt_buffer *totals = NULL;
    if (grid.groups[0] > 1) {
        totals = pt_buffer_new(queue, grid.groups[0] * pt_type_size(to.type));
        PT_LAUNCH(queue, scan_kernel(queue, "scan_totals", to.type, from.type, rows), grid,
                  PT_ARRAY_ARGUMENTS(from), PT_COUNT_ARGUMENTS(count), PT_BUFFER(totals));
    }
    PT_LAUNCH(queue, scan_kernel(queue, "scan_shares", to.type, from.type, rows), grid,
              PT_ARRAY_ARGUMENTS(to), PT_ARRAY_ARGUMENTS(from), PT_COUNT_ARGUMENTS(count),
              PT_BUFFER(totals), PT_VALUE(uint32_t, exclusive));
    pt_buffer_free(queue, &totals);
}

typedef struct scan_job {
    pt_array to, from;
    pt_count count;
    bool exclusive;
} scan_job;

static void scan_on_device(pt_queue *queue, const void *user) {
    const scan_job *job = user;
    if (!scan_in_one_pass(queue, job->to, job->from, job->count, job->exclusive))
        scan_in_two_passes(queue, job->to, job->from, job->count, job->exclusive);
}

void pt_scan(pt_queue *queue, pt_array to, pt_array from, pt_count count, pt_scan_kind kind) {
    if (!can_scan(to.type) || !can_scan(from.type) ||
        pt_type_size(to.type) < pt_type_size(from.type)) {
        pt_fail(pt_queue_error(queue), PT_ERROR_ARGUMENT,
                "a scan takes integers of 32 or 64 bits, and makes sums at least as wide");
        return;
    }
    if (!pt_array_check(queue, "the scan's input", from.buffer, from.offset, count.most,
                        pt_type_size(from.type)) ||
        !pt_array_check(queue, "the scan's output", to.buffer, to.offset, count.most,
                        pt_type_size(to.type)) ||
        !pt_count_check(queue, count) || count.most == 0)
        return;
    bool exclusive = kind == PT_SCAN_EXCLUSIVE;
    if (!pt_queue_device(queue))
        pt_scan_cpu(pt_queue_context(queue), to, from, pt_count_host(count), exclusive);
    else
        pt_queue_fit_groups(queue, scan_on_device, &(scan_job){to, from, count, exclusive});
}
