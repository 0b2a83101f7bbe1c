/* What pool.c asks of each back end. */
#ifndef PT_POOL_BACK_ENDS_H
#define PT_POOL_BACK_ENDS_H

#include <pixtally/kernel.h>

#include "pool/reduce/lanes.h"

void pt_pool_on_cpu(pt_queue *queue, const pt_reducer *reducer, uint64_t size, bool fill,
                    const pt_band *input, const pt_band *output);
void pt_pool_stream_on_cpu(pt_queue *queue, const pt_reducer *reducer, uint64_t size,
                           const pt_band *input, pt_buffer **carry, const pt_band *pooled);
void pt_pool_spread_on_cpu(pt_queue *queue, uint64_t size, const pt_band *pooled,
                           const pt_band *output);

/* Faster still, on the CPU. False, having done nothing, for a format or processor that it lacks. */
bool pt_pool_two_by_two(pt_queue *queue, const pt_reducer *reducer, bool fill, const pt_band *input,
                        const pt_band *output);

/* Pools with `fill` too if it can do so at once; otherwise does nothing, and returns false. */
bool pt_pool_on_device(pt_queue *queue, const pt_reducer *reducer, uint64_t size, bool fill,
                       const pt_band *input, const pt_band *output);
void pt_pool_stream_on_device(pt_queue *queue, const pt_reducer *reducer, uint64_t size,
                              const pt_band *input, pt_buffer **carry, const pt_band *pooled);
void pt_pool_spread_on_device(pt_queue *queue, const pt_reducer *reducer, uint64_t size,
                              const pt_band *pooled, const pt_band *output);

/* What a device keeps for one column of one channel. */
size_t pt_pool_cell_bytes(const pt_reducer *reducer);

/* A kernel of pool.cl or pool_weighted.cl, and a grid with one work-item for each of `count`. */
pt_kernel *pt_pool_kernel(pt_queue *queue, const pt_reducer *reducer, bool weighted,
                          const char *name);

#endif
