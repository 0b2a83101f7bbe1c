/* Pulling a frame out of the last step, while a thread of its own encodes it. */
#include "engine/run.h"

#include "base/os.h"
#include "base/sizes.h"

typedef struct drain {
    pt_run_state *run;
    pt_source *source;
    pt_window window; /* for rows that cannot be made where they are wanted */
    pt_ring ring;
    uint64_t rows; /* in a band */
} drain;

/* Has the source's next rows end up in host memory. */
static void make_on_host(drain *out, uint64_t top, uint64_t rows, void *pixels, size_t pitch) {
    pt_run_state *run = out->run;
    pt_queue *queue = run->queue;
    const pt_format *format = &out->source->format;
    pt_band band;
    if (!queue->device) {
        pt_buffer memory = {.host = pixels,
                            .size = (rows - 1) * pitch + pt_format_row_bytes(format)};
        out->source->fill(out->source, &(pt_band){&memory, 0, pitch, top, rows, *format});
    } else if (pt_window_rows(&out->window, top, rows, &band)) {
        double start = pt_os_seconds();
        pt_band_read(queue, &band, pixels, pitch);
        run->timing.transfer += pt_os_seconds() - start;
    }
}

static bool encode_band(drain *out, pt_error **error) {
    pt_run_state *run = out->run;
    pt_ring *ring = &out->ring;
    uint64_t end = pt_min(ring->emptied + out->rows, out->source->format.height);
    if (!pt_ring_wait_for_rows(ring, end))
        return false;
    /* After a fall-back, the rows that the device delivered are the same and are not sent again. */
    uint64_t top = run->rows_written;
    if (top < end) {
        double start = pt_os_seconds();
        bool done = run->output.write(run->output.user, top, end - top, pt_ring_row(ring, top),
                                      ring->pitch, error);
        ring->seconds += pt_os_seconds() - start;
        if (!pt_callback_result(done, "write", error))
            return false;
        run->rows_written = end;
    }
    pt_ring_set_emptied(ring, end);
    return true;
}

static void *encode_behind(void *argument) {
    drain *out = argument;
    pt_error *error = NULL;
    while (out->ring.emptied < out->source->format.height) {
        if (!encode_band(out, &error)) {
            pt_ring_stop(&out->ring, &error);
            break;
        }
    }
    return NULL;
}

static void drain_to_callback(drain *out) {
    pt_run_state *run = out->run;
    pt_queue *queue = run->queue;
    pt_ring *ring = &out->ring;
    const pt_format *format = &out->source->format;
    bool is_parallel = run->frame.flags & PT_FRAME_PARALLEL && !queue->device;
    bool has_thread = !is_parallel && run->context->threads > run->context->runs;
    uint64_t ring_rows = pt_min((has_thread ? PT_RING_BANDS : 1) * out->rows, format->height);
    pt_ring_init(ring);
    if (pt_ring_allocate(ring, queue->device, pt_format_row_bytes(format), ring_rows,
                         &queue->error) &&
        ring_rows > out->rows)
        pt_ring_start(ring, run->context, encode_behind, out);
    for (uint64_t top = 0; top < format->height && !queue->error; top += out->rows) {
        uint64_t rows = pt_min(out->rows, format->height - top);
        if (!pt_ring_wait_for_room(ring, top + rows))
            break;
        make_on_host(out, top, rows, pt_ring_row(ring, top), ring->pitch);
        if (queue->error)
            break;
        pt_ring_set_filled(ring, top + rows);
        if (!ring->threaded)
            encode_band(out, &queue->error);
        pt_run_advance(run, rows, format->height);
    }
    if (queue->error)
        pt_ring_stop(ring, NULL);
    pt_ring_join(ring);
    /* A failed write outranks a failed device, which could otherwise be made good. */
    if (ring->error)
        pt_error_free(&queue->error);
    pt_ring_report(ring, &queue->error);
    run->timing.encode += ring->seconds;
    pt_ring_destroy(ring);
}

void pt_run_drain(pt_run_state *run, pt_source *source) {
    pt_queue *queue = run->queue;
    const pt_frame *frame = &run->frame;
    uint64_t height = source->format.height;
    drain out = {run, source, .rows = pt_min(source->band_rows, height)};
    bool on_device = frame->buffer && frame->buffer->device == queue->device;
    pt_window_open(&out.window, queue, source, false, false);
    if (run->output.write && !on_device && !frame->pixels) {
        drain_to_callback(&out);
    } else {
        pt_band whole = {frame->buffer, 0, frame->pitch, 0, height, source->format};
        for (uint64_t top = 0; top < height && !queue->error; top += out.rows) {
            pt_band band = pt_band_slice(&whole, top, pt_min(out.rows, height - top));
            if (on_device)
                source->fill(source, &band);
            else if (frame->pixels)
                make_on_host(&out, top, band.rows, (char *)frame->pixels + band.offset, band.pitch);
            else
                pt_window_rows(&out.window, top, band.rows, &band);
            pt_run_advance(run, band.rows, height);
        }
    }
    pt_window_close(&out.window);
}
