/* Reducing the same pixel of many frames to one, by the rules of pool.h. */
#ifndef PT_POOL_STACK_H
#define PT_POOL_STACK_H

#include "pool/reduce/accumulator.h"
#include "pool/reduce/lanes.h"

typedef struct pt_stack {
    pt_reduction reduction;
    pt_format format;
    uint64_t frames, frames_added;
    pt_reducer reducer; /* with the gaps of the frame at hand */
    pt_gaps result_gaps;
    /* Lanes are plain, which is faster and smaller, until the first gap comes. */
    bool is_weighted;
    pt_accumulator lanes;
} pt_stack;

/* The most that a stack keeps for each pixel, unless a later frame brings no-data. */
size_t pt_stack_pixel_bytes(pt_reduction reduction, const pt_format *format,
                            const pt_meaning *meaning, uint64_t frames);

/* A sum's result has the type of pt_sum_type. The caller frees the stack. */
pt_stack pt_stack_new(pt_reduction reduction, const pt_format *format, uint64_t frames,
                      const pt_format *result, const pt_meaning *result_meaning);
void pt_stack_free(pt_queue *queue, pt_stack *stack);

/* Takes each frame from top to bottom. Their meanings may differ. */
void pt_stack_add(pt_queue *queue, pt_stack *stack, const pt_band *input,
                  const pt_meaning *meaning);

/* Once every frame is in. A sum fails past 64 bits. */
void pt_stack_result(pt_queue *queue, const pt_stack *stack, const pt_band *output);

#endif
