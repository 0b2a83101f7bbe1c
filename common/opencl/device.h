/* Finding and opening OpenCL devices. */
#ifndef PT_OPENCL_DEVICE_H
#define PT_OPENCL_DEVICE_H

#include <pixtally/context.h>

#include <stdatomic.h>

/* Work-items in a group: the fewest that the kernels work with, and what they like best. */
enum { PT_MIN_GROUP = 32, PT_BEST_GROUP = 256 };

typedef struct pt_device {
    pt_device_info info;
    bool is_discrete;      /* it has memory of its own */
    bool is_nvidia;        /* under NVIDIA's own driver, which fits PT_BEST_GROUP to any kernel */
    uint64_t lanes;        /* roughly its arithmetic units, which compare across vendors */
    uint64_t megahertz;    /* at least 1 */
    atomic_bool is_faulty; /* it failed the check as it opened */
    char name[128], platform[128], driver[256];
    struct pt_cl_device *cl; /* in handles.h */

    atomic_size_t group_limit;  /* the lowest that a kernel has shown */
    pt_device_info narrowed[6]; /* `info` for groups of up to PT_MIN_GROUP, twice that, and so on */

    /* Counted by the runtime: */
    atomic_uint users;          /* queues in use */
    atomic_uint_least64_t kept; /* bytes of whole frames */
} pt_device;

/* Is told of each program that is built or loaded from the cache, and of what a check finds. */
typedef struct pt_device_log {
    void (*write)(void *user, const char *message);
    void *user;
} pt_device_log;

/* False only if there is surely no GPU. Far cheaper than asking OpenCL. */
bool pt_devices_may_include_gpu(void);

/* Every platform's devices, in the drivers' order. Fails if there is none. */
bool pt_devices_find(pt_device **devices, size_t *count, pt_error **error);

/* Once their command queues and memory are gone. */
void pt_devices_free(pt_device *devices, size_t count);

/* Starts the device and checks it against known answers. Thread-safe; later calls are free. */
bool pt_device_open(pt_device *device, pt_device_log log, pt_error **error);

/* The device as work must see it to keep its groups within `limit`, or as near as it can. */
const pt_device_info *pt_device_info_within(const pt_device *device, size_t limit);

/* The same within `group_limit`, which the second call lowers for good. Thread-safe. */
const pt_device_info *pt_device_current_info(const pt_device *device);
void pt_device_lower_groups(pt_device *device, size_t limit);

#endif
