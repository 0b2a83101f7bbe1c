/* Exact sums along the columns or rows of a band. The rules of queue.h apply.
 *
 * Each channel is summed separately, into 64-bit values of pt_sum_type, with the channels
 * interleaved. Integer sums are exact: one that does not fit fails the queue with PT_ERROR_LIMIT. A
 * float sum is the exact sum rounded once to a double, so every device gives the same bits, with
 * or without fp64. NaN and infinities follow IEEE 754, and a sum of zero is +0.
 *
 * pt_band_from takes any pitch, so a sub-rectangle needs no copy, and a column-major matrix is
 * summed along the other axis. Each `offset` is in bytes, and a multiple of 8. */
#ifndef PIXTALLY_SUMS_H
#define PIXTALLY_SUMS_H

#include <pixtally/queue.h>

PT_BEGIN_DECLS

/* PT_U64, PT_I64 or PT_F64. Pure. */
PT_API pt_type pt_sum_type(pt_type type);

/* Stores `rows * channels` values in the caller's buffer. */
PT_API void pt_sum_rows(pt_queue *queue, const pt_band *band, pt_buffer *sums, size_t offset);

/* Stores `width * channels` values, over the band's rows alone. */
PT_API void pt_sum_columns(pt_queue *queue, const pt_band *band, pt_buffer *sums, size_t offset);

/* Column sums over many bands, rounded only when they are read. Like a buffer, it belongs to its
 * queue's thread, and the caller frees it before closing the queue. */
typedef struct pt_column_sums pt_column_sums;

/* For bands with this format's width, channels and type. NULL if the queue has failed. */
PT_API pt_column_sums *pt_column_sums_new(pt_queue *queue, const pt_format *format);

/* Bands may come in any order, with up to 2^32 rows in all. */
PT_API void pt_column_sums_add(pt_queue *queue, pt_column_sums *totals, const pt_band *band);

/* Stores `width * channels` values. More bands may follow. */
PT_API void pt_column_sums_get(pt_queue *queue, pt_column_sums *totals, pt_buffer *sums,
                               size_t offset);

/* Nulls the handle, even after an error. */
PT_API void pt_column_sums_free(pt_queue *queue, pt_column_sums **totals);

PT_END_DECLS

#endif
