#include "opencl/loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"
#include "base/sizes.h"

#define SYSTEM_LOADER "libOpenCL.so.1"

/* A driver brings a compiler, and may start a thread with a heap of its own for each processor.
 * Both abort when they run out of addresses. */
#define DRIVER_ADDRESSES PT_GIB
#define DRIVER_THREAD_ADDRESSES (80 * PT_MIB)

pt_cl_functions pt_cl;
static char problem[1024];
static pid_t loading_process;

const char *pt_cl_named_loader(void) {
    const char *name = getenv("PIXTALLY_OPENCL_LIBRARY");
    return name && *name ? name : NULL;
}

static void explain_failure(const char *name, const char *cause) {
    if (strncmp(cause, name, strlen(name)) == 0 && strstr(cause, strerror(ENOENT)))
        snprintf(problem, sizeof problem,
                 "the OpenCL loader %s is missing; install it (ocl-icd-libopencl1) and a driver",
                 name);
    else
        snprintf(problem, sizeof problem, "the OpenCL loader %s failed to load (%s); repair it",
                 name, cause);
}

static void load(void) {
    static const struct {
        const char *name;
        size_t offset;
    } wanted[] = {
#define ENTRY(name) {"cl" #name, offsetof(pt_cl_functions, name)},
        PT_CL_FUNCTIONS(ENTRY)};
    uint64_t addresses = DRIVER_ADDRESSES + DRIVER_THREAD_ADDRESSES * pt_os_online_processors();
    if (!pt_os_has_room(addresses)) {
        snprintf(problem, sizeof problem,
                 "OpenCL needs %zu MiB of address space, which this process's memory limit does "
                 "not leave; raise the limit (ulimit -v or -d)",
                 (size_t)(addresses / PT_MIB));
        return;
    }
    const char *name = pt_cl_named_loader() ? pt_cl_named_loader() : SYSTEM_LOADER;
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        explain_failure(name, dlerror());
        return;
    }
    loading_process = getpid();
    for (size_t i = 0; i < PT_COUNT(wanted) && !*problem; i++) {
        void *function = dlsym(library, wanted[i].name);
        memcpy((char *)&pt_cl + wanted[i].offset, &function, sizeof function);
        if (!function)
            snprintf(problem, sizeof problem, "the OpenCL loader %s lacks %s; OpenCL 1.2 is needed",
                     name, wanted[i].name);
    }
    pt_cl.CreateCommandQueueWithProperties = dlsym(library, "clCreateCommandQueueWithProperties");
}

bool pt_cl_load(pt_error **error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    /* A driver's threads do not survive a fork, and its calls would wait for them for ever. */
    if (!*problem && loading_process != getpid())
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "OpenCL does not work in a process that was forked after its parent had "
                       "opened it");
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
