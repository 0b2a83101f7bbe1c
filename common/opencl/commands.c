/* A command queue's life, and device memory. */
#include <pixtally/host.h>

#include "opencl/handles.h"

pt_commands *pt_commands_new(pt_device *device, bool profiled, pt_error **error) {
    pt_commands *commands = pt_alloc(1, sizeof *commands, error);
    if (!commands)
        return NULL;
    *commands = (pt_commands){.device = device, .error = error, .profiled = profiled};
    /* PoCL 3.1 can abort when a kernel runs on a small and a large grid at once. */
    if (device->cl->is_pocl_cpu && !profiled) {
        commands->cl = device->cl->mapper;
        return commands;
    }
    cl_int code;
    commands->cl = pt_cl.CreateCommandQueue(device->cl->context, device->cl->id,
                                            profiled ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
    if (pt_commands_check(commands, code, "make a queue"))
        return commands;
    pt_free(commands);
    return NULL;
}

void pt_commands_free(pt_commands *commands) {
    if (!commands)
        return;
    pt_commands_drop_kernels(commands);
    pt_commands_drop_staging(commands);
    if (commands->cl != commands->device->cl->mapper)
        pt_cl.ReleaseCommandQueue(commands->cl);
    pt_free(commands->launches);
    pt_free(commands);
}

bool pt_commands_check(pt_commands *commands, cl_int code, const char *action) {
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE && !*commands->error)
        commands->ran_out_of_memory = true;
    return pt_cl_check(code, commands->device->name, action, commands->error);
}

bool pt_commands_ran_out_of_memory(const pt_commands *commands) {
    return commands->ran_out_of_memory;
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

void pt_commands_finish(pt_commands *commands, pt_profile_function report, void *user) {
    pt_commands_check(commands, pt_cl.Finish(commands->cl), "finish its work");
    for (size_t i = 0; i < commands->launch_count; i++) {
        cl_event event = commands->launches[i].event;
        if (!event)
            continue;
        if (report)
            report(user, commands->launches[i].kernel,
                   event_seconds(event, CL_PROFILING_COMMAND_START),
                   event_seconds(event, CL_PROFILING_COMMAND_END));
        pt_cl.ReleaseEvent(event);
    }
    commands->launch_count = 0;
}

pt_device_memory *pt_device_memory_new(pt_device *device, size_t bytes, pt_error **error) {
    cl_int code = CL_INVALID_BUFFER_SIZE;
    cl_mem memory =
        bytes > device->info.max_buffer_bytes
            ? NULL
            : pt_cl.CreateBuffer(device->cl->context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    return pt_cl_check(code, device->name, "make a buffer", error) ? (pt_device_memory *)memory
                                                                   : NULL;
}

void pt_device_memory_free(pt_device_memory *memory) {
    if (memory)
        pt_cl.ReleaseMemObject((cl_mem)memory);
}

void pt_commands_zero(pt_commands *commands, pt_device_memory *memory, size_t offset,
                      size_t bytes) {
    cl_int code = pt_cl.EnqueueFillBuffer(commands->cl, (cl_mem)memory, (uint8_t[]){0}, 1, offset,
                                          bytes, 0, NULL, NULL);
    pt_commands_check(commands, code, "clear a buffer");
}

void pt_commands_copy(pt_commands *commands, pt_device_memory *to, size_t to_offset,
                      pt_device_memory *from, size_t from_offset, size_t bytes) {
    cl_int code = pt_cl.EnqueueCopyBuffer(commands->cl, (cl_mem)from, (cl_mem)to, from_offset,
                                          to_offset, bytes, 0, NULL, NULL);
    pt_commands_check(commands, code, "copy a buffer");
}
