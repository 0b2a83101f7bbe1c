/* The driver's objects behind this folder's opaque types. No other folder sees OpenCL's headers. */
#ifndef PT_OPENCL_HANDLES_H
#define PT_OPENCL_HANDLES_H

#include <pthread.h>

#include "opencl/commands.h"
#include "opencl/loader.h"
#include "opencl/program.h"

typedef struct pt_cl_device {
    cl_platform_id platform;
    cl_device_id id;
    bool takes_ptx; /* kernels may hold NVIDIA's inline assembly */
    bool is_pocl_cpu;
    int major_version;

    /* Set by pt_device_open, and constant once `is_open` or the device's `is_faulty` is: */
    cl_context context;
    cl_command_queue mapper; /* maps pinned memory; on PoCL, runs everything */
    pt_error *fault;
    atomic_bool is_open;

    pthread_mutex_t lock;     /* guards the rest, and is never held for long */
    cl_command_queue nested;  /* the default on-device queue, once asked for */
    pt_build *builds;         /* program.c */
    struct pt_pinned *pinned; /* pinned.c */
} pt_cl_device;

struct pt_build {
    pt_build *next;
    const pt_program *program; /* NULL for source made at run time */
    char *copied_source, *options;
    uint32_t group_size;
    pthread_mutex_t lock; /* held while it builds */
    cl_program cl;
    pt_error *error;
    atomic_bool done;
};

/* Pinned memory that pageable data passes through. */
typedef struct pt_staging_buffer {
    char *memory;
    size_t capacity;
    cl_event busy; /* the transfer that last used it */
} pt_staging_buffer;

#define PT_STAGING_BUFFERS 4

typedef struct pt_launch_record {
    const char *kernel;
    cl_event event;
} pt_launch_record;

struct pt_commands {
    pt_device *device;
    cl_command_queue cl;
    pt_error **error;
    bool ran_out_of_memory;
    pt_kernel *kernels;
    pt_staging_buffer staging[PT_STAGING_BUFFERS];
    unsigned next_staging;
    bool profiled;
    pt_launch_record *launches;
    size_t launch_count;
};

/* Builds a program, or loads it from the cache. The caller releases it. */
cl_program pt_cl_make_program(pt_device *device, const pt_program *program, uint32_t group_size,
                              const char *options, pt_device_log log, pt_error **error);

/* The largest group that the driver reports for a kernel, and the limit that such a report sets. */
size_t pt_cl_kernel_group_size(const pt_device *device, cl_kernel kernel);
size_t pt_cl_binding_limit(const pt_device *device, size_t reported);

/* pt_cl_check into the command queue's error. */
bool pt_commands_check(pt_commands *commands, cl_int code, const char *action);

/* Each frees the part that its own file looks after. */
void pt_commands_drop_kernels(pt_commands *commands);
void pt_commands_drop_staging(pt_commands *commands);
void pt_builds_destroy(pt_device *device);
void pt_pinned_destroy_all(pt_device *device);

#endif
