#include "primitives/warp/held_image.h"

#include <pixtally/host.h>

#include <string.h>

#include "base/sizes.h"
#include "runtime/queue.h"

/* A row of a strip: narrow, so that a small rectangle is read with little else, yet wide enough to
 * keep down the number of calls to the system. */
enum { STRIP_BYTES = 768, MOST_STRIP_COLUMNS = 256 };

pt_held_image pt_held_image_new(pt_queue *queue, const pt_format *format) {
    const pt_device *device = queue->device;
    pt_held_image image = {.whole.format = *format};
    uint64_t bytes = pt_times(pt_band_pitch(device, format), format->height);
    if (queue->error)
        return image;
    bool fits = !device || pt_plus(bytes, PT_KIB) <= device->info.max_buffer_bytes;
    if (fits && device && device->is_discrete)
        fits = bytes <= device->info.global_bytes / 8;
    else if (fits && (fits = pt_context_reserve(queue->context, bytes)))
        image.reserved = bytes;
    if (fits)
        image.whole = pt_band_new(queue, format, 0, format->height);
    else
        image.store = pt_store_new(
            queue->context, pt_times(pt_format_row_bytes(format), format->height), &queue->error);
    return image;
}

void pt_held_image_clear(pt_queue *queue, pt_held_image *image) {
    pt_buffer_free(queue, &image->whole.buffer);
    pt_store_free(&image->store);
    pt_context_release(queue->context, image->reserved);
    image->reserved = 0;
}

/* Moves a band between host memory and the strips that it crosses. */
static void move_strips(pt_queue *queue, const pt_held_image *image, uint64_t left,
                        const pt_band *band, char *pixels, size_t pitch, bool puts) {
    const pt_format *format = &image->whole.format;
    size_t pixel = pt_format_pixel_bytes(format);
    uint64_t columns = pt_clamp(STRIP_BYTES / pixel, 1, MOST_STRIP_COLUMNS);
    uint64_t right = left + band->format.width;
    char *strip = pt_alloc(band->rows, pt_min(columns, format->width) * pixel, &queue->error);
    for (uint64_t start = left - left % columns; start < right && !queue->error; start += columns) {
        size_t strip_pitch = pt_min(columns, format->width - start) * pixel;
        uint64_t offset = start * pixel * format->height + band->top * strip_pitch;
        uint64_t first = pt_max(start, left), end = pt_min(start + columns, right);
        if (!puts)
            pt_store_read(image->store, offset, strip, band->rows * strip_pitch, &queue->error);
        for (uint64_t row = 0; row < band->rows; row++) {
            char *in_band = pixels + row * pitch + (first - left) * pixel;
            char *in_strip = strip + row * strip_pitch + (first - start) * pixel;
            memcpy(puts ? in_strip : in_band, puts ? in_band : in_strip, (end - first) * pixel);
        }
        if (puts)
            pt_store_write(image->store, offset, strip, band->rows * strip_pitch, &queue->error);
    }
    pt_free(strip);
}

static void move_band(pt_queue *queue, const pt_held_image *image, uint64_t left,
                      const pt_band *band, bool puts) {
    if (queue->error)
        return;
    if (!image->store) {
        pt_band held = pt_band_slice(&image->whole, band->top, band->rows);
        pt_band_copy(queue, puts ? &held : band, puts ? band : &held);
        return;
    }
    if (!queue->device) {
        move_strips(queue, image, left, band, pt_band_row(band, band->top), band->pitch, puts);
        return;
    }
    size_t pitch = pt_format_row_bytes(&band->format);
    char *pixels = pt_alloc(band->rows, pitch, &queue->error);
    if (pixels && (!puts || pt_band_read(queue, band, pixels, pitch)))
        move_strips(queue, image, left, band, pixels, pitch, puts);
    if (!puts)
        pt_band_write(queue, band, pixels, pitch);
    pt_free(pixels);
}

void pt_held_image_put(pt_queue *queue, pt_held_image *image, const pt_band *band) {
    move_band(queue, image, 0, band, true);
}

void pt_held_image_get(pt_queue *queue, const pt_held_image *image, uint64_t left,
                       const pt_band *band) {
    move_band(queue, image, left, band, false);
}
