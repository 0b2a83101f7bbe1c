#include "primitives/sums/overflow.h"

bool pt_may_overflow(pt_type type, uint64_t terms) {
    return !pt_type_is_float(type) && terms > (uint64_t)1 << (64 - 8 * pt_type_size(type));
}

void pt_fail_overflow(pt_queue *queue) {
    pt_fail(pt_queue_error(queue), PT_ERROR_LIMIT,
            "a total does not fit in 64 bits; store the samples as floats to get a rounded one");
}

pt_buffer *pt_overflow_flag(pt_queue *queue, pt_type type, uint64_t terms) {
    if (!pt_may_overflow(type, terms))
        return NULL;
    pt_buffer *flag = pt_buffer_new(queue, sizeof(uint32_t));
    pt_buffer_zero(queue, flag, 0, sizeof(uint32_t));
    return flag;
}

void pt_overflow_check(pt_queue *queue, pt_buffer **flag) {
    uint32_t raised = 0;
    if (*flag && pt_buffer_read(queue, *flag, 0, &raised, sizeof raised) && raised)
        pt_fail_overflow(queue);
    pt_buffer_free(queue, flag);
}
