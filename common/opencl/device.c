#include "opencl/device.h"

#include <pixtally/host.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "opencl/handles.h"

enum { MAX_PLATFORMS = 32, MAX_DEVICES = 128, NVIDIA_VENDOR = 0x10de };
enum { MIN_GROUP = 32, BEST_GROUP = 256, MIN_LOCAL_BYTES = 32 * 1024 };

/* Some drivers cannot start from two threads at once. */
static pthread_mutex_t driver_start = PTHREAD_MUTEX_INITIALIZER;

/* For any integer property; 0 if the driver does not know it. Drivers are little-endian or refused.
 */
static uint64_t number(cl_device_id id, cl_device_info key) {
    uint64_t value = 0;
    return pt_cl.GetDeviceInfo(id, key, sizeof value, &value, NULL) == CL_SUCCESS ? value : 0;
}

static void text(cl_device_id id, cl_device_info key, char *value, size_t size) {
    if (pt_cl.GetDeviceInfo(id, key, size, value, NULL) != CL_SUCCESS)
        snprintf(value, size, "unknown");
}

static uint32_t features(const pt_device *device) {
    char extensions[16384];
    text(device->cl->id, CL_DEVICE_EXTENSIONS, extensions, sizeof extensions);
    uint32_t found = 0;
    if (strstr(extensions, "cl_khr_fp64"))
        found |= PT_FEATURE_FP64;
    if (strstr(extensions, "cl_khr_int64_base_atomics"))
        found |= PT_FEATURE_INT64_ATOMICS;
    if (number(device->cl->id, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM)
        found |= PT_FEATURE_DENORMALS;
    if (pt_cl.CreateCommandQueueWithProperties &&
        (device->cl->major_version == 2 ||
         (device->cl->major_version > 2 &&
          number(device->cl->id, CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES))))
        found |= PT_FEATURE_NESTING;
    /* Tests take features away, to stand in for plainer devices. */
    return getenv("PIXTALLY_PLAIN_DEVICE") ? found & PT_FEATURE_DENORMALS : found;
}

static uint32_t group_size(uint32_t largest) {
    const char *asked = getenv("PIXTALLY_GROUP_SIZE");
    uint64_t limit = pt_min(largest, asked ? strtoul(asked, NULL, 10) : BEST_GROUP);
    uint32_t size = BEST_GROUP;
    while (size > limit && size > MIN_GROUP)
        size /= 2;
    return size;
}

static const char *problem(const pt_device *device, int minor_version) {
    if (!number(device->cl->id, CL_DEVICE_AVAILABLE))
        return "it is not available";
    if (!number(device->cl->id, CL_DEVICE_COMPILER_AVAILABLE))
        return "it has no compiler";
    if (device->cl->major_version == 1 && minor_version < 2)
        return "it is older than OpenCL 1.2";
    if (!number(device->cl->id, CL_DEVICE_ENDIAN_LITTLE) ||
        __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
        return "it or the host is big-endian";
    if (device->info.local_bytes < MIN_LOCAL_BYTES)
        return "it has less than 32 KB of local memory";
    if (device->info.max_group_size < MIN_GROUP)
        return "its work-groups are too small";
    return NULL;
}

static void describe(pt_device *device, cl_platform_id platform, cl_device_id id) {
    char version[256] = "";
    device->cl->platform = platform;
    device->cl->id = id;
    text(id, CL_DEVICE_NAME, device->name, sizeof device->name);
    text(id, CL_DRIVER_VERSION, device->driver, sizeof device->driver);
    text(id, CL_DEVICE_VERSION, version, sizeof version);
    pt_cl.GetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof device->platform, device->platform,
                          NULL);
    char *dot;
    device->cl->major_version = (int)strtol(version + strlen("OpenCL "), &dot, 10);
    device->cl->is_nvidia = number(id, CL_DEVICE_VENDOR_ID) == NVIDIA_VENDOR;
    device->cl->is_pocl_cpu = strcmp(device->platform, "Portable Computing Language") == 0 &&
                              number(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
    device->is_discrete = !number(id, CL_DEVICE_HOST_UNIFIED_MEMORY);
    uint32_t largest = (uint32_t)pt_min(number(id, CL_DEVICE_MAX_WORK_GROUP_SIZE), UINT32_MAX);
    device->info = (pt_device_info){
        .size = sizeof device->info,
        .name = device->name,
        .platform = device->platform,
        .driver = device->driver,
        .is_gpu = number(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU,
        .features = features(device),
        .compute_units = (uint32_t)pt_max(number(id, CL_DEVICE_MAX_COMPUTE_UNITS), 1),
        .group_size = group_size(largest),
        .max_group_size = largest,
        .local_bytes = number(id, CL_DEVICE_LOCAL_MEM_SIZE),
        .global_bytes = number(id, CL_DEVICE_GLOBAL_MEM_SIZE),
        .max_buffer_bytes = number(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
    };
    device->info.problem = problem(device, (int)strtol(dot + 1, NULL, 10));
    pthread_mutex_init(&device->cl->lock, NULL);
}

static bool find(pt_device **devices, size_t *count, pt_error **error) {
    cl_platform_id platforms[MAX_PLATFORMS], owners[MAX_DEVICES];
    cl_device_id ids[MAX_DEVICES];
    cl_uint platform_count = 0, total = 0;
    if (pt_cl.GetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    for (size_t i = 0; i < pt_min(platform_count, MAX_PLATFORMS); i++) {
        cl_uint found = 0;
        if (pt_cl.GetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_DEVICES - total, ids + total,
                               &found) != CL_SUCCESS)
            continue;
        for (; found && total < MAX_DEVICES; found--)
            owners[total++] = platforms[i];
    }
    if (!total)
        return pt_fail(error, PT_ERROR_DEVICE,
                       "%s; install your GPU's OpenCL driver, or pocl-opencl-icd for the CPU, or "
                       "use {{device=cpu}}",
                       platform_count ? "no OpenCL driver has a device"
                                      : "no OpenCL driver is installed");
    *devices = pt_alloc_zeroed(total, sizeof **devices + sizeof(pt_cl_device), error);
    if (!*devices)
        return false;
    for (size_t i = 0; i < total; i++) {
        (*devices)[i].cl = (pt_cl_device *)(*devices + total) + i;
        describe(&(*devices)[i], owners[i], ids[i]);
    }
    *count = total;
    return true;
}

bool pt_devices_find(pt_device **devices, size_t *count, pt_error **error) {
    if (!pt_cl_load(error))
        return false;
    pthread_mutex_lock(&driver_start);
    bool found = find(devices, count, error);
    pthread_mutex_unlock(&driver_start);
    return found;
}

static bool is_open(pt_device *device) {
    pthread_mutex_lock(&device->cl->lock);
    bool open = device->cl->context != NULL;
    pthread_mutex_unlock(&device->cl->lock);
    return open;
}

static cl_int open_context(pt_device *device) {
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)device->cl->platform, 0};
    cl_int code;
    cl_context cl = pt_cl.CreateContext(properties, 1, &device->cl->id, NULL, NULL, &code);
    if (code != CL_SUCCESS)
        return code;
    cl_command_queue mapper = pt_cl.CreateCommandQueue(cl, device->cl->id, 0, &code);
    if (code != CL_SUCCESS) {
        pt_cl.ReleaseContext(cl);
        return code;
    }
    pthread_mutex_lock(&device->cl->lock);
    device->cl->context = cl;
    device->cl->mapper = mapper;
    pthread_mutex_unlock(&device->cl->lock);
    return CL_SUCCESS;
}

bool pt_device_open(pt_device *device, pt_error **error) {
    if (is_open(device))
        return true;
    pthread_mutex_lock(&driver_start);
    cl_int code = is_open(device) ? CL_SUCCESS : open_context(device);
    pthread_mutex_unlock(&driver_start);
    return pt_cl_check(code, device->name, "start", error);
}

static void close_device(pt_device *device) {
    pt_pinned_destroy_all(device);
    pt_builds_destroy(device);
    if (device->cl->nested)
        pt_cl.ReleaseCommandQueue(device->cl->nested);
    if (device->cl->context) {
        pt_cl.ReleaseCommandQueue(device->cl->mapper);
        pt_cl.ReleaseContext(device->cl->context);
    }
    pthread_mutex_destroy(&device->cl->lock);
}

void pt_devices_free(pt_device *devices, size_t count) {
    for (size_t i = 0; i < count; i++)
        close_device(&devices[i]);
    pt_free(devices);
}
