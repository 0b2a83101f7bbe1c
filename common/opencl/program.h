/* Building programs, once for each device, source, group size and set of options. All thread-safe.
 */
#ifndef PT_OPENCL_PROGRAM_H
#define PT_OPENCL_PROGRAM_H

#include <pixtally/kernel.h>

#include "opencl/device.h"

/* Owned by its device. */
typedef struct pt_build pt_build;

/* Finds or adds the entry, without building it. Give a program, or else a source. */
pt_build *pt_build_find(pt_device *device, const pt_program *program, const char *source,
                        uint32_t group_size, const char *options, pt_error **error);

bool pt_build_is_done(const pt_build *build);

/* Builds it or waits for whoever does. A failure is remembered. */
bool pt_build_complete(pt_device *device, pt_build *build, pt_device_log log, pt_error **error);

/* Completes every entry of the device. */
void pt_builds_complete_all(pt_device *device, pt_device_log log);

#endif
