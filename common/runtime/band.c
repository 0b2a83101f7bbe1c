/* Bands as views of buffers. */
#include "runtime/queue.h"

#include "base/sizes.h"

size_t pt_band_pitch(const pt_device *device, const pt_format *format) {
    return pt_round_up(format->width, device ? PT_ROW_ALIGN : 1) * pt_format_pixel_bytes(format);
}

pt_band pt_band_new(pt_queue *queue, const pt_format *format, uint64_t top, uint64_t rows) {
    size_t pitch = pt_band_pitch(queue->device, format);
    return (pt_band){pt_buffer_new(queue, pt_times(pitch, rows)), 0, pitch, top, rows, *format};
}

pt_band pt_band_from(pt_queue *queue, const pt_format *format, const void *pixels, size_t pitch) {
    size_t row_bytes = pt_format_row_bytes(format);
    if (!pitch)
        pitch = row_bytes;
    if (pt_format_check(format, &queue->error) &&
        (pitch < row_bytes || (pitch | (uintptr_t)pixels) % pt_type_size(format->type)))
        pt_fail(&queue->error, PT_ERROR_ARGUMENT,
                "a pitch of %zu is shorter than a row, or the pixels are not aligned to a sample",
                pitch);
    if (queue->device) {
        pt_band band = pt_band_new(queue, format, 0, format->height);
        pt_band_write(queue, &band, pixels, pitch);
        return band;
    }
    pt_buffer *buffer = pt_buffer_from(queue, pixels, (format->height - 1) * pitch + row_bytes);
    return (pt_band){buffer, 0, pitch, 0, format->height, *format};
}

pt_band pt_band_slice(const pt_band *band, uint64_t top, uint64_t rows) {
    pt_band slice = *band;
    slice.offset += (top - band->top) * band->pitch;
    slice.top = top;
    slice.rows = rows;
    return slice;
}

void *pt_band_row(const pt_band *band, uint64_t y) {
    char *host = pt_buffer_host(band->buffer);
    return host ? host + band->offset + (y - band->top) * band->pitch : NULL;
}

void pt_band_copy(pt_queue *queue, const pt_band *to, const pt_band *from) {
    size_t row_bytes = pt_format_row_bytes(&from->format);
    if (to->rows != from->rows || pt_format_row_bytes(&to->format) != row_bytes ||
        (queue->device && to->pitch != from->pitch))
        pt_fail(&queue->error, PT_ERROR_ARGUMENT, "the two bands of a copy differ in shape");
    if (queue->device)
        pt_buffer_copy(queue, to->buffer, to->offset, from->buffer, from->offset,
                       from->rows * from->pitch);
    else
        pt_band_write(queue, to, pt_band_row(from, from->top), from->pitch);
}
