/* Finding and opening OpenCL devices. */
#ifndef PT_OPENCL_DEVICE_H
#define PT_OPENCL_DEVICE_H

#include <pixtally/context.h>

#include <stdatomic.h>

typedef struct pt_device {
    pt_device_info info;
    bool is_discrete; /* it has memory of its own */
    char name[128], platform[128], driver[256];
    struct pt_cl_device *cl; /* in handles.h */

    /* Counted by the runtime: */
    atomic_uint users;          /* queues in use */
    atomic_uint_least64_t kept; /* bytes of whole frames */
} pt_device;

/* Every platform's devices, in the drivers' order. Fails if there is none. */
bool pt_devices_find(pt_device **devices, size_t *count, pt_error **error);

/* Once their command queues and memory are gone. */
void pt_devices_free(pt_device *devices, size_t count);

/* Thread-safe; later calls are free. */
bool pt_device_open(pt_device *device, pt_error **error);

#endif
