/* Checking a device before it is trusted. */
#ifndef PT_OPENCL_KNOWN_ANSWERS_H
#define PT_OPENCL_KNOWN_ANSWERS_H

#include "opencl/program.h"

/* Runs two tiny kernels on a device that has a context, and compares their results. Also lowers
 * the device's group limit to what they allow. The program comes through the cache but the verdict
 * never does, as a driver can change behind the same name. */
bool pt_device_check_answers(pt_device *device, pt_device_log log, pt_error **error);

#endif
