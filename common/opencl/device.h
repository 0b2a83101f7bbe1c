/* Finding and opening OpenCL devices. */
#ifndef PT_OPENCL_DEVICE_H
#define PT_OPENCL_DEVICE_H

#include <pixtally/queue.h>

#include <pthread.h>
#include <stdatomic.h>

#include "opencl/loader.h"

typedef struct pt_device {
    pt_device_info info;
    cl_platform_id platform_id;
    cl_device_id id;
    bool is_nvidia;
    bool is_pocl_cpu;
    bool is_discrete; /* it has memory of its own */
    int major_version;
    char name[128], platform[128], driver[256];

    pthread_mutex_t lock;       /* guards the rest, and is never held for long */
    cl_context cl;              /* NULL until opened */
    cl_command_queue mapper;    /* maps pinned memory; on PoCL, runs everything */
    cl_command_queue nested;    /* the default on-device queue, once asked for */
    struct pt_build *builds;    /* program.c */
    struct pt_pinned *pinned;   /* pinned.c */
    pt_queue *idle_queues;      /* queue.c */
    atomic_uint users;          /* queues in use */
    atomic_uint_least64_t kept; /* bytes of whole frames */
} pt_device;

/* Every platform's devices, in the drivers' order. Fails if there is none. */
bool pt_devices_find(pt_device **devices, size_t *count, pt_error **error);

/* Thread-safe; later calls are free. */
bool pt_device_open(pt_device *device, pt_error **error);

/* Once its queues, programs and pinned memory are gone. */
void pt_device_close(pt_device *device);

#endif
