/* Reducing blocks of pixels, or the same pixel of many frames, to one. The rules of queue.h apply.
 *
 * NaN is skipped unless all is NaN, and in a block so is the colour of transparent pixels. Float
 * means are summed in doubles, down each column and then from left to right. */
#ifndef PT_POOL_H
#define PT_POOL_H

#include <pixtally/queue.h>

typedef enum pt_reduction {
    PT_REDUCE_SUM, /* for stacks only */
    PT_REDUCE_MEAN,
    PT_REDUCE_MAX,
    PT_REDUCE_MIN,
} pt_reduction;

/* The most samples in one sum or mean. */
#define PT_MAX_POOL_TERMS ((uint64_t)1 << 32)

/* The PT_FEATURE_* that a device must have. */
uint32_t pt_pool_needs(pt_reduction reduction, pt_type type);

/* One pixel for each block. `size` is below 2^31 everywhere. */
pt_format pt_pooled_format(const pt_format *input, uint64_t size);

/* `input` holds whole rows of blocks. `output` has the pooled format, or with `fill` the input's.
 */
void pt_pool(pt_queue *queue, pt_reduction reduction, uint64_t size, bool fill,
             const pt_band *input, const pt_band *output);

/* For blocks taller than a band. Takes the bands from top to bottom, and writes the rows of
 * `pooled` that they complete. `*carry` starts as NULL, and the caller frees it. */
void pt_pool_stream(pt_queue *queue, pt_reduction reduction, uint64_t size, const pt_band *input,
                    pt_buffer **carry, const pt_band *pooled);

/* Writes each pixel of `pooled` over the part of its block that lies in `output`. */
void pt_pool_spread(pt_queue *queue, uint64_t size, const pt_band *pooled, const pt_band *output);

typedef struct pt_stack {
    pt_reduction reduction;
    pt_format format;
    uint64_t frames;
    pt_buffer *lanes;
} pt_stack;

/* The caller frees `lanes`. */
pt_stack pt_stack_new(pt_queue *queue, pt_reduction reduction, const pt_format *format,
                      uint64_t frames);
void pt_stack_add(pt_queue *queue, const pt_stack *stack, const pt_band *input);

/* Once every frame is in. A sum has the type of pt_sum_type, and fails past 64 bits. */
void pt_stack_result(pt_queue *queue, const pt_stack *stack, const pt_band *output);

#endif
