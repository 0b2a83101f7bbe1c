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
    bool is_nvidia;
    bool is_pocl_cpu;
    int major_version;

    pthread_mutex_t lock;     /* guards the rest, and is never held for long */
    cl_context context;       /* NULL until opened */
    cl_command_queue mapper;  /* maps pinned memory; on PoCL, runs everything */
    cl_command_queue nested;  /* the default on-device queue, once asked for */
    pt_build *builds;         /* program.c */
    struct pt_pinned *pinned; /* pinned.c */
} pt_cl_device;

struct pt_build {
    pt_build *next;
    const pt_program *program; /* NULL for source made at run time */
    const char *source;
    char *copied_source, *options;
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
    pt_kernel *kernels;
    pt_staging_buffer staging[PT_STAGING_BUFFERS];
    unsigned next_staging;
    bool profiled;
    pt_launch_record *launches;
    size_t launch_count;
};

/* pt_cl_check into the command queue's error. */
bool pt_commands_check(pt_commands *commands, cl_int code, const char *action);

/* Each frees the part that its own file looks after. */
void pt_commands_drop_kernels(pt_commands *commands);
void pt_commands_drop_staging(pt_commands *commands);
void pt_builds_destroy(pt_device *device);
void pt_pinned_destroy_all(pt_device *device);

#endif
