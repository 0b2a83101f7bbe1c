/* Sharing a loop among a context's threads. */
#include "runtime/context.h"

#include "base/sizes.h"

/* A loop is shared if it has two ranges of this size, as less is not worth waking a thread for. */
#define RANGE_BYTES (128 * PT_KIB)
#define RANGES_PER_THREAD 4
/* Once it is shared, ranges may be this small, so that every thread gets one. */
#define LEAST_RANGE_BYTES (32 * PT_KIB)

void pt_parallel_for(pt_context *context, size_t count, pt_task task, void *user) {
    pt_workers_run(context->workers, context->threads, count, task, user);
}

typedef struct ranges {
    pt_range_task task;
    void *user;
    size_t count, step;
} ranges;

static void run_range(void *user, size_t index, unsigned worker) {
    const ranges *split = user;
    size_t first = index * split->step;
    split->task(split->user, first, pt_min(first + split->step, split->count), worker);
}

void pt_parallel_ranges(pt_context *context, size_t count, size_t item_bytes, pt_range_task task,
                        void *user) {
    if (!count)
        return;
    uint64_t bytes = pt_times(count, item_bytes), threads = context->threads, parts = 1;
    if (threads > 1 && bytes >= 2 * RANGE_BYTES)
        parts = pt_clamp(bytes / RANGE_BYTES, pt_min(bytes / LEAST_RANGE_BYTES, threads),
                         threads * RANGES_PER_THREAD);
    ranges split = {task, user, count, pt_divide_up(count, parts)};
    pt_parallel_for(context, pt_divide_up(count, split.step), run_range, &split);
}
