/* Stacking: the lanes of pooling, kept for a whole frame. */
#include <pixtally/host.h>

#include <stdatomic.h>

#include "base/sizes.h"
#include "pool/reduce/back_ends.h"
#include "pool/reduce/rows.h"
#include "primitives/sums/overflow.h"

#define TILE 2048

typedef struct job {
    const pt_stack *stack;
    const pt_band *band;
    pt_reducer reducer;
    size_t samples, tiles; /* in a row */
    size_t plane;          /* in lanes */
    bool adding;
    atomic_bool overflow;
} job;

static job job_for(const pt_stack *stack, const pt_band *band, bool adding) {
    size_t samples = stack->format.width * stack->format.channels;
    return (job){
        .stack = stack,
        .band = band,
        .reducer = pt_reducer_for(stack->reduction, stack->format.type, stack->frames),
        .samples = samples,
        .tiles = pt_divide_up(samples, TILE),
        .plane = pt_times(samples, stack->format.height),
        .adding = adding,
    };
}

pt_stack pt_stack_new(pt_queue *queue, pt_reduction reduction, const pt_format *format,
                      uint64_t frames) {
    pt_stack stack = {reduction, *format, frames, NULL};
    job work = job_for(&stack, NULL, true);
    const pt_sample_loops *loops = work.reducer.loops;
    size_t bytes = pt_times(work.plane, loops->planes * loops->lane->bytes);
    stack.lanes = pt_buffer_new(queue, bytes);
    pt_buffer_zero(queue, stack.lanes, 0, bytes);
    return stack;
}

static void run_tiles(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    job *work = user;
    const pt_reducer *reducer = &work->reducer;
    const pt_stack *stack = work->stack;
    size_t lane_bytes = reducer->loops->lane->bytes, plane = work->plane * lane_bytes;
    size_t sample_bytes = pt_type_size(work->band->format.type);
    uint64_t constant[TILE]; /* blank samples to add, or the counts to divide by */
    pt_fill_samples(constant, work->adding ? reducer->blank : stack->frames,
                    work->adding ? sample_bytes : lane_bytes, pt_min(TILE, work->samples));
    for (size_t i = first; i < end; i++) {
        uint64_t y = work->band->top + i / work->tiles;
        size_t at = i % work->tiles * TILE, count = pt_min(TILE, work->samples - at);
        void *samples = (uint8_t *)pt_band_row(work->band, y) + at * sample_bytes;
        uint8_t *lanes =
            (uint8_t *)pt_buffer_host(stack->lanes) + (y * work->samples + at) * lane_bytes;
        if (work->adding)
            reducer->loops->add(lanes, lanes + plane, samples, constant, count, reducer->flip);
        else if (stack->reduction != PT_REDUCE_SUM)
            reducer->loops->finish(samples, lanes, lanes + plane, constant, count, reducer->flip);
        else if (!pt_reducer_totals(reducer, samples, lanes, plane, count, stack->frames))
            work->overflow = true;
    }
}

static void run_on_cpu(pt_queue *queue, job *work) {
    pt_parallel_ranges(pt_queue_context(queue), work->tiles * work->band->rows,
                       pt_min(TILE, work->samples) * 2 * work->reducer.loops->lane->bytes,
                       run_tiles, work);
    if (work->overflow)
        pt_fail_overflow(queue);
}

#define STACK_ARGUMENTS(work)                                                                      \
    PT_BAND((work).band), PT_BUFFER((work).stack->lanes),                                          \
        PT_VALUE(uint64_t, (work).band->top *(work).samples), PT_VALUE(uint64_t, (work).plane),    \
        PT_VALUE(uint32_t, (work).samples), PT_VALUE(uint64_t, (work).band->rows),                 \
        PT_VALUE(uint64_t, (work).reducer.flip)

void pt_stack_add(pt_queue *queue, const pt_stack *stack, const pt_band *input) {
    if (pt_queue_failed(queue))
        return;
    job work = job_for(stack, input, true);
    if (pt_queue_device(queue))
        PT_LAUNCH(queue, pt_pool_kernel(queue, &work.reducer, "stack_add"),
                  pt_pool_grid(queue, work.samples * input->rows), STACK_ARGUMENTS(work));
    else
        run_on_cpu(queue, &work);
}

void pt_stack_result(pt_queue *queue, const pt_stack *stack, const pt_band *output) {
    if (pt_queue_failed(queue))
        return;
    job work = job_for(stack, output, false);
    if (!pt_queue_device(queue)) {
        run_on_cpu(queue, &work);
        return;
    }
    bool wants_total = stack->reduction == PT_REDUCE_SUM;
    pt_buffer *overflow =
        wants_total ? pt_overflow_flag(queue, stack->format.type, stack->frames) : NULL;
    PT_LAUNCH(queue, pt_pool_kernel(queue, &work.reducer, "stack_result"),
              pt_pool_grid(queue, work.samples * output->rows), STACK_ARGUMENTS(work),
              PT_VALUE(uint64_t, stack->frames), PT_VALUE(uint32_t, wants_total),
              PT_BUFFER(overflow));
    pt_overflow_check(queue, &overflow);
}
