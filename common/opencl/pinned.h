/* Host memory that a device reaches at full speed. It is slow to make, so it is pooled. All
 * thread-safe. */
#ifndef PT_OPENCL_PINNED_H
#define PT_OPENCL_PINNED_H

#include "opencl/device.h"

/* Without a device, and for more than it will pin, these are pt_alloc and pt_free. */
void *pt_pinned_alloc(pt_device *device, size_t bytes, pt_error **error);
void pt_pinned_free(pt_device *device, void *memory);

bool pt_pinned_contains(pt_device *device, const void *address);

#endif
