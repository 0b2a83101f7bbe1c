/* Getting kernels for a queue, and launching them on its buffers. */
#include "runtime/queue.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/os.h"
#include "base/sizes.h"

enum { MAX_OPTIONS = 2048 };

static void complete_builds(pt_context *context) {
    for (size_t i = 0; i < context->device_count; i++)
        pt_builds_complete_all(&context->devices[i], pt_context_device_log(context));
}

static pt_kernel *create(pt_queue *queue, pt_build *build, const char *name) {
    double start = pt_os_seconds();
    if (!pt_build_complete(queue->device, build, pt_context_device_log(queue->context),
                           &queue->error))
        return NULL;
    pt_kernel *kernel = pt_commands_add_kernel(queue->commands, build, name);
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
    pt_build *build = pt_build_find(queue->device, program, source, queue->info->group_size,
                                    options, &queue->error);
    if (build && queue->impatient && !pt_build_is_done(build)) {
        queue->not_ready = true;
        pt_context_start_background(queue->context, complete_builds);
        pt_fail(&queue->error, PT_ERROR_DEVICE, "%s is still building", queue->device->name);
    }
    if (!build || queue->error)
        return NULL;
    pt_kernel *kernel = pt_commands_find_kernel(queue->commands, build, name);
    return kernel ? kernel : create(queue, build, name);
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

static void add_argument(pt_launch_arguments *list, const pt_argument *argument) {
    if (argument->kind == PT_ARGUMENT_BUFFER) {
        const pt_buffer *buffer = argument->value;
        pt_launch_add_memory(list, buffer ? buffer->memory : NULL);
    } else if (argument->kind == PT_ARGUMENT_BAND) {
        const pt_band *band = argument->value;
        pt_launch_add_memory(list, band && band->buffer ? band->buffer->memory : NULL);
        pt_launch_add_value(list, &(uint64_t){band ? band->offset : 0}, sizeof(uint64_t));
        pt_launch_add_value(list, &(uint64_t){band ? band->pitch : 0}, sizeof(uint64_t));
    } else {
        pt_launch_add_value(list, argument->value, argument->size);
    }
}

void pt_launch(pt_queue *queue, pt_kernel *kernel, pt_grid grid, const pt_argument *arguments,
               size_t count) {
    if (!kernel)
        pt_fail(&queue->error, PT_ERROR_ARGUMENT, "a launch has no kernel");
    if (!kernel || queue->error || !grid.groups[0])
        return;
    pt_launch_arguments list = {.kernel = kernel};
    for (size_t i = 0; i < count; i++)
        add_argument(&list, &arguments[i]);
    if (pt_commands_launch(queue->commands, &list, grid))
        return;
    queue->misfit = PT_MISFIT_GROUP;
    /* A launch that ignores the queue's limit would not heed a lower one. */
    if (grid.items[0] * pt_max(grid.items[1], 1) <= queue->info->max_group_size)
        pt_device_lower_groups(queue->device, pt_kernel_max_group(kernel));
}

const char *pt_queue_enable_nesting(pt_queue *queue) {
    const pt_device *device = queue->device;
    if (device && device->info.features & PT_FEATURE_NESTING)
        return pt_commands_enable_nesting(queue->commands);
    pt_fail(&queue->error, PT_ERROR_UNSUPPORTED, "%s has no device-side enqueue",
            device ? device->name : "the C back end");
    return "";
}
