#include "pool/reduce/pool.h"

#include "base/sizes.h"
#include "pool/reduce/back_ends.h"

uint32_t pt_pool_needs(pt_reduction reduction, pt_type type) {
    if (reduction == PT_REDUCE_MAX || reduction == PT_REDUCE_MIN || !pt_type_is_float(type))
        return 0;
    return PT_FEATURE_FP64 | (type == PT_F32 ? PT_FEATURE_DENORMALS : 0);
}

pt_format pt_pooled_format(const pt_format *input, uint64_t size) {
    pt_format pooled = *input;
    pooled.width = pt_divide_up(input->width, size);
    pooled.height = pt_divide_up(input->height, size);
    return pooled;
}

static pt_reducer block_reducer(const pt_pooling *pooling, const pt_format *input) {
    uint64_t terms = pt_min(pooling->size * pooling->size, PT_MAX_POOL_TERMS);
    pt_reducer reducer = pt_reducer_for(pooling->reduction, input, pooling->meaning, terms);
    /* The plain loops skip NaN already. */
    if (reducer.gaps.flags == PT_GAPS_NODATA && isnan(pooling->meaning->nodata))
        reducer.gaps = pt_gaps_of(input, NULL);
    return reducer;
}

size_t pt_pool_carry_bytes(const pt_pooling *pooling, const pt_format *input) {
    pt_reducer reducer = block_reducer(pooling, input);
    return input->channels * pt_pool_cell_bytes(&reducer);
}

static void spread(pt_queue *queue, const pt_reducer *reducer, uint64_t size, const pt_band *pooled,
                   const pt_band *output) {
    if (pt_queue_failed(queue))
        return;
    if (pt_queue_device(queue))
        pt_pool_spread_on_device(queue, reducer, size, pooled, output);
    else
        pt_pool_spread_on_cpu(queue, size, pooled, output);
}

void pt_pool_spread(pt_queue *queue, uint64_t size, const pt_band *pooled, const pt_band *output) {
    pt_reducer any = pt_reducer_for(PT_REDUCE_MAX, &pooled->format, NULL, 1);
    spread(queue, &any, size, pooled, output);
}

void pt_pool_stream(pt_queue *queue, const pt_pooling *pooling, const pt_band *input,
                    pt_buffer **carry, const pt_band *pooled) {
    if (pt_queue_failed(queue))
        return;
    uint64_t size = pooling->size;
    pt_reducer reducer = block_reducer(pooling, &input->format);
    if (pt_queue_device(queue))
        pt_pool_stream_on_device(queue, &reducer, size, input, carry, pooled);
    else
        pt_pool_stream_on_cpu(queue, &reducer, size, input, carry, pooled);
}

static bool pool_in_one_step(pt_queue *queue, const pt_reducer *reducer, uint64_t size, bool fill,
                             const pt_band *input, const pt_band *output) {
    if (pt_queue_failed(queue))
        return true;
    if (size > PT_SMALL_BLOCK)
        return false;
    if (pt_queue_device(queue))
        return pt_pool_on_device(queue, reducer, size, fill, input, output);
    if (size != 2 || !pt_pool_two_by_two(queue, reducer, fill, input, output))
        pt_pool_on_cpu(queue, reducer, size, fill, input, output);
    return true;
}

void pt_pool(pt_queue *queue, const pt_pooling *pooling, bool fill, const pt_band *input,
             const pt_band *output) {
    uint64_t size = pooling->size;
    pt_reducer reducer = block_reducer(pooling, &input->format);
    if (pool_in_one_step(queue, &reducer, size, fill, input, output))
        return;
    pt_format format = pt_pooled_format(&input->format, size);
    pt_band pooled =
        fill ? pt_band_new(queue, &format, input->top / size, pt_divide_up(input->rows, size))
             : *output;
    if (!pool_in_one_step(queue, &reducer, size, false, input, &pooled)) {
        pt_buffer *carry = NULL;
        pt_pool_stream(queue, pooling, input, &carry, &pooled);
        pt_buffer_free(queue, &carry);
    }
    if (fill) {
        spread(queue, &reducer, size, &pooled, output);
        pt_buffer_free(queue, &pooled.buffer);
    }
}
