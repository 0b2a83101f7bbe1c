/* Building programs, once for each device, source and set of options. All thread-safe. */
#ifndef PT_OPENCL_PROGRAM_H
#define PT_OPENCL_PROGRAM_H

#include <pixtally/kernel.h>

#include "opencl/context.h"

/* Owned by its device. */
typedef struct pt_build {
    struct pt_build *next;
    const pt_program *program; /* NULL for source made at run time */
    const char *source;
    char *copied_source, *options;
    pthread_mutex_t lock; /* held while it builds */
    cl_program cl;
    pt_error *error;
    atomic_bool done;
} pt_build;

/* Finds or adds the entry, without building it. Give a program, or else a source. */
pt_build *pt_build_find(pt_device *device, const pt_program *program, const char *source,
                        const char *options, pt_error **error);

/* Builds it or waits for whoever does. NULL on failure, which is remembered. */
cl_program pt_build_complete(pt_context *context, pt_device *device, pt_build *build,
                             pt_error **error);

/* Completes every entry of the context's devices: a background job. */
void pt_builds_complete_all(pt_context *context);

void pt_builds_destroy(pt_device *device);

#endif
