/* From a device's name to an open device. */
#include "base/error.h"
#include "runtime/context.h"

#include "opencl/drivers.h"

static bool find_devices(pt_context *context, pt_error **error) {
    pthread_mutex_lock(&context->discovery);
    if (!context->devices && !context->no_devices &&
        pt_devices_find(&context->devices, &context->device_count, &context->no_devices)) {
        for (size_t i = 0; i < context->device_count; i++) {
            const pt_device_info *info = &context->devices[i].info;
            if (info->problem)
                pt_context_log(context, PT_LOG_DETAIL, "passing over device %zu, %s: %s", i,
                               info->name, info->problem);
        }
    }
    pthread_mutex_unlock(&context->discovery);
    return context->devices || pt_error_copy(error, context->no_devices);
}

bool pt_context_count_devices(pt_context *context, size_t *count, pt_error **error) {
    char causes[1024] = "";
    bool found = find_devices(context, error);
    if (found && context->log)
        pt_drivers_explain(causes, sizeof causes);
    if (*causes)
        pt_context_log(context, PT_LOG_WARNING, "%s", causes);
    *count = context->device_count;
    return found;
}

const pt_device_info *pt_context_device(pt_context *context, size_t index) {
    return index < context->device_count ? &context->devices[index].info : NULL;
}

static bool is_better(const pt_device *device, const pt_device *best, pt_choice choice) {
    if (device->info.is_gpu != best->info.is_gpu)
        return device->info.is_gpu;
    if (choice == PT_CHOICE_ALL && device->users != best->users)
        return device->users < best->users;
    if (device->is_discrete != best->is_discrete)
        return device->info.is_gpu && device->is_discrete;
    return device->info.is_gpu && device->lanes * device->megahertz > best->lanes * best->megahertz;
}

static pt_device *by_index(pt_context *context, pt_error **error) {
    size_t index = context->device_index;
    const pt_device_info *info = pt_context_device(context, index);
    if (!info)
        pt_fail(error, PT_ERROR_DEVICE, "there is no device %zu: the last is %zu", index,
                context->device_count - 1);
    else if (info->problem)
        pt_fail(error, PT_ERROR_DEVICE, "device %zu, %s, cannot be used: %s", index, info->name,
                info->problem);
    else
        return &context->devices[index];
    return NULL;
}

/* A faulty device is the last resort, so that its fault is what the caller hears of. */
static pt_device *by_kind(pt_context *context, pt_choice choice, pt_error **error) {
    bool needs_gpu = choice != PT_CHOICE_OPENCL;
    pt_device *best = NULL;
    for (size_t i = 0; i < context->device_count; i++) {
        pt_device *device = &context->devices[i];
        if (!device->info.problem && (device->info.is_gpu || !needs_gpu) &&
            (!best || (device->is_faulty == best->is_faulty ? is_better(device, best, choice)
                                                            : best->is_faulty)))
            best = device;
    }
    if (best)
        return best;
    char causes[1024];
    pt_drivers_explain(causes, sizeof causes);
    pt_fail(error, PT_ERROR_DEVICE, "OpenCL has no usable %s; %s%s, or use {{device=cpu}}",
            needs_gpu ? "GPU" : "device", causes,
            *causes ? "; repair it" : "install the GPU's OpenCL driver");
    return NULL;
}

static pt_device *open_by_kind(pt_context *context, pt_choice choice, pt_error **error) {
    pt_error *failure = NULL;
    pt_device *device = by_kind(context, choice, error);
    while (device && !pt_device_open(device, pt_context_device_log(context), &failure)) {
        pt_device *next = device->is_faulty ? by_kind(context, choice, NULL) : NULL;
        device = next && !next->is_faulty ? next : NULL;
        if (device)
            pt_context_log(context, PT_LOG_WARNING, "turning to %s: %s", device->name,
                           pt_error_message(failure));
        pt_error_move(device ? NULL : error, &failure);
    }
    return device;
}

pt_device *pt_context_choose_device(pt_context *context, pt_choice choice, pt_error **error) {
    if (!find_devices(context, error))
        return NULL;
    if (choice != PT_CHOICE_INDEX)
        return open_by_kind(context, choice, error);
    pt_device *device = by_index(context, error);
    return device && pt_device_open(device, pt_context_device_log(context), error) ? device : NULL;
}
