/* Stable compaction of arrays on a queue. The rules of queue.h apply, and the caller keeps the
 * buffers. The output must not overlap any input. */
#ifndef PIXTALLY_COMPACT_H
#define PIXTALLY_COMPACT_H

#include <pixtally/scan.h>

PT_BEGIN_DECLS

typedef enum pt_selection_kind {
    PT_SELECT_FLAGS, /* a byte for each value, kept unless 0 */
    PT_SELECT_BITS,  /* value i is kept if bit i % 32 of uint32_t i / 32 is set */
} pt_selection_kind;

/* Says which values to keep, from `offset` bytes into a buffer on. Whatever lies past the count is
 * ignored. A view, passed by value; it never grows. */
typedef struct pt_selection {
    const pt_buffer *buffer;
    size_t offset;
    pt_selection_kind kind;
} pt_selection;

/* Queues a copy of the selected values of `from`, in their order, to the start of `to`, which has
 * the same type. `kept`, a PT_U64 unless its buffer is NULL, receives how many were selected, and
 * must not be the memory of `count`. Values that do not fit into the buffer of `to` are counted but
 * not stored; the rest of `to` is left alone. */
PT_API void pt_compact(pt_queue *queue, pt_array to, pt_array from, pt_selection selection,
                       pt_count count, pt_array kept);

/* The same for the selected values' places, from 0, as PT_U32 or PT_U64. */
PT_API void pt_compact_indices(pt_queue *queue, pt_array to, pt_selection selection, pt_count count,
                               pt_array kept);

PT_END_DECLS

#endif
