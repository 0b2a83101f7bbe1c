/* A queue runs work in order on one back end: threaded C, or one OpenCL device.
 *
 * A queue and its buffers belong to one thread at a time. Its first error sticks, and from then on
 * every call on it does nothing and accepts NULL buffers and kernels. So code may make a series of
 * calls and check once, but must check before it follows a pointer or trusts data read back. */
#ifndef PIXTALLY_QUEUE_H
#define PIXTALLY_QUEUE_H

#include <pixtally/context.h>
#include <pixtally/format.h>

PT_BEGIN_DECLS

typedef struct pt_queue pt_queue;
typedef struct pt_buffer pt_buffer;

/* A queue on the context's device; under auto, on the CPU. The caller closes it. Thread-safe. */
PT_API pt_queue *pt_queue_open(pt_context *context, pt_error **error);

/* Waits for the work and nulls the handle. Free its buffers first. */
PT_API void pt_queue_close(pt_queue **queue);

/* Waits for the work. False, with a copy of the queue's error, if anything failed. */
PT_API bool pt_queue_finish(pt_queue *queue, pt_error **error);

PT_API bool pt_queue_failed(const pt_queue *queue);

/* The slot of the sticky error, to pass to pt_fail and to any call that takes `error`. */
PT_API pt_error **pt_queue_error(pt_queue *queue);

/* Borrowed. */
PT_API pt_context *pt_queue_context(const pt_queue *queue);

/* Borrowed; NULL on the C back end. Its group sizes hold for this queue's kernels, and may be lower
 * than pt_context_device's. */
PT_API const pt_device_info *pt_queue_device(const pt_queue *queue);

/* Uninitialised memory on the queue's back end, with 64 spare bytes behind it that may be read.
 * Buffers are pooled, so scratch space costs little to make and free around each launch. Past the
 * device's `max_buffer_bytes` it fails the queue, and a run then does that frame on the CPU. */
PT_API pt_buffer *pt_buffer_new(pt_queue *queue, size_t bytes);

/* A buffer that starts as `data`. The C back end uses `data` in place, so it must outlive the
 * buffer, has no spare bytes, and is written only if the buffer is. */
PT_API pt_buffer *pt_buffer_from(pt_queue *queue, const void *data, size_t bytes);

/* A read-only buffer of `data`, such as a model, that the queue keeps from run to run, and fills
 * again only if it has none of this size and `key`, a hash of the content. Borrowed until the queue
 * is closed; free it never. */
PT_API const pt_buffer *pt_buffer_constant(pt_queue *queue, uint64_t key, const void *data,
                                           size_t bytes);

/* Nulls the handle, even after an error. Work already queued may still use the buffer. */
PT_API void pt_buffer_free(pt_queue *queue, pt_buffer **buffer);

/* The memory itself on the C back end; NULL on a device and for NULL. */
PT_API void *pt_buffer_host(const pt_buffer *buffer);

/* 0 for NULL. */
PT_API size_t pt_buffer_size(const pt_buffer *buffer);

/* `data` may be reused on return. */
PT_API void pt_buffer_write(pt_queue *queue, pt_buffer *buffer, size_t offset, const void *data,
                            size_t bytes);

/* Waits for earlier work. False if the queue has failed. */
PT_API bool pt_buffer_read(pt_queue *queue, const pt_buffer *buffer, size_t offset, void *data,
                           size_t bytes);

PT_API void pt_buffer_zero(pt_queue *queue, pt_buffer *buffer, size_t offset, size_t bytes);

/* The two ranges must not overlap. */
PT_API void pt_buffer_copy(pt_queue *queue, pt_buffer *to, size_t to_offset, const pt_buffer *from,
                           size_t from_offset, size_t bytes);

/* Rows `top` to `top + rows` of an image. A view, passed by value; it never grows.
 *
 * On a device, rows are padded to a multiple of PT_ROW_ALIGN pixels, which makes `offset` and
 * `pitch` multiples of 16 bytes. Kernels may read and write the padding, whose content means
 * nothing. On the C back end a band may be the caller's own memory: any pitch that is a multiple of
 * the sample size, and nothing outside a row's pixels may be touched. The engine keeps the bands
 * that it hands out under 2^31 bytes, unless a filter's halo or alignment forces more. */
typedef struct pt_band {
    pt_buffer *buffer;
    size_t offset; /* of row `top`, in bytes */
    size_t pitch;
    uint64_t top;
    uint64_t rows;
    pt_format format; /* of the whole image */
} pt_band;

#define PT_ROW_ALIGN 16

/* A band in a new buffer, which the caller frees with pt_buffer_free. */
PT_API pt_band pt_band_new(pt_queue *queue, const pt_format *format, uint64_t top, uint64_t rows);

/* A whole image of the caller's, under the rules of pt_buffer_from. */
PT_API pt_band pt_band_from(pt_queue *queue, const pt_format *format, const void *pixels,
                            size_t pitch);

/* Some of the band's rows; `top` counts from the top of the image. Pure. */
PT_API pt_band pt_band_slice(const pt_band *band, uint64_t top, uint64_t rows);

/* On the C back end, the address of image row `y`. Pure. */
PT_API void *pt_band_row(const pt_band *band, uint64_t y);

/* Like pt_buffer_write, pt_buffer_read and pt_buffer_copy, for all of a band's rows. */
PT_API void pt_band_write(pt_queue *queue, const pt_band *band, const void *pixels, size_t pitch);
PT_API bool pt_band_read(pt_queue *queue, const pt_band *band, void *pixels, size_t pitch);
PT_API void pt_band_copy(pt_queue *queue, const pt_band *to, const pt_band *from);

PT_END_DECLS

#endif
