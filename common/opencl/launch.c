/* Kernels and launches. Kernel objects are not thread-safe, so each command queue has its own. */
#include <pixtally/host.h>

#include <string.h>

#include "base/fault.h"
#include "opencl/handles.h"

struct pt_kernel {
    pt_kernel *next;
    const pt_build *build;
    cl_kernel cl;
    size_t max_group;
    char name[];
};

size_t pt_cl_kernel_group_size(const pt_device *device, cl_kernel kernel) {
    size_t items = device->info.max_group_size;
    pt_cl.GetKernelWorkGroupInfo(kernel, device->cl->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof items,
                                 &items, NULL);
    return items;
}

size_t pt_cl_binding_limit(const pt_device *device, size_t reported) {
    /* NVIDIA's driver reports 256 also for kernels that run with more, and refuses a launch that
     * does not fit. */
    return device->is_nvidia && reported == PT_BEST_GROUP ? device->info.max_group_size : reported;
}

pt_kernel *pt_commands_find_kernel(pt_commands *commands, const pt_build *build, const char *name) {
    pt_kernel *kernel = commands->kernels;
    while (kernel && (kernel->build != build || strcmp(kernel->name, name) != 0))
        kernel = kernel->next;
    return kernel;
}

pt_kernel *pt_commands_add_kernel(pt_commands *commands, const pt_build *build, const char *name) {
    size_t name_bytes = strlen(name) + 1;
    pt_kernel *kernel = pt_alloc_zeroed(1, sizeof *kernel + name_bytes, commands->error);
    if (!kernel)
        return NULL;
    cl_int code;
    kernel->cl = pt_cl.CreateKernel(build->cl, name, &code);
    if (!pt_commands_check(commands, code, "make a kernel")) {
        pt_error_prefix(commands->error, "%s: ", name);
        pt_free(kernel);
        return NULL;
    }
    kernel->max_group = pt_cl_kernel_group_size(commands->device, kernel->cl);
    memcpy(kernel->name, name, name_bytes);
    kernel->build = build;
    kernel->next = commands->kernels;
    commands->kernels = kernel;
    return kernel;
}

size_t pt_kernel_max_group(const pt_kernel *kernel) {
    return kernel ? kernel->max_group : 0;
}

void pt_commands_drop_kernels(pt_commands *commands) {
    while (commands->kernels) {
        pt_kernel *kernel = commands->kernels;
        commands->kernels = kernel->next;
        pt_cl.ReleaseKernel(kernel->cl);
        pt_free(kernel);
    }
}

void pt_launch_add_value(pt_launch_arguments *arguments, const void *value, size_t bytes) {
    if (arguments->status == CL_SUCCESS)
        arguments->status =
            pt_cl.SetKernelArg(arguments->kernel->cl, arguments->count++, bytes, value);
}

void pt_launch_add_memory(pt_launch_arguments *arguments, pt_device_memory *memory) {
    pt_launch_add_value(arguments, &(cl_mem){(cl_mem)memory}, sizeof(cl_mem));
}

static cl_event *record_launch(pt_commands *commands, const pt_kernel *kernel) {
    pt_launch_record *records =
        pt_resize(commands->launches, commands->launch_count + 1, sizeof *records, commands->error);
    if (!records)
        return NULL;
    commands->launches = records;
    records[commands->launch_count] = (pt_launch_record){kernel->name, NULL};
    return &records[commands->launch_count++].event;
}

bool pt_commands_launch(pt_commands *commands, const pt_launch_arguments *arguments, pt_grid grid) {
    const pt_kernel *kernel = arguments->kernel;
    cl_int code = pt_fault_strikes(PT_FAULT_LAUNCH) ? CL_OUT_OF_RESOURCES : arguments->status;
    size_t items[2] = {grid.items[0], pt_max(grid.items[1], 1)};
    size_t total[2] = {grid.groups[0] * items[0], pt_max(grid.groups[1], 1) * items[1]};
    size_t group = items[0] * items[1];
    if (code == CL_SUCCESS && group > pt_cl_binding_limit(commands->device, kernel->max_group))
        code = CL_INVALID_WORK_GROUP_SIZE;
    if (code == CL_SUCCESS)
        code =
            pt_cl.EnqueueNDRangeKernel(commands->cl, kernel->cl, 2, NULL, total, items, 0, NULL,
                                       commands->profiled ? record_launch(commands, kernel) : NULL);
    bool fits = group <= kernel->max_group ||
                (code != CL_INVALID_WORK_GROUP_SIZE && code != CL_OUT_OF_RESOURCES);
    if (!fits)
        pt_fail(commands->error, PT_ERROR_DEVICE,
                "%s runs the kernel %s in work-groups of up to %zu items, not %zu",
                commands->device->name, kernel->name, kernel->max_group, group);
    else if (!pt_commands_check(commands, code, "launch a kernel"))
        pt_error_prefix(commands->error, "%s: ", kernel->name);
    return fits;
}

const char *pt_commands_enable_nesting(pt_commands *commands) {
    pt_cl_device *device = commands->device->cl;
    const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES,
                                              CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE |
                                                  CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT,
                                              0};
    cl_int code = CL_SUCCESS;
    pthread_mutex_lock(&device->lock);
    if (!device->nested)
        device->nested =
            pt_cl.CreateCommandQueueWithProperties(device->context, device->id, properties, &code);
    pthread_mutex_unlock(&device->lock);
    pt_commands_check(commands, code, "make a device queue");
    return device->major_version > 2 ? "-cl-std=CL3.0" : "-cl-std=CL2.0";
}
