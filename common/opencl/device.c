#include "opencl/device.h"

#include <pixtally/host.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/float_mode.h"
#include "base/os.h"
#include "base/sizes.h"
#include "opencl/drivers.h"
#include "opencl/handles.h"
#include "opencl/known_answers.h"

enum { MAX_PLATFORMS = 32, MAX_DEVICES = 128, MIN_LOCAL_BYTES = 32 * 1024 };
enum { NVIDIA_VENDOR = 0x10de, AMD_VENDOR = 0x1002, INTEL_VENDOR = 0x8086, APPLE_VENDOR = 0x106b };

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
    uint64_t limit = pt_min(largest, asked ? strtoul(asked, NULL, 10) : PT_BEST_GROUP);
    uint32_t size = PT_BEST_GROUP;
    while (size > limit && size > PT_MIN_GROUP)
        size /= 2;
    return size;
}

/* Groups lie along the first dimension, which has a limit of its own. */
static uint32_t largest_group(cl_device_id id) {
    size_t sides[16] = {SIZE_MAX};
    pt_cl.GetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sides, sides, NULL);
    return (uint32_t)pt_min(pt_min(number(id, CL_DEVICE_MAX_WORK_GROUP_SIZE), sides[0]),
                            UINT32_MAX);
}

static void narrow_infos(pt_device *device) {
    device->group_limit = device->info.max_group_size;
    for (size_t i = 0; i < PT_COUNT(device->narrowed); i++) {
        pt_device_info *info = &device->narrowed[i];
        *info = device->info;
        info->max_group_size = (uint32_t)pt_min(info->max_group_size, PT_MIN_GROUP << i);
        info->group_size = (uint32_t)pt_min(info->group_size, info->max_group_size);
    }
}

const pt_device_info *pt_device_info_within(const pt_device *device, size_t limit) {
    if (limit >= device->info.max_group_size)
        return &device->info;
    size_t i = PT_COUNT(device->narrowed) - 1;
    while (i && device->narrowed[i].max_group_size > limit)
        i--;
    return &device->narrowed[i];
}

const pt_device_info *pt_device_current_info(const pt_device *device) {
    return pt_device_info_within(device, device->group_limit);
}

void pt_device_lower_groups(pt_device *device, size_t limit) {
    size_t before = device->group_limit;
    while (limit < before && !atomic_compare_exchange_weak(&device->group_limit, &before, limit))
        continue;
}

/* NVIDIA calls a whole multiprocessor a compute unit, and Intel a single vector engine. */
static uint64_t lanes_per_unit(uint64_t vendor) {
    switch (vendor) {
    case NVIDIA_VENDOR:
    case APPLE_VENDOR:
        return 128;
    case AMD_VENDOR:
        return 64;
    case INTEL_VENDOR:
        return 8;
    default:
        return 32;
    }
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
    if (device->info.max_group_size < PT_MIN_GROUP)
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
    /* Mesa and PoCL drive NVIDIA's GPUs too, under the same vendor id. */
    uint64_t vendor = number(id, CL_DEVICE_VENDOR_ID);
    device->is_nvidia = vendor == NVIDIA_VENDOR && strstr(device->platform, "NVIDIA");
    device->cl->is_pocl_cpu = strcmp(device->platform, "Portable Computing Language") == 0 &&
                              number(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
    device->is_discrete = !number(id, CL_DEVICE_HOST_UNIFIED_MEMORY);
    uint32_t largest = largest_group(id);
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
    device->lanes = device->info.compute_units * lanes_per_unit(vendor);
    device->megahertz = pt_max(number(id, CL_DEVICE_MAX_CLOCK_FREQUENCY), 1);
    narrow_infos(device);
    pthread_mutex_init(&device->cl->lock, NULL);
}

/* `code` is the last complaint of the loader or a driver. */
static bool explain_absence(cl_uint platform_count, cl_int code, pt_error **error) {
    char causes[1024];
    pt_drivers_explain(causes, sizeof causes);
    if (*causes)
        return pt_fail(error, PT_ERROR_DEVICE, "%s; repair it, or use {{device=cpu}}", causes);
    if (code != CL_PLATFORM_NOT_FOUND_KHR && code != CL_DEVICE_NOT_FOUND &&
        !pt_cl_check(code, "OpenCL", "list its devices", error))
        return false;
    return pt_fail(error, PT_ERROR_DEVICE,
                   "%s; install your GPU's OpenCL driver, or pocl-opencl-icd for the CPU, or "
                   "use {{device=cpu}}",
                   platform_count ? "no OpenCL driver has a device"
                                  : "no OpenCL driver is installed");
}

static bool find(pt_device **devices, size_t *count, pt_error **error) {
    cl_platform_id platforms[MAX_PLATFORMS], owners[MAX_DEVICES];
    cl_device_id ids[MAX_DEVICES];
    cl_uint platform_count = 0, total = 0;
    cl_int code = pt_cl.GetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count);
    if (code != CL_SUCCESS)
        platform_count = 0;
    for (size_t i = 0; i < pt_min(platform_count, MAX_PLATFORMS); i++) {
        cl_uint found = 0;
        code = pt_cl.GetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_DEVICES - total,
                                  ids + total, &found);
        if (code != CL_SUCCESS)
            continue;
        for (; found && total < MAX_DEVICES; found--)
            owners[total++] = platforms[i];
    }
    if (!total)
        return explain_absence(platform_count, code, error);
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

bool pt_devices_may_include_gpu(void) {
    /* Another loader may reach GPUs of which this system knows nothing. */
    return pt_cl_named_loader() || pt_os_may_have_gpu();
}

bool pt_devices_find(pt_device **devices, size_t *count, pt_error **error) {
    PT_DEFAULT_FLOAT_MODE; /* A driver's threads inherit it. */
    if (!pt_cl_load(error))
        return false;
    pthread_mutex_lock(&driver_start);
    bool found = find(devices, count, error);
    pthread_mutex_unlock(&driver_start);
    return found;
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
    device->cl->context = cl;
    device->cl->mapper = mapper;
    return CL_SUCCESS;
}

static bool check(pt_device *device, pt_device_log log, pt_error **error) {
    device->cl->takes_ptx = device->is_nvidia;
    if (device->cl->takes_ptx && pt_device_check_answers(device, log, NULL))
        return true;
    if (device->cl->takes_ptx)
        log.write(log.user, "the check failed with inline PTX, so trying portable kernels");
    device->cl->takes_ptx = false;
    return pt_device_check_answers(device, log, error);
}

/* A device that could not start, or met a lack of host memory, may be tried again. */
static bool start(pt_device *device, pt_device_log log, pt_error **error) {
    PT_DEFAULT_FLOAT_MODE;
    pt_cl_device *own = device->cl;
    if (!own->context && !pt_cl_check(open_context(device), device->name, "start", error))
        return false;
    if (!own->fault && !own->is_open)
        own->is_open = check(device, log, &own->fault);
    device->is_faulty = pt_error_status(own->fault) == PT_ERROR_DEVICE;
    return device->is_faulty ? pt_fail(error, PT_ERROR_DEVICE, "%s", pt_error_message(own->fault))
                             : pt_error_move(error, &own->fault);
}

bool pt_device_open(pt_device *device, pt_device_log log, pt_error **error) {
    if (device->cl->is_open)
        return true;
    pthread_mutex_lock(&driver_start);
    bool is_open = start(device, log, error);
    pthread_mutex_unlock(&driver_start);
    return is_open;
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
    pt_error_free(&device->cl->fault);
    pthread_mutex_destroy(&device->cl->lock);
}

void pt_devices_free(pt_device *devices, size_t count) {
    for (size_t i = 0; i < count; i++)
        close_device(&devices[i]);
    pt_free(devices);
}
