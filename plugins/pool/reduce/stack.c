/* Stacking: the lanes of pooling, kept for a whole frame. Each row has its planes in turn. */
#include "pool/reduce/stack.h"

#include <pixtally/host.h>

#include <stdatomic.h>

#include "base/sizes.h"
#include "pool/reduce/back_ends.h"
#include "pool/reduce/rows.h"
#include "primitives/launch_rows.h"
#include "primitives/sums/overflow.h"

#define TILE_SAMPLES 2048

/* For rows whose lanes have been fetched. */
typedef struct job {
    const pt_stack *stack;
    pt_band band;
    size_t offset; /* of the first row's lanes, in bytes */
    bool adding;
    size_t tile, tiles; /* pixels in a tile, and tiles in a row */
    uint8_t *scratch;   /* a tile of 64-bit samples for each worker */
    atomic_bool overflow;
} job;

static size_t row_samples(const pt_stack *stack) {
    return stack->format.width * stack->format.channels;
}

static size_t lane_bytes(const pt_stack *stack) {
    return (stack->is_weighted ? stack->reducer.weighted->lane : stack->reducer.loops->lane)->bytes;
}

static size_t sample_lanes_bytes(const pt_reducer *reducer, bool weighted) {
    return weighted ? reducer->weighted->planes * reducer->weighted->lane->bytes
                    : reducer->loops->planes * reducer->loops->lane->bytes;
}

size_t pt_stack_pixel_bytes(pt_reduction reduction, const pt_format *format,
                            const pt_meaning *meaning, uint64_t frames) {
    pt_reducer reducer = pt_reducer_for(reduction, format, meaning, frames);
    return format->channels * sample_lanes_bytes(&reducer, pt_gaps_are_possible(&reducer.gaps));
}

pt_stack pt_stack_new(pt_reduction reduction, const pt_format *format, uint64_t frames,
                      const pt_format *result, const pt_meaning *result_meaning) {
    return (pt_stack){reduction, *format, frames,
                      .result_gaps = pt_gaps_of(result, result_meaning)};
}

void pt_stack_free(pt_queue *queue, pt_stack *stack) {
    pt_accumulator_free(queue, &stack->lanes);
}

static bool run_plain(const job *work, void *samples, uint8_t *lanes, size_t count,
                      const void *constants) {
    const pt_stack *stack = work->stack;
    const pt_reducer *reducer = &stack->reducer;
    size_t plane = row_samples(stack) * lane_bytes(stack);
    if (work->adding)
        reducer->loops->add(lanes, lanes + plane, samples, constants, count, reducer->flip);
    else if (stack->reduction != PT_REDUCE_SUM)
        reducer->loops->finish(samples, lanes, lanes + plane, constants, count, reducer->flip);
    else
        return pt_reducer_totals(reducer, samples, lanes, plane, count, stack->frames);
    return true;
}

static bool run_weighted(const job *work, void *samples, uint8_t *lanes, size_t count,
                         uint8_t *scratch) {
    const pt_stack *stack = work->stack;
    const pt_reducer *reducer = &stack->reducer;
    size_t plane = row_samples(stack) * lane_bytes(stack), pixels = count / stack->format.channels;
    bool wants_total = stack->reduction == PT_REDUCE_SUM, fit = true;
    if (work->adding) {
        pt_gaps_weigh(&reducer->gaps, reducer->sample_bytes, scratch, samples, pixels);
        reducer->weighted->add(lanes, plane, samples, scratch, count, reducer->flip, !wants_total);
        return true;
    }
    if (wants_total)
        fit = pt_weighted_totals(reducer, samples, scratch, lanes, plane, count);
    else
        reducer->weighted->finish(samples, scratch, lanes, plane, count, reducer->flip);
    pt_gaps_settle(&stack->result_gaps, pt_type_size(work->band.format.type), samples, scratch,
                   pixels);
    return fit;
}

static void run_tiles(void *user, size_t first, size_t end, unsigned worker) {
    job *work = user;
    const pt_stack *stack = work->stack;
    size_t tile = work->tile * stack->format.channels;
    size_t sample_bytes = pt_type_size(work->band.format.type);
    uint8_t *scratch = work->scratch + worker * tile * sizeof(uint64_t);
    /* The plain loops want blank samples to add, or the counts to divide by. */
    if (!stack->is_weighted)
        pt_fill_samples(scratch, work->adding ? stack->reducer.blank : stack->frames,
                        work->adding ? sample_bytes : lane_bytes(stack), tile);
    for (size_t i = first; i < end; i++) {
        size_t y = i / work->tiles, at = i % work->tiles * tile;
        size_t count = pt_min(tile, row_samples(stack) - at);
        void *samples = (uint8_t *)pt_band_row(&work->band, work->band.top + y) + at * sample_bytes;
        uint8_t *lanes = (uint8_t *)pt_buffer_host(stack->lanes.buffer) + work->offset +
                         y * stack->lanes.row_bytes + at * lane_bytes(stack);
        if (!(stack->is_weighted ? run_weighted(work, samples, lanes, count, scratch)
                                 : run_plain(work, samples, lanes, count, scratch)))
            work->overflow = true;
    }
}

static void run_on_cpu(pt_queue *queue, job *work) {
    pt_context *context = pt_queue_context(queue);
    const pt_format *format = &work->stack->format;
    work->tile = pt_clamp(TILE_SAMPLES / format->channels, 1, format->width);
    work->tiles = pt_divide_up(format->width, work->tile);
    size_t samples = work->tile * format->channels;
    pt_buffer *scratch =
        pt_buffer_new(queue, pt_context_threads(context) * samples * sizeof(uint64_t));
    work->scratch = pt_buffer_host(scratch);
    if (scratch)
        pt_parallel_ranges(context, work->tiles * work->band.rows,
                           samples * 2 * lane_bytes(work->stack), run_tiles, work);
    pt_buffer_free(queue, &scratch);
    if (work->overflow)
        pt_fail_overflow(queue);
}

static void run_on_device(pt_queue *queue, const job *work) {
    const pt_stack *stack = work->stack;
    bool wants_total = stack->reduction == PT_REDUCE_SUM;
    pt_kernel *kernel = pt_pool_kernel(queue, &stack->reducer, stack->is_weighted,
                                       work->adding ? "stack_add" : "stack_result");
    pt_buffer *overflow = wants_total && !work->adding
                              ? pt_overflow_flag(queue, stack->format.type, stack->frames)
                              : NULL;
#define LAUNCH_WITH(...)                                                                           \
    PT_LAUNCH(queue, kernel, pt_grid_for(queue, row_samples(stack) * work->band.rows),             \
              PT_BAND(&work->band), PT_BUFFER(stack->lanes.buffer),                                \
              PT_VALUE(uint64_t, work->offset / lane_bytes(stack)),                                \
              PT_VALUE(uint32_t, row_samples(stack)), PT_VALUE(uint64_t, work->band.rows),         \
              PT_VALUE(uint64_t, stack->reducer.flip), __VA_ARGS__)
    if (work->adding)
        LAUNCH_WITH(PT_VALUE(uint32_t, wants_total), PT_STRUCT(&stack->reducer.gaps));
    else
        LAUNCH_WITH(PT_VALUE(uint32_t, wants_total), PT_STRUCT(&stack->result_gaps),
                    PT_VALUE(uint64_t, stack->frames), PT_BUFFER(overflow));
    pt_overflow_check(queue, &overflow);
}

/* Takes as many rows of the band as can be fetched at once, from `top` on, and returns how many. */
static uint64_t run_rows(pt_queue *queue, const pt_stack *stack, const pt_band *band, uint64_t top,
                         bool adding) {
    uint64_t rows = pt_min(stack->lanes.rows_at_once, band->top + band->rows - top);
    job work = {stack, pt_band_slice(band, top, rows),
                pt_accumulator_fetch(queue, &stack->lanes, top, rows), .adding = adding};
    if (pt_queue_device(queue))
        run_on_device(queue, &work);
    else
        run_on_cpu(queue, &work);
    return rows;
}

static pt_accumulator new_lanes(pt_queue *queue, const pt_stack *stack) {
    size_t row_bytes = row_samples(stack) * sample_lanes_bytes(&stack->reducer, stack->is_weighted);
    return pt_accumulator_new(queue, row_bytes, stack->format.height);
}

/* Turns plain lanes into weighted ones. The rows above `next_row` have had the current frame. */
static void start_weighing(pt_queue *queue, pt_stack *stack, uint64_t next_row) {
    pt_accumulator plain = stack->lanes, *weighted = &stack->lanes;
    stack->is_weighted = true;
    *weighted = new_lanes(queue, stack);
    uint64_t end = stack->frames_added ? stack->format.height : next_row;
    uint64_t at_once =
        pt_clamp(pt_context_band_bytes(pt_queue_context(queue)) / weighted->row_bytes, 1,
                 pt_min(plain.rows_at_once, weighted->rows_at_once));
    uint8_t *before = pt_alloc(at_once, plain.row_bytes, pt_queue_error(queue));
    uint8_t *after = pt_alloc(at_once, weighted->row_bytes, pt_queue_error(queue));
    for (uint64_t top = 0; top < end; top += at_once) {
        uint64_t rows = pt_min(at_once, end - top);
        size_t from = pt_accumulator_fetch(queue, &plain, top, rows);
        if (!pt_buffer_read(queue, plain.buffer, from, before, rows * plain.row_bytes))
            break;
        for (uint64_t y = 0; y < rows; y++)
            pt_weighted_from_plain(&stack->reducer, after + y * weighted->row_bytes,
                                   before + y * plain.row_bytes, row_samples(stack),
                                   stack->frames_added + (top + y < next_row),
                                   stack->reduction != PT_REDUCE_SUM);
        size_t to = pt_accumulator_fetch(queue, weighted, top, rows);
        pt_buffer_write(queue, weighted->buffer, to, after, rows * weighted->row_bytes);
        pt_accumulator_keep(queue, weighted, top, rows);
    }
    pt_free(before);
    pt_free(after);
    pt_accumulator_free(queue, &plain);
}

/* The mask of a total is no total. */
static bool must_start_weighted(const pt_stack *stack) {
    return pt_weighs_from_the_start(&stack->reducer) ||
           (stack->reduction == PT_REDUCE_SUM && stack->result_gaps.flags & PT_GAPS_MASK);
}

void pt_stack_add(pt_queue *queue, pt_stack *stack, const pt_band *input,
                  const pt_meaning *meaning) {
    stack->reducer = pt_reducer_for(stack->reduction, &stack->format, meaning, stack->frames);
    /* Whether alpha is a mask is for the result to say, and alike for all frames. */
    stack->reducer.gaps.zero_alpha_weight =
        stack->result_gaps.flags & PT_GAPS_MASK ? 0 : stack->reducer.gaps.full;
    bool meets_gaps = !stack->is_weighted && pt_gaps_may_lie_in(queue, &stack->reducer.gaps, input);
    if (!stack->lanes.buffer) {
        stack->is_weighted = meets_gaps || must_start_weighted(stack);
        stack->lanes = new_lanes(queue, stack);
    } else if (meets_gaps) {
        start_weighing(queue, stack, input->top);
    }
    uint64_t end = input->top + input->rows;
    for (uint64_t top = input->top, rows; top < end && !pt_queue_failed(queue); top += rows) {
        rows = run_rows(queue, stack, input, top, true);
        pt_accumulator_keep(queue, &stack->lanes, top, rows);
    }
    stack->frames_added += end == stack->format.height;
}

void pt_stack_result(pt_queue *queue, const pt_stack *stack, const pt_band *output) {
    for (uint64_t top = output->top; top < output->top + output->rows && !pt_queue_failed(queue);)
        top += run_rows(queue, stack, output, top, false);
}
