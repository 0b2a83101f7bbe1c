/* An OpenCL loader that passes calls on to the real one, MOCK_LOADER, and changes what its first
 * device seems to be. The other variables may each be left out:
 *
 *   MOCK_PLATFORM      the platform's name
 *   MOCK_GPUS          "NAME VENDOR UNITS DISCRETE" for each of several GPUs that take its place
 *   MOCK_DISCRETE      if set, the device has memory of its own
 *   MOCK_KERNEL_LIMIT  CL_KERNEL_WORK_GROUP_SIZE
 *   MOCK_LAUNCH_LIMIT  the largest group that is launched, if that is another
 *   MOCK_KERNELS       the kernels that those two apply to, if not all
 *   MOCK_MAX_ALLOC     CL_DEVICE_MAX_MEM_ALLOC_SIZE
 *   MOCK_FREE_BYTES    a larger buffer finds the device's memory full
 *   MOCK_BROKEN        the name of a GPU on which MOCK_KERNELS do nothing, and report success
 *   MOCK_TRACE         if set, launches and refusals go to standard error
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opencl/loader.h"

enum { MAX_GPUS = 4, NAME_BYTES = 64 };

typedef struct gpu {
    char name[NAME_BYTES];
    cl_uint vendor, units;
    cl_bool is_discrete;
    cl_context context;
} gpu;

static pt_cl_functions real;
static cl_device_id real_device;
static gpu gpus[MAX_GPUS];
static cl_uint gpu_count;

static size_t setting(const char *name, size_t otherwise) {
    const char *value = getenv(name);
    return value ? strtoull(value, NULL, 0) : otherwise;
}

static gpu *gpu_of(cl_device_id id) {
    return gpu_count ? (gpu *)id : NULL;
}

static cl_int answer(const void *value, size_t bytes, size_t room, void *to, size_t *used) {
    if (to && room < bytes)
        return CL_INVALID_VALUE;
    if (to)
        memcpy(to, value, bytes);
    if (used)
        *used = bytes;
    return CL_SUCCESS;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): a type takes none
#define ANSWER(type, value) answer((type[]){(value)}, sizeof(type), room, to, used)
#define ANSWER_TEXT(text) answer((text), strlen(text) + 1, room, to, used)

static cl_int refuse(cl_int code) {
    if (getenv("MOCK_TRACE"))
        fprintf(stderr, "mock: refused with %d\n", code);
    return code;
}

static cl_int get_platform_ids(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    cl_int code = real.GetPlatformIDs(room, platforms, count);
    if (code == CL_SUCCESS && count)
        *count = 1;
    return code;
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info key, size_t room,
                                void *to, size_t *used) {
    const char *name = getenv("MOCK_PLATFORM");
    return name && key == CL_PLATFORM_NAME ? ANSWER_TEXT(name)
                                           : real.GetPlatformInfo(platform, key, room, to, used);
}

static cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint room,
                             cl_device_id *ids, cl_uint *count) {
    cl_int code = real.GetDeviceIDs(platform, type, 1, &real_device, NULL);
    *count = gpu_count ? gpu_count : 1;
    for (cl_uint i = 0; i < *count && i < room; i++)
        ids[i] = gpu_count ? (cl_device_id)&gpus[i] : real_device;
    return code;
}

static cl_int get_device_info(cl_device_id id, cl_device_info key, size_t room, void *to,
                              size_t *used) {
    const gpu *own = gpu_of(id);
    if (key == CL_DEVICE_MAX_MEM_ALLOC_SIZE && getenv("MOCK_MAX_ALLOC"))
        return ANSWER(cl_ulong, setting("MOCK_MAX_ALLOC", 0));
    if (key == CL_DEVICE_HOST_UNIFIED_MEMORY)
        return ANSWER(cl_bool, own ? !own->is_discrete : !getenv("MOCK_DISCRETE"));
    switch (own ? key : 0) {
    case CL_DEVICE_NAME:
        return ANSWER_TEXT(own->name);
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_VENDOR_ID:
        return ANSWER(cl_uint, own->vendor);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return ANSWER(cl_uint, own->units);
    default:
        return real.GetDeviceInfo(real_device, key, room, to, used);
    }
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *ids,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *user, cl_int *code) {
    cl_context context = real.CreateContext(properties, count, &real_device, notify, user, code);
    if (gpu_count)
        gpu_of(ids[0])->context = context;
    return context;
}

static cl_command_queue create_queue(cl_context context, cl_device_id id,
                                     cl_command_queue_properties properties, cl_int *code) {
    (void)id;
    return real.CreateCommandQueue(context, real_device, properties, code);
}

static cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id *ids,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *code) {
    (void)ids;
    return real.CreateProgramWithBinary(context, count, &real_device, lengths, binaries, statuses,
                                        code);
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *ids,
                            const char *options, void (*notify)(cl_program, void *), void *user) {
    (void)ids;
    if (getenv("MOCK_TRACE"))
        fprintf(stderr, "mock: build %s\n", options);
    /* PTX does nothing here. Given the real thing, PoCL 3 miscompiles it and PoCL 6 aborts. */
    char without_ptx[4096];
    snprintf(without_ptx, sizeof without_ptx, "%s%s", options,
             strstr(options, "-DIS_NVIDIA=1") ? " -D__asm__= -Dvolatile(...)=" : "");
    return real.BuildProgram(program, count, &real_device, without_ptx, notify, user);
}

static cl_int get_build_info(cl_program program, cl_device_id id, cl_program_build_info key,
                             size_t room, void *to, size_t *used) {
    (void)id;
    return real.GetProgramBuildInfo(program, real_device, key, room, to, used);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                            cl_int *code) {
    if (bytes > setting("MOCK_MAX_ALLOC", SIZE_MAX))
        *code = refuse(CL_INVALID_BUFFER_SIZE);
    else if (bytes > setting("MOCK_FREE_BYTES", SIZE_MAX))
        *code = refuse(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    else
        return real.CreateBuffer(context, flags, bytes, host, code);
    return NULL;
}

static __typeof__(clGetKernelInfo) *get_kernel_info;

static bool is_chosen(cl_kernel kernel, char name[NAME_BYTES]) {
    const char *chosen = getenv("MOCK_KERNELS");
    get_kernel_info(kernel, CL_KERNEL_FUNCTION_NAME, NAME_BYTES, name, NULL);
    return !chosen || strstr(chosen, name);
}

static cl_int get_group_info(cl_kernel kernel, cl_device_id id, cl_kernel_work_group_info key,
                             size_t room, void *to, size_t *used) {
    char name[NAME_BYTES];
    (void)id;
    if (key == CL_KERNEL_WORK_GROUP_SIZE && getenv("MOCK_KERNEL_LIMIT") && is_chosen(kernel, name))
        return ANSWER(size_t, setting("MOCK_KERNEL_LIMIT", 0));
    return real.GetKernelWorkGroupInfo(kernel, real_device, key, room, to, used);
}

static bool is_on_broken_gpu(cl_kernel kernel) {
    const char *broken = getenv("MOCK_BROKEN");
    cl_context context;
    get_kernel_info(kernel, CL_KERNEL_CONTEXT, sizeof(cl_context), &context, NULL);
    for (cl_uint i = 0; broken && i < gpu_count; i++)
        if (gpus[i].context == context && strcmp(gpus[i].name, broken) == 0)
            return true;
    return false;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *total, const size_t *items,
                     cl_uint wait_count, const cl_event *waits, cl_event *event) {
    char name[NAME_BYTES];
    size_t group = items[0] * (dimensions > 1 ? items[1] : 1);
    bool applies = is_chosen(kernel, name);
    if (applies && group > setting("MOCK_LAUNCH_LIMIT", setting("MOCK_KERNEL_LIMIT", SIZE_MAX)))
        return refuse(CL_INVALID_WORK_GROUP_SIZE);
    if (getenv("MOCK_TRACE"))
        fprintf(stderr, "mock: launch %s %zu\n", name, group);
    if (applies && is_on_broken_gpu(kernel))
        return CL_SUCCESS;
    return real.EnqueueNDRangeKernel(queue, kernel, dimensions, offset, total, items, wait_count,
                                     waits, event);
}

static void read_gpus(char *text) {
    for (; text && *text && gpu_count < MAX_GPUS; text += strspn(text, ", ")) {
        gpu *own = &gpus[gpu_count++];
        int length = (int)strcspn(text, " ");
        snprintf(own->name, sizeof own->name, "%.*s", length, text);
        own->vendor = (cl_uint)strtoul(text + length, &text, 0);
        own->units = (cl_uint)strtoul(text, &text, 0);
        own->is_discrete = (cl_bool)strtoul(text, &text, 0);
    }
}

static pt_cl_functions offered;

__attribute__((constructor)) static void start(void) {
    void *loader = dlopen(getenv("MOCK_LOADER"), RTLD_NOW | RTLD_LOCAL);
#define FIND(name) real.name = dlsym(loader, "cl" #name);
    PT_CL_FUNCTIONS(FIND)
    get_kernel_info = dlsym(loader, "clGetKernelInfo");
    read_gpus(getenv("MOCK_GPUS"));
    offered = real;
    offered.GetPlatformIDs = get_platform_ids;
    offered.GetPlatformInfo = get_platform_info;
    offered.GetDeviceIDs = get_device_ids;
    offered.GetDeviceInfo = get_device_info;
    offered.CreateContext = create_context;
    offered.CreateCommandQueue = create_queue;
    offered.CreateProgramWithBinary = create_from_binary;
    offered.BuildProgram = build_program;
    offered.GetProgramBuildInfo = get_build_info;
    offered.CreateBuffer = create_buffer;
    offered.GetKernelWorkGroupInfo = get_group_info;
    offered.EnqueueNDRangeKernel = launch;
}

/* dlsym calls the resolver of an indirect function, which saves a wrapper for each signature. */
// NOLINTBEGIN(bugprone-macro-parentheses): names take none
#define EXPORT(name)                                                                               \
    __attribute__((used)) static __typeof__(cl##name) *resolve_##name(void) {                      \
        return offered.name;                                                                       \
    }                                                                                              \
    __typeof__(cl##name) cl##name __attribute__((ifunc("resolve_" #name)));
// NOLINTEND(bugprone-macro-parentheses)
PT_CL_FUNCTIONS(EXPORT)
