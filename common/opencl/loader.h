/* The OpenCL ICD loader, opened at run time so that nothing else depends on it. */
#ifndef PT_OPENCL_LOADER_H
#define PT_OPENCL_LOADER_H

#include <pixtally/error.h>

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>

// clang-format off
#define PT_CL_FUNCTIONS(X) \
    X(GetPlatformIDs) X(GetPlatformInfo) X(GetDeviceIDs) X(GetDeviceInfo) \
    X(CreateContext) X(ReleaseContext) X(CreateCommandQueue) X(ReleaseCommandQueue) \
    X(CreateBuffer) X(ReleaseMemObject) X(EnqueueMapBuffer) X(EnqueueUnmapMemObject) \
    X(EnqueueReadBuffer) X(EnqueueWriteBuffer) X(EnqueueCopyBuffer) X(EnqueueFillBuffer) \
    X(CreateProgramWithSource) X(CreateProgramWithBinary) X(BuildProgram) X(ReleaseProgram) \
    X(GetProgramInfo) X(GetProgramBuildInfo) \
    X(CreateKernel) X(ReleaseKernel) X(SetKernelArg) X(GetKernelWorkGroupInfo) \
    X(EnqueueNDRangeKernel) X(Flush) X(Finish) \
    X(WaitForEvents) X(ReleaseEvent) X(GetEventProfilingInfo)
// clang-format on

typedef struct pt_cl_functions {
#define PT_CL_MEMBER(name) __typeof__(cl##name) *name; // NOLINT(bugprone-macro-parentheses)
    PT_CL_FUNCTIONS(PT_CL_MEMBER)
    PT_CL_MEMBER(CreateCommandQueueWithProperties) /* NULL before OpenCL 2 */
#undef PT_CL_MEMBER
} pt_cl_functions;

/* Valid once pt_cl_load has succeeded. */
extern pt_cl_functions pt_cl;

/* The loader that PIXTALLY_OPENCL_LIBRARY names in place of the system's, or NULL. */
const char *pt_cl_named_loader(void);

/* Thread-safe. */
bool pt_cl_load(pt_error **error);

/* True for CL_SUCCESS; otherwise a PT_ERROR_DEVICE saying that `device` could not do `action`. */
bool pt_cl_check(cl_int code, const char *device, const char *action, pt_error **error);

#endif
