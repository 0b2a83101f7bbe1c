/* Moving data between the host and buffers, on either back end. */
#include "runtime/queue.h"

#include "base/copy.h"
#include "base/sizes.h"

/* A flat range is cut into rows of this length. */
#define FLAT_ROW (64 * PT_KIB)

typedef struct region {
    const pt_buffer *buffer;
    size_t offset, pitch;
    char *host;
    size_t host_pitch, row_bytes, rows;
} region;

static void copy_rows(void *context, const pt_row_copy *copy, size_t rows) {
    pt_parallel_ranges(context, rows, copy->row_bytes, pt_copy_row_range, (void *)copy);
}

void pt_copy_rows(pt_context *context, void *to, size_t to_pitch, const void *from,
                  size_t from_pitch, size_t row_bytes, size_t rows) {
    bool past_cache = row_bytes * rows >= PT_UNCACHED_BYTES;
    copy_rows(context, &(pt_row_copy){to, to_pitch, from, from_pitch, row_bytes, past_cache}, rows);
}

static void move(pt_queue *queue, const region *area, bool upload) {
    if (!area->rows || !area->row_bytes ||
        !pt_buffer_holds(queue, area->buffer, area->offset,
                         (area->rows - 1) * area->pitch + area->row_bytes))
        return;
    if (!queue->device) {
        char *inside = (char *)area->buffer->host + area->offset;
        pt_copy_rows(queue->context, upload ? inside : area->host,
                     upload ? area->pitch : area->host_pitch, upload ? area->host : inside,
                     upload ? area->host_pitch : area->pitch, area->row_bytes, area->rows);
        return;
    }
    size_t staging_bytes = pt_max(pt_context_band_bytes(queue->context), FLAT_ROW);
    pt_commands_transfer(queue->commands,
                         &(pt_transfer){area->buffer->memory, area->offset, area->pitch, area->host,
                                        area->host_pitch, area->row_bytes, area->rows, upload,
                                        staging_bytes, copy_rows, queue->context});
}

static void move_flat(pt_queue *queue, const pt_buffer *buffer, size_t offset, char *host,
                      size_t bytes, bool upload) {
    size_t rest = bytes % FLAT_ROW, body = bytes - rest;
    if (!bytes)
        return;
    move(queue, &(region){buffer, offset, FLAT_ROW, host, FLAT_ROW, FLAT_ROW, body / FLAT_ROW},
         upload);
    move(queue, &(region){buffer, offset + body, rest, host + body, rest, rest, 1}, upload);
}

static void move_band(pt_queue *queue, const pt_band *band, char *host, size_t pitch, bool upload) {
    size_t row_bytes = pt_format_row_bytes(&band->format);
    move(queue,
         &(region){band->buffer, band->offset, band->pitch, host, pitch ? pitch : row_bytes,
                   row_bytes, band->rows},
         upload);
}

void pt_buffer_write(pt_queue *queue, pt_buffer *buffer, size_t offset, const void *data,
                     size_t bytes) {
    move_flat(queue, buffer, offset, (char *)data, bytes, true);
}

bool pt_buffer_read(pt_queue *queue, const pt_buffer *buffer, size_t offset, void *data,
                    size_t bytes) {
    move_flat(queue, buffer, offset, data, bytes, false);
    return !queue->error;
}

void pt_band_write(pt_queue *queue, const pt_band *band, const void *pixels, size_t pitch) {
    move_band(queue, band, (char *)pixels, pitch, true);
}

bool pt_band_read(pt_queue *queue, const pt_band *band, void *pixels, size_t pitch) {
    move_band(queue, band, pixels, pitch, false);
    return !queue->error;
}
