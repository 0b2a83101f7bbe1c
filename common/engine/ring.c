#include "engine/ring.h"

#include "base/float_mode.h"
#include "base/os.h"
#include "base/sizes.h"
#include "opencl/pinned.h"
#include "runtime/context.h"

void pt_ring_init(pt_ring *ring) {
    *ring = (pt_ring){0};
    pthread_mutex_init(&ring->lock, NULL);
    pthread_cond_init(&ring->changed, NULL);
}

bool pt_ring_allocate(pt_ring *ring, pt_device *device, size_t pitch, uint64_t rows,
                      pt_error **error) {
    ring->device = device;
    ring->pitch = pitch;
    ring->rows = rows;
    ring->memory = pt_pinned_alloc(device, pt_times(pitch, rows), error);
    return ring->memory != NULL;
}

void pt_ring_start(pt_ring *ring, pt_context *context, void *(*side)(void *), void *argument) {
    ring->threaded =
        context->threads > context->runs && pt_os_start_thread(&ring->thread, side, argument);
}

void pt_ring_join(pt_ring *ring) {
    if (ring->threaded)
        pthread_join(ring->thread, NULL);
    ring->threaded = false;
}

void pt_ring_destroy(pt_ring *ring) {
    pt_ring_stop(ring, NULL);
    pt_ring_join(ring);
    pt_pinned_free(ring->device, ring->memory);
    ring->memory = NULL;
    pt_error_free(&ring->error);
    pthread_cond_destroy(&ring->changed);
    pthread_mutex_destroy(&ring->lock);
}

bool pt_ring_wait_for_room(pt_ring *ring, uint64_t end) {
    pthread_mutex_lock(&ring->lock);
    while (end > ring->emptied + ring->rows && !ring->stopped)
        pthread_cond_wait(&ring->changed, &ring->lock);
    bool going = !ring->stopped;
    pthread_mutex_unlock(&ring->lock);
    return going;
}

bool pt_ring_wait_for_rows(pt_ring *ring, uint64_t end) {
    pthread_mutex_lock(&ring->lock);
    while (end > ring->filled && !ring->stopped)
        pthread_cond_wait(&ring->changed, &ring->lock);
    bool going = !ring->stopped;
    pthread_mutex_unlock(&ring->lock);
    return going;
}

static void advance(pt_ring *ring, uint64_t *mark, uint64_t end) {
    pthread_mutex_lock(&ring->lock);
    *mark = pt_max(*mark, end);
    pthread_mutex_unlock(&ring->lock);
    pthread_cond_broadcast(&ring->changed);
}

void pt_ring_set_filled(pt_ring *ring, uint64_t end) {
    advance(ring, &ring->filled, end);
}

void pt_ring_set_emptied(pt_ring *ring, uint64_t end) {
    advance(ring, &ring->emptied, end);
}

void pt_ring_stop(pt_ring *ring, pt_error **error) {
    pthread_mutex_lock(&ring->lock);
    ring->stopped = true;
    if (error)
        pt_error_move(&ring->error, error);
    pthread_cond_broadcast(&ring->changed);
    pthread_mutex_unlock(&ring->lock);
}

bool pt_ring_report(pt_ring *ring, pt_error **error) {
    pthread_mutex_lock(&ring->lock);
    bool fine = pt_error_move(error, &ring->error);
    pthread_mutex_unlock(&ring->lock);
    return fine;
}

bool pt_callback_result(bool succeeded, const char *callback, pt_error **error) {
    pt_float_mode_reset();
    return succeeded || pt_fail(error, PT_ERROR_IO, "the %s callback failed", callback);
}
