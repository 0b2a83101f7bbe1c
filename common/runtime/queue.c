/* A queue's life. Closed queues wait, with their kernels and buffers, for the next user. */
#include "runtime/queue.h"

#include "base/error.h"

#define KEPT_CONSTANTS 16

static void destroy(pt_queue *queue) {
    pt_queue_drop_pool(queue);
    pt_queue_trim_constants(queue, 0);
    pt_commands_free(queue->commands);
    pt_error_free(&queue->error);
    pt_free(queue);
}

static pt_queue *create(pt_context *context, pt_device *device, bool profiled, pt_error **error) {
    pt_queue *queue = pt_alloc_zeroed(1, sizeof *queue, error);
    if (!queue)
        return NULL;
    *queue = (pt_queue){.context = context, .device = device, .profiled = profiled};
    if (device)
        queue->commands = pt_commands_new(device, profiled, &queue->error);
    if (pt_error_move(error, &queue->error))
        return queue;
    destroy(queue);
    return NULL;
}

pt_queue *pt_queue_open_on(pt_context *context, pt_device *device, pt_error **error) {
    bool profiled = device && context->profile;
    pthread_mutex_lock(&context->lock);
    pt_queue **link = &context->idle_queues;
    while (*link && ((*link)->device != device || (*link)->profiled != profiled))
        link = &(*link)->next;
    pt_queue *queue = *link;
    if (queue)
        *link = queue->next;
    pthread_mutex_unlock(&context->lock);
    if (!queue)
        queue = create(context, device, profiled, error);
    if (queue && device) {
        device->users++;
        queue->info = pt_device_current_info(device);
    }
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
    if (pt_error_status(queue->error) == PT_ERROR_DEVICE && !queue->not_ready &&
        queue->misfit != PT_MISFIT_GROUP && queue->misfit != PT_MISFIT_BUFFER) {
        destroy(queue);
        return;
    }
    pt_error_free(&queue->error);
    queue->impatient = queue->not_ready = false;
    queue->misfit = PT_MISFIT_NONE;
    queue->build_seconds = 0;
    pt_queue_trim_constants(queue, KEPT_CONSTANTS);
    pt_context *context = queue->context;
    pthread_mutex_lock(&context->lock);
    queue->next = context->idle_queues;
    context->idle_queues = queue;
    pthread_mutex_unlock(&context->lock);
}

void pt_queues_destroy(pt_queue **idle) {
    while (*idle) {
        pt_queue *queue = *idle;
        *idle = queue->next;
        destroy(queue);
    }
}

bool pt_queue_finish(pt_queue *queue, pt_error **error) {
    if (queue->commands)
        pt_commands_finish(queue->commands, queue->context->profile, queue->context->profile_user);
    return !queue->error || pt_error_copy(error, queue->error);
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
    return queue->info;
}

pt_misfit pt_queue_misfit(const pt_queue *queue) {
    return queue->commands && pt_commands_ran_out_of_memory(queue->commands) ? PT_MISFIT_MEMORY
                                                                             : queue->misfit;
}

bool pt_queue_groups_can_shrink(const pt_queue *queue) {
    return queue->misfit == PT_MISFIT_GROUP &&
           pt_device_current_info(queue->device)->max_group_size < queue->info->max_group_size;
}

void pt_queue_fit_groups(pt_queue *queue, void (*work)(pt_queue *queue, const void *user),
                         const void *user) {
    const pt_device_info *callers = queue->info;
    if (queue->error)
        return;
    for (work(queue, user); pt_queue_groups_can_shrink(queue); work(queue, user)) {
        pt_error_free(&queue->error);
        queue->misfit = PT_MISFIT_NONE;
        queue->info = pt_device_current_info(queue->device);
    }
    queue->info = callers;
}
