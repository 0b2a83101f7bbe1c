/* Rows passing from one thread to another through a circle of host memory. */
#ifndef PT_ENGINE_RING_H
#define PT_ENGINE_RING_H

#include <pixtally/context.h>

#include <pthread.h>

#include "opencl/device.h"

/* Enough for each side to hold one band while another waits between them. */
#define PT_RING_BANDS 3

typedef struct pt_ring {
    pt_device *device; /* that the memory is pinned for */
    char *memory;
    size_t pitch;
    uint64_t rows;
    pthread_t thread; /* the codec's side, if `threaded` */
    bool threaded;
    double seconds; /* that the codec took */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    uint64_t filled, emptied; /* rows so far */
    bool stopped;
    pt_error *error;
} pt_ring;

/* Its memory comes with pt_ring_allocate, if it is ever needed. */
void pt_ring_init(pt_ring *ring);
bool pt_ring_allocate(pt_ring *ring, pt_device *device, size_t pitch, uint64_t rows,
                      pt_error **error);

/* Starts `side` if there are cores for it; otherwise the caller does that work itself. */
void pt_ring_start(pt_ring *ring, pt_context *context, void *(*side)(void *), void *argument);
void pt_ring_join(pt_ring *ring);

/* Stops and joins the thread, and frees the memory. */
void pt_ring_destroy(pt_ring *ring);

static inline char *pt_ring_row(const pt_ring *ring, uint64_t y) {
    return ring->memory + y % ring->rows * ring->pitch;
}

/* Wait until rows up to `end` can be written, or read. False if the ring was stopped first. */
bool pt_ring_wait_for_room(pt_ring *ring, uint64_t end);
bool pt_ring_wait_for_rows(pt_ring *ring, uint64_t end);

void pt_ring_set_filled(pt_ring *ring, uint64_t end);
void pt_ring_set_emptied(pt_ring *ring, uint64_t end);

/* Ends every wait. Takes over `*error`, if given, for pt_ring_report. */
void pt_ring_stop(pt_ring *ring, pt_error **error);

/* Hands over the codec's error; true if it had none. */
bool pt_ring_report(pt_ring *ring, pt_error **error);

/* Makes sure that a host's callback which returned false has left an error, and that none has left
 * another floating-point mode. Returns `succeeded`. */
bool pt_callback_result(bool succeeded, const char *callback, pt_error **error);

#endif
