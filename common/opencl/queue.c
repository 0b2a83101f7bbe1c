/* A queue's life. Closed queues wait, with their kernels and buffers, for the next user. */
#include "opencl/queue.h"

#define KEPT_CONSTANTS 16

static pthread_mutex_t *idle_lock(pt_context *context, pt_device *device) {
    return device ? &device->lock : &context->lock;
}

static pt_queue **idle_list(pt_context *context, pt_device *device) {
    return device ? &device->idle_queues : &context->idle_queues;
}

static void destroy(pt_queue *queue) {
    pt_queue_drop_pool(queue);
    pt_queue_trim_constants(queue, 0);
    pt_queue_drop_kernels(queue);
    pt_queue_drop_stages(queue);
    if (queue->cl && queue->cl != queue->device->mapper)
        pt_cl.ReleaseCommandQueue(queue->cl);
    pt_error_free(&queue->error);
    pt_free(queue->launches);
    pt_free(queue);
}

static pt_queue *create(pt_context *context, pt_device *device, bool profiled, pt_error **error) {
    pt_queue *queue = pt_alloc_zeroed(1, sizeof *queue, error);
    if (!queue)
        return NULL;
    *queue = (pt_queue){.context = context, .device = device, .profiled = profiled};
    if (!device)
        return queue;
    /* PoCL 3.1 can abort when a kernel runs on a small and a large grid at once. */
    if (device->is_pocl_cpu && !profiled) {
        queue->cl = device->mapper;
        return queue;
    }
    cl_int code;
    queue->cl = pt_cl.CreateCommandQueue(device->cl, device->id,
                                         profiled ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
    if (pt_cl_check(code, device->name, "make a queue", error))
        return queue;
    destroy(queue);
    return NULL;
}

pt_queue *pt_queue_open_on(pt_context *context, pt_device *device, pt_error **error) {
    bool profiled = device && context->profile;
    pthread_mutex_lock(idle_lock(context, device));
    pt_queue **link = idle_list(context, device);
    while (*link && (*link)->profiled != profiled)
        link = &(*link)->next;
    pt_queue *queue = *link;
    if (queue)
        *link = queue->next;
    pthread_mutex_unlock(idle_lock(context, device));
    if (!queue)
        queue = create(context, device, profiled, error);
    if (queue && device)
        device->users++;
    return queue;
}

pt_queue *pt_queue_open(pt_context *context, pt_error **error) {
    if (context->bad_choice) {
        pt_fail(error, PT_ERROR_ARGUMENT, "%s", pt_error_message(context->bad_choice));
        return NULL;
    }
    if (context->choice == PT_CHOICE_AUTO || context->choice == PT_CHOICE_CPU)
        return pt_queue_open_on(context, NULL, error);
    pt_device *device = pt_context_choose_device(context, context->choice, error);
    return device ? pt_queue_open_on(context, device, error) : NULL;
}

void pt_queue_close(pt_queue **handle) {
    pt_queue *queue = *handle;
    if (!queue)
        return;
    *handle = NULL;
    pt_queue_finish(queue, NULL);
    if (queue->device)
        queue->device->users--;
    if (pt_error_status(queue->error) == PT_ERROR_DEVICE && !queue->not_ready) {
        destroy(queue);
        return;
    }
    pt_error_free(&queue->error);
    queue->impatient = queue->not_ready = false;
    queue->build_seconds = 0;
    pt_queue_trim_constants(queue, KEPT_CONSTANTS);
    pthread_mutex_t *lock = idle_lock(queue->context, queue->device);
    pthread_mutex_lock(lock);
    pt_queue **idle = idle_list(queue->context, queue->device);
    queue->next = *idle;
    *idle = queue;
    pthread_mutex_unlock(lock);
}

void pt_queues_destroy(pt_queue **idle) {
    while (*idle) {
        pt_queue *queue = *idle;
        *idle = queue->next;
        destroy(queue);
    }
}

bool pt_queue_check(pt_queue *queue, cl_int code, const char *action) {
    return pt_cl_check(code, queue->device->name, action, &queue->error);
}

bool pt_queue_finish(pt_queue *queue, pt_error **error) {
    if (queue->device) {
        pt_queue_check(queue, pt_cl.Finish(queue->cl), "finish its work");
        pt_queue_report_launches(queue);
    }
    return !queue->error ||
           pt_fail(error, pt_error_status(queue->error), "%s", pt_error_message(queue->error));
}

bool pt_queue_failed(const pt_queue *queue) {
    return queue->error != NULL;
}

pt_error **pt_queue_error(pt_queue *queue) {
    return &queue->error;
}

pt_context *pt_queue_context(const pt_queue *queue) {
    return queue->context;
}

const pt_device_info *pt_queue_device(const pt_queue *queue) {
    return queue->device ? &queue->device->info : NULL;
}
