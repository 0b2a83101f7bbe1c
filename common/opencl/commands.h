/* An in-order command queue on one device, with its kernels and staging buffers. It belongs to one
 * thread at a time. */
#ifndef PT_OPENCL_COMMANDS_H
#define PT_OPENCL_COMMANDS_H

#include "base/copy.h"
#include "opencl/program.h"

typedef struct pt_commands pt_commands;
typedef struct pt_device_memory pt_device_memory;

/* Every failure of this call and of later ones is stored in `error`, which outlives the result. */
pt_commands *pt_commands_new(pt_device *device, bool profiled, pt_error **error);
void pt_commands_free(pt_commands *commands);

/* Reports a launch, with times in seconds on the device's clock. */
typedef void (*pt_profile_function)(void *user, const char *kernel, double start, double end);

/* Waits for the work. If it is profiled, each launch goes to `report` unless that is NULL. */
void pt_commands_finish(pt_commands *commands, pt_profile_function report, void *user);

/* Whether the first failure was a lack of device memory, which drivers find as late as a launch. */
bool pt_commands_ran_out_of_memory(const pt_commands *commands);

/* The caller owns the result. */
pt_device_memory *pt_device_memory_new(pt_device *device, size_t bytes, pt_error **error);
void pt_device_memory_free(pt_device_memory *memory);

void pt_commands_zero(pt_commands *commands, pt_device_memory *memory, size_t offset, size_t bytes);
void pt_commands_copy(pt_commands *commands, pt_device_memory *to, size_t to_offset,
                      pt_device_memory *from, size_t from_offset, size_t bytes);

/* Rows on their way between the host and a device. */
typedef struct pt_transfer {
    pt_device_memory *memory;
    size_t offset, pitch;
    char *host;
    size_t host_pitch, row_bytes, rows;
    bool upload;
    size_t staging_bytes; /* the most that one staging buffer may take */
    /* Copies to or from a staging buffer, on as many threads as the caller has. */
    void (*copy)(void *user, const pt_row_copy *copy, size_t rows);
    void *user;
} pt_transfer;

/* The host's rows may be reused on return. */
void pt_commands_transfer(pt_commands *commands, const pt_transfer *transfer);

/* The kernel if this command queue has made it before; else NULL. */
pt_kernel *pt_commands_find_kernel(pt_commands *commands, const pt_build *build, const char *name);

/* From a complete build. The command queue owns the result. */
pt_kernel *pt_commands_add_kernel(pt_commands *commands, const pt_build *build, const char *name);

/* A launch's arguments, set one after another. `memory` may be NULL. */
typedef struct pt_launch_arguments {
    pt_kernel *kernel;
    unsigned count;
    int status; /* the driver's first complaint */
} pt_launch_arguments;

void pt_launch_add_value(pt_launch_arguments *arguments, const void *value, size_t bytes);
void pt_launch_add_memory(pt_launch_arguments *arguments, pt_device_memory *memory);

/* False only if it failed because the kernel needs smaller groups. */
bool pt_commands_launch(pt_commands *commands, const pt_launch_arguments *arguments, pt_grid grid);

/* As pt_queue_enable_nesting, for a device that has the feature. */
const char *pt_commands_enable_nesting(pt_commands *commands);

#endif
