/* Inside a context. */
#ifndef PT_RUNTIME_CONTEXT_H
#define PT_RUNTIME_CONTEXT_H

#include <pthread.h>

#include "base/workers.h"
#include "opencl/commands.h"

typedef enum pt_choice {
    PT_CHOICE_AUTO,
    PT_CHOICE_CPU,
    PT_CHOICE_OPENCL,
    PT_CHOICE_GPU,
    PT_CHOICE_ALL,
    PT_CHOICE_INDEX,
} pt_choice;

struct pt_context {
    pt_choice choice;
    size_t device_index;
    pt_error *bad_choice; /* from PIXTALLY_DEVICE, until `device` is set */
    unsigned threads;
    uint64_t memory, limit_pixels, band_rows, expected_frames;
    bool wait;
    bool eager; /* PIXTALLY_AUTO=eager: auto takes any OpenCL device, whatever the cost */
    pt_log_function log;
    void *log_user;
    pt_profile_function profile; /* for benchmarks: queues opened while it is set report to it */
    void *profile_user;

    pt_workers *workers;
    atomic_uint_least64_t reserved;
    atomic_uint runs; /* under way */

    pthread_mutex_t discovery; /* guards these three until `devices` is set */
    pt_device *devices;
    size_t device_count;
    pt_error *no_devices;

    pthread_mutex_t lock; /* guards the rest, and is never held for long */
    pt_queue *idle_queues;
    struct {
        enum { PT_AUTO_CLOSED, PT_AUTO_OPENING, PT_AUTO_OPEN, PT_AUTO_NONE } state;
        pt_device *device;
        bool has_warned; /* that the device ran out of memory */
        double forgone;  /* seconds that an open device would have saved so far */
    } automatic;
    struct {
        pthread_t thread;
        bool joinable, busy;
        void (*job)(pt_context *context);
    } background;
};

/* Passes what a device reports to the context's log, as details. */
pt_device_log pt_context_device_log(pt_context *context);

/* The open device for a choice other than auto and cpu. */
pt_device *pt_context_choose_device(pt_context *context, pt_choice choice, pt_error **error);

/* Starts `job` on a thread of its own, unless one is still running. */
bool pt_context_start_background(pt_context *context, void (*job)(pt_context *context));
bool pt_context_background_busy(pt_context *context);
void pt_context_join_background(pt_context *context);

#endif
