/* Reducing blocks of pixels, or the same pixel of many frames, to one. The rules of queue.h apply.
 *
 * No-data and the colour of transparent pixels are skipped, and so is NaN unless all the rest is.
 * Means weigh colours by alpha. Float means are summed in doubles, down each column and then from
 * left to right. */
#ifndef PT_POOL_H
#define PT_POOL_H

#include <pixtally/meaning.h>
#include <pixtally/queue.h>

typedef enum pt_reduction {
    PT_REDUCE_SUM, /* for stacks only */
    PT_REDUCE_MEAN,
    PT_REDUCE_MAX,
    PT_REDUCE_MIN,
} pt_reduction;

/* The most samples in one sum or mean. */
#define PT_MAX_POOL_TERMS ((uint64_t)1 << 32)

/* Blocks up to this size are pooled in one step; larger ones are streamed. */
#define PT_SMALL_BLOCK 32

/* The PT_FEATURE_* that a device must have. */
uint32_t pt_pool_needs(pt_reduction reduction, pt_type type);

/* One pixel for each block. `size` is below 2^31 everywhere. */
pt_format pt_pooled_format(const pt_format *input, uint64_t size);

typedef struct pt_pooling {
    pt_reduction reduction;
    uint64_t size;
    const pt_meaning *meaning; /* the input's, or NULL */
} pt_pooling;

/* `input` holds whole rows of blocks. `output` has the pooled format, or with `fill` the input's.
 */
void pt_pool(pt_queue *queue, const pt_pooling *pooling, bool fill, const pt_band *input,
             const pt_band *output);

/* For blocks taller than a band. Takes the bands from top to bottom, and writes the rows of
 * `pooled` that they complete. `*carry` starts as NULL, and the caller frees it. */
void pt_pool_stream(pt_queue *queue, const pt_pooling *pooling, const pt_band *input,
                    pt_buffer **carry, const pt_band *pooled);

/* The most that `carry` takes for each pixel of a row. */
size_t pt_pool_carry_bytes(const pt_pooling *pooling, const pt_format *input);

/* Writes each pixel of `pooled` over the part of its block that lies in `output`. */
void pt_pool_spread(pt_queue *queue, uint64_t size, const pt_band *pooled, const pt_band *output);

#endif
