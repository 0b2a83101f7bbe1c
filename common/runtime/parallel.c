/* Sharing a loop among a context's threads. */
#include "runtime/context.h"

#include "base/sizes.h"

/* Below this a range costs more to hand over than to do. */
#define RANGE_BYTES (128 * PT_KIB)
#define RANGES_PER_THREAD 4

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
    uint64_t most = context->threads > 1 ? context->threads * RANGES_PER_THREAD : 1;
    uint64_t parts = pt_clamp(pt_times(count, item_bytes) / RANGE_BYTES, 1, most);
    ranges split = {task, user, count, pt_divide_up(count, parts)};
    pt_parallel_for(context, pt_divide_up(count, split.step), run_range, &split);
}
