/* Prefix sums of arrays on a queue. The rules of queue.h apply. */
#ifndef PIXTALLY_SCAN_H
#define PIXTALLY_SCAN_H

#include <pixtally/queue.h>

PT_BEGIN_DECLS

/* Values from `offset` bytes into a buffer on; the offset is a multiple of their size, and a
 * multiple of 16 is fastest. A view, passed by value; it never grows. */
typedef struct pt_array {
    pt_buffer *buffer;
    size_t offset;
    pt_type type;
} pt_array;

/* How many values to work on: `most`, or the uint64_t at `offset` in `buffer` if there is one and
 * it is smaller. That is read when the work runs, so a count need never leave the device. Passed by
 * value; it never grows. */
typedef struct pt_count {
    uint64_t most;
    const pt_buffer *buffer;
    size_t offset;
} pt_count;

typedef enum pt_scan_kind {
    PT_SCAN_INCLUSIVE, /* each sum ends with the value in its own place */
    PT_SCAN_EXCLUSIVE, /* each ends before it, so the first is 0 */
} pt_scan_kind;

/* Queues the running sums of `from`. Both arrays hold `count.most` integers of 32 or 64 bits, and
 * those of `to` are at least as wide; sums wrap at that width. They are either the same memory, at
 * one width, or do not overlap. The caller keeps the buffers. */
PT_API void pt_scan(pt_queue *queue, pt_array to, pt_array from, pt_count count, pt_scan_kind kind);

PT_END_DECLS

#endif
