/* Integral images of 8-bit pixels in 32 bits. They may wrap: the sum of a rectangle is still right
 * if it fits. The rules of queue.h apply. */
#ifndef PT_INTEGRAL32_H
#define PT_INTEGRAL32_H

#include <pixtally/queue.h>

/* `sums` and `squares` are PT_U32 bands of the size of `pixels`, and `squares` may be NULL. Each
 * value includes its own row and column. The sides are below 2^30. */
void pt_integral32(pt_queue *queue, const pt_band *sums, const pt_band *squares,
                   const pt_band *pixels);

/* One row in host memory: `above` plus the prefix sums of the pixels, or of their squares. `sums`
 * may be `above`. Pure. */
void pt_integral32_row(uint32_t *sums, const uint32_t *above, const uint8_t *pixels, size_t count,
                       bool squared);

#endif
