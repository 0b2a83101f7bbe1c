/* Integer totals that do not fit in 64 bits. */
#ifndef PT_PRIMITIVES_SUMS_OVERFLOW_H
#define PT_PRIMITIVES_SUMS_OVERFLOW_H

#include <pixtally/queue.h>

bool pt_may_overflow(pt_type type, uint64_t terms);

/* Fails the queue. */
void pt_fail_overflow(pt_queue *queue);

/* A zeroed word for a kernel to set; NULL where it cannot overflow, which saves a wait. */
pt_buffer *pt_overflow_flag(pt_queue *queue, pt_type type, uint64_t terms);

/* Fails the queue if the flag was set, and frees it. */
void pt_overflow_check(pt_queue *queue, pt_buffer **flag);

#endif
