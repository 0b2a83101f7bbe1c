#include "pool/reduce/accumulator.h"

#include <pixtally/host.h>

#include "base/sizes.h"

pt_accumulator pt_accumulator_new(pt_queue *queue, size_t row_bytes, uint64_t rows) {
    pt_context *context = pt_queue_context(queue);
    const pt_device_info *device = pt_queue_device(queue);
    uint64_t bytes = pt_times(row_bytes, rows);
    uint64_t most = device ? device->max_buffer_bytes / 2 : UINT64_MAX;
    uint64_t working = pt_min(pt_context_band_bytes(context), most);
    pt_accumulator sums = {.row_bytes = row_bytes, .rows_at_once = rows};
    if (bytes > working && bytes <= most && pt_context_reserve(context, bytes))
        sums.reserved = bytes;
    if (bytes <= working || sums.reserved) {
        sums.buffer = pt_buffer_new(queue, bytes);
        pt_buffer_zero(queue, sums.buffer, 0, bytes);
        return sums;
    }
    sums.rows_at_once = pt_max(working / row_bytes, 1);
    sums.buffer = pt_buffer_new(queue, sums.rows_at_once * row_bytes);
    if (sums.buffer)
        sums.store = pt_store_new(context, bytes, pt_queue_error(queue));
    return sums;
}

void pt_accumulator_free(pt_queue *queue, pt_accumulator *sums) {
    pt_buffer_free(queue, &sums->buffer);
    pt_store_free(&sums->store);
    pt_context_release(pt_queue_context(queue), sums->reserved);
    sums->reserved = 0;
}

/* A store moves packed rows of any kind as if they were bytes of grey. */
static pt_band as_band(const pt_accumulator *sums, uint64_t top, uint64_t rows) {
    pt_format bytes = pt_format_make(sums->row_bytes, top + rows, 1, PT_U8);
    return (pt_band){sums->buffer, 0, sums->row_bytes, top, rows, bytes};
}

size_t pt_accumulator_fetch(pt_queue *queue, const pt_accumulator *sums, uint64_t top,
                            uint64_t rows) {
    if (!sums->store)
        return top * sums->row_bytes;
    pt_band stored = as_band(sums, top, pt_clamp(sums->rows_stored, top, top + rows) - top);
    if (stored.rows < rows)
        pt_buffer_zero(queue, sums->buffer, 0, rows * sums->row_bytes);
    if (stored.rows)
        pt_store_get_band(sums->store, queue, &stored);
    return 0;
}

void pt_accumulator_keep(pt_queue *queue, pt_accumulator *sums, uint64_t top, uint64_t rows) {
    if (!sums->store)
        return;
    pt_band band = as_band(sums, top, rows);
    pt_store_put_band(sums->store, queue, &band);
    sums->rows_stored = pt_max(sums->rows_stored, top + rows);
}
