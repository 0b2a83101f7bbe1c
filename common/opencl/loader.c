#include "opencl/loader.h"

#include <gmodule.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define SYSTEM_LOADER "libOpenCL.so.1"

pt_cl_functions pt_cl;
static char problem[512];

static void load(void) {
    static const struct {
        const char *name;
        size_t offset;
    } wanted[] = {
#define ENTRY(name) {"cl" #name, offsetof(pt_cl_functions, name)},
        PT_CL_FUNCTIONS(ENTRY)};
    const char *name = getenv("PIXTALLY_OPENCL_LIBRARY");
    if (!name || !*name)
        name = SYSTEM_LOADER;
    GModule *module = g_module_open(name, G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);
    if (!module) {
        snprintf(problem, sizeof problem,
                 "the OpenCL loader %s is missing; install it (ocl-icd-libopencl1) and a driver",
                 name);
        return;
    }
    g_module_make_resident(module);
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
        if (!g_module_symbol(module, wanted[i].name, (void **)((char *)&pt_cl + wanted[i].offset)))
            snprintf(problem, sizeof problem, "the OpenCL loader %s lacks %s; OpenCL 1.2 is needed",
                     name, wanted[i].name);
    g_module_symbol(module, "clCreateCommandQueueWithProperties",
                    (void **)&pt_cl.CreateCommandQueueWithProperties);
}

bool pt_cl_load(pt_error **error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return !*problem || pt_fail(error, PT_ERROR_DEVICE, "%s, or use {{device=cpu}}", problem);
}

static const char *describe(cl_int code) {
    switch (code) {
    case CL_DEVICE_NOT_AVAILABLE:
        return "the device is not available";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE:
        return "not enough device memory";
    case CL_OUT_OF_RESOURCES:
        return "out of resources";
    case CL_OUT_OF_HOST_MEMORY:
        return "the driver is out of memory";
    case CL_BUILD_PROGRAM_FAILURE:
        return "the compiler refused it";
    case CL_INVALID_KERNEL_NAME:
        return "no such kernel";
    case CL_INVALID_ARG_INDEX:
    case CL_INVALID_ARG_SIZE:
    case CL_INVALID_ARG_VALUE:
    case CL_INVALID_KERNEL_ARGS:
        return "the arguments do not fit the kernel";
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
        return "the work-group is too large";
    default:
        return "the driver failed";
    }
}

bool pt_cl_check(cl_int code, const char *device, const char *action, pt_error **error) {
    return code == CL_SUCCESS ||
           pt_fail(error, PT_ERROR_DEVICE, "%s could not %s: %s (OpenCL error %d)", device, action,
                   describe(code), code);
}
