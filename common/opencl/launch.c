/* Kernels and launches. Kernel objects are not thread-safe, so each queue has its own. */
#include "opencl/queue.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/fault.h"
#include "base/os.h"
#include "base/sizes.h"
#include "opencl/program.h"

enum { MAX_OPTIONS = 2048 };

struct pt_kernel {
    pt_kernel *next;
    const pt_build *build;
    cl_kernel cl;
    size_t max_group;
    char name[];
};

static pt_kernel *create(pt_queue *queue, pt_build *build, const char *name) {
    double start = pt_os_seconds();
    cl_program program = pt_build_complete(queue->context, queue->device, build, &queue->error);
    size_t name_bytes = strlen(name) + 1;
    pt_kernel *kernel =
        program ? pt_alloc_zeroed(1, sizeof *kernel + name_bytes, &queue->error) : NULL;
    if (!kernel)
        return NULL;
    cl_int code;
    kernel->cl = pt_cl.CreateKernel(program, name, &code);
    if (!pt_queue_check(queue, code, "make a kernel")) {
        pt_error_prefix(&queue->error, "%s: ", name);
        pt_free(kernel);
        return NULL;
    }
    pt_cl.GetKernelWorkGroupInfo(kernel->cl, queue->device->id, CL_KERNEL_WORK_GROUP_SIZE,
                                 sizeof kernel->max_group, &kernel->max_group, NULL);
    memcpy(kernel->name, name, name_bytes);
    kernel->build = build;
    kernel->next = queue->kernels;
    queue->kernels = kernel;
    queue->build_seconds += pt_os_seconds() - start;
    return kernel;
}

static pt_kernel *get(pt_queue *queue, const pt_program *program, const char *source,
                      const char *options, const char *name) {
    if (!queue->device)
        pt_fail(&queue->error, PT_ERROR_ARGUMENT, "the C back end has no kernel '%s'", name);
    /* After one miss, later requests still tell the background thread what else to build. */
    if (!queue->device || (queue->error && !queue->not_ready))
        return NULL;
    pt_build *build = pt_build_find(queue->device, program, source, options, &queue->error);
    if (build && queue->impatient && !build->done) {
        queue->not_ready = true;
        pt_context_start_background(queue->context, pt_builds_complete_all);
        pt_fail(&queue->error, PT_ERROR_DEVICE, "%s is still building", queue->device->name);
    }
    if (!build || queue->error)
        return NULL;
    for (pt_kernel *kernel = queue->kernels; kernel; kernel = kernel->next)
        if (kernel->build == build && strcmp(kernel->name, name) == 0)
            return kernel;
    return create(queue, build, name);
}

static size_t describe_format(const pt_format *format, char text[MAX_OPTIONS]) {
    static const char *const samples[PT_TYPE_COUNT] = {
        "uchar", "char", "ushort", "short", "uint", "int", "ulong", "long", "float", "double"};
    return (size_t)snprintf(text, MAX_OPTIONS,
                            "-DSAMPLE=%s -DSAMPLE_BYTES=%zu -DCHANNELS=%u -DSAMPLE_IS_FLOAT=%d "
                            "-DSAMPLE_IS_SIGNED=%d -DHAS_ALPHA=%d -DIS_RGB=%d ",
                            samples[format->type], pt_type_size(format->type), format->channels,
                            pt_type_is_float(format->type), pt_type_is_signed(format->type),
                            format->alpha, format->color == PT_RGB);
}

pt_kernel *pt_kernel_get(pt_queue *queue, const pt_program *program, const char *name,
                         const pt_format *format, const char *options, ...) {
    char text[MAX_OPTIONS];
    text[0] = '\0';
    size_t length = format ? describe_format(format, text) : 0;
    if (options) {
        va_list values;
        va_start(values, options);
        length += (size_t)vsnprintf(text + length, sizeof text - length, options, values);
        va_end(values);
    }
    if (length >= sizeof text)
        pt_fail(&queue->error, PT_ERROR_LIMIT, "the options of kernel '%s' are too long", name);
    return get(queue, program, NULL, text, name);
}

pt_kernel *pt_kernel_compile(pt_queue *queue, const char *source, const char *name) {
    return source ? get(queue, NULL, source, "", name) : NULL;
}

size_t pt_kernel_max_group(const pt_kernel *kernel) {
    return kernel ? kernel->max_group : 0;
}

void pt_queue_drop_kernels(pt_queue *queue) {
    while (queue->kernels) {
        pt_kernel *kernel = queue->kernels;
        queue->kernels = kernel->next;
        pt_cl.ReleaseKernel(kernel->cl);
        pt_free(kernel);
    }
}

static cl_int set_buffer(cl_kernel kernel, cl_uint index, const pt_buffer *buffer) {
    cl_mem memory = buffer ? buffer->cl : NULL;
    return pt_cl.SetKernelArg(kernel, index, sizeof(cl_mem), &memory);
}

static cl_int set_argument(cl_kernel kernel, cl_uint *index, const pt_argument *argument) {
    if (argument->kind == PT_ARGUMENT_BUFFER)
        return set_buffer(kernel, (*index)++, argument->value);
    if (argument->kind != PT_ARGUMENT_BAND)
        return pt_cl.SetKernelArg(kernel, (*index)++, argument->size, argument->value);
    const pt_band *band = argument->value;
    const cl_ulong layout[] = {band ? band->offset : 0, band ? band->pitch : 0};
    cl_int code = set_buffer(kernel, (*index)++, band ? band->buffer : NULL);
    for (size_t i = 0; i < PT_COUNT(layout) && code == CL_SUCCESS; i++)
        code = pt_cl.SetKernelArg(kernel, (*index)++, sizeof layout[i], &layout[i]);
    return code;
}

static cl_event *record_launch(pt_queue *queue, const pt_kernel *kernel) {
    pt_launch_record *records =
        pt_resize(queue->launches, queue->launch_count + 1, sizeof *records, &queue->error);
    if (!records)
        return NULL;
    queue->launches = records;
    records[queue->launch_count] = (pt_launch_record){kernel->name, NULL};
    return &records[queue->launch_count++].event;
}

void pt_launch(pt_queue *queue, pt_kernel *kernel, pt_grid grid, const pt_argument *arguments,
               size_t count) {
    if (!kernel)
        pt_fail(&queue->error, PT_ERROR_ARGUMENT, "a launch has no kernel");
    if (!kernel || queue->error || !grid.groups[0])
        return;
    cl_int code = pt_fault_strikes(PT_FAULT_LAUNCH) ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
    cl_uint index = 0;
    for (size_t i = 0; i < count && code == CL_SUCCESS; i++)
        code = set_argument(kernel->cl, &index, &arguments[i]);
    size_t items[2] = {grid.items[0], pt_max(grid.items[1], 1)};
    size_t total[2] = {grid.groups[0] * items[0], pt_max(grid.groups[1], 1) * items[1]};
    if (code == CL_SUCCESS)
        code = pt_cl.EnqueueNDRangeKernel(queue->cl, kernel->cl, 2, NULL, total, items, 0, NULL,
                                          queue->profiled ? record_launch(queue, kernel) : NULL);
    if (!pt_queue_check(queue, code, "launch a kernel"))
        pt_error_prefix(&queue->error, "%s: ", kernel->name);
}

static double event_seconds(cl_event event, cl_profiling_info moment) {
    /* The clock may count from 1970, where a double no longer holds nanoseconds. */
    static cl_ulong epoch;
    cl_ulong nanoseconds = 0;
    pt_cl.GetEventProfilingInfo(event, moment, sizeof nanoseconds, &nanoseconds, NULL);
    if (!epoch)
        epoch = nanoseconds;
    return 1e-9 * (double)(int64_t)(nanoseconds - epoch);
}

void pt_queue_report_launches(pt_queue *queue) {
    const pt_context *context = queue->context;
    for (size_t i = 0; i < queue->launch_count; i++) {
        cl_event event = queue->launches[i].event;
        if (!event)
            continue;
        if (context->profile)
            context->profile(context->profile_user, queue->launches[i].kernel,
                             event_seconds(event, CL_PROFILING_COMMAND_START),
                             event_seconds(event, CL_PROFILING_COMMAND_END));
        pt_cl.ReleaseEvent(event);
    }
    queue->launch_count = 0;
}

const char *pt_queue_enable_nesting(pt_queue *queue) {
    pt_device *device = queue->device;
    if (!device || !(device->info.features & PT_FEATURE_NESTING)) {
        pt_fail(&queue->error, PT_ERROR_UNSUPPORTED, "%s has no device-side enqueue",
                device ? device->name : "the C back end");
        return "";
    }
    const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES,
                                              CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE |
                                                  CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT,
                                              0};
    cl_int code = CL_SUCCESS;
    pthread_mutex_lock(&device->lock);
    if (!device->nested)
        device->nested =
            pt_cl.CreateCommandQueueWithProperties(device->cl, device->id, properties, &code);
    pthread_mutex_unlock(&device->lock);
    pt_queue_check(queue, code, "make a device queue");
    return device->major_version > 2 ? "-cl-std=CL3.0" : "-cl-std=CL2.0";
}
