#include "engine/window.h"

#include "base/sizes.h"
#include "runtime/queue.h"

static bool has_own_memory(const pt_queue *queue) {
    return queue->device && queue->device->is_discrete;
}

static bool claim(pt_queue *queue, uint64_t bytes) {
    pt_device *device = queue->device;
    if (device && pt_plus(bytes, PT_KIB) > device->info.max_buffer_bytes)
        return false;
    if (!has_own_memory(queue))
        return pt_context_reserve(queue->context, bytes);
    if (atomic_fetch_add(&device->kept, bytes) + bytes <= device->info.global_bytes / 2)
        return true;
    device->kept -= bytes;
    return false;
}

void pt_window_open(pt_window *window, pt_queue *queue, pt_source *source, bool overlaps,
                    bool repeats) {
    const pt_format *format = &source->format;
    *window = (pt_window){queue, source, overlaps, .held.format = *format};
    if (queue->error || !repeats || (source->keep && source->keep(source)))
        return;
    uint64_t bytes = pt_times(pt_band_pitch(queue->device, format), format->height);
    if (!claim(queue, bytes)) {
        window->store = pt_store_new(
            queue->context, pt_times(pt_format_row_bytes(format), format->height), &queue->error);
        return;
    }
    window->kept_bytes = bytes;
    window->held = pt_band_new(queue, format, 0, format->height);
}

void pt_window_close(pt_window *window) {
    pt_queue *queue = window->queue;
    if (!queue)
        return;
    pt_buffer_free(queue, &window->held.buffer);
    pt_store_free(&window->store);
    if (has_own_memory(queue))
        queue->device->kept -= window->kept_bytes;
    else
        pt_context_release(queue->context, window->kept_bytes);
    *window = (pt_window){0};
}

void pt_window_rewind(pt_window *window) {
    if (window->kept_bytes || window->queue->error)
        return;
    window->next = window->held.top = window->held.rows = 0;
    window->replaying = window->store != NULL;
    if (!window->replaying)
        window->source->rewind(window->source);
}

/* Fills `held` down to `end`. */
static void pull(pt_window *window, uint64_t end) {
    if (end <= window->next || window->queue->error)
        return;
    pt_band fresh = pt_band_slice(&window->held, window->next, end - window->next);
    window->next = end;
    if (window->replaying) {
        pt_store_get_band(window->store, window->queue, &fresh);
        return;
    }
    window->source->fill(window->source, &fresh);
    if (window->store)
        pt_store_put_band(window->store, window->queue, &fresh);
}

/* Makes `held` cover rows `top` to `end`, with those that it has already in their new place. */
static void slide(pt_window *window, uint64_t top, uint64_t end) {
    pt_queue *queue = window->queue;
    pt_band old = window->held;
    uint64_t shared = window->next - top;
    if (!shared && old.buffer && (end - top) * old.pitch <= pt_buffer_size(old.buffer)) {
        window->held.top = top;
        window->held.rows = end - top;
        return;
    }
    window->held = pt_band_new(queue, &old.format, top, end - top);
    if (shared) {
        pt_band from = pt_band_slice(&old, top, shared);
        pt_band to = pt_band_slice(&window->held, top, shared);
        pt_band_copy(queue, &to, &from);
    }
    pt_buffer_free(queue, &old.buffer);
}

static void advance(pt_window *window, uint64_t top, uint64_t end) {
    const pt_source *source = window->source;
    end = pt_min(pt_round_up(end, source->align), source->format.height);
    if (!window->kept_bytes)
        slide(window, top, end);
    pull(window, end);
}

void pt_window_skip(pt_window *window, uint64_t top) {
    const pt_source *source = window->source;
    if (source->skips_rows && !window->kept_bytes && !window->store)
        window->next = pt_max(window->next, top);
    while (window->next < top && !window->queue->error)
        advance(window, window->next, pt_min(top, window->next + source->band_rows));
}

bool pt_window_rows(pt_window *window, uint64_t top, uint64_t rows, pt_band *band) {
    pt_source *source = window->source;
    pt_queue *queue = window->queue;
    uint64_t end = top + rows;
    pt_window_skip(window, top);
    if (queue->error)
        return false;
    bool needs_own_copy = window->kept_bytes || window->store || window->held.rows;
    if (!needs_own_copy && source->view &&
        source->view(source, top, rows, window->overlaps, band)) {
        window->next = end;
        return true;
    }
    if (end > window->next)
        advance(window, top, end);
    *band = pt_band_slice(&window->held, top, rows);
    return !queue->error;
}
