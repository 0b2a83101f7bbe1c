/* Making, pooling, clearing and copying buffers. */
#include "runtime/queue.h"

#include <inttypes.h>
#include <string.h>

#include "base/fault.h"
#include "base/sizes.h"

enum { SPARE_BYTES = 64, MAX_POOLED = 64 };

extern const pt_program pt_program_copy;

void pt_buffer_destroy(pt_buffer **handle) {
    pt_buffer *buffer = *handle;
    if (!buffer)
        return;
    pt_device_memory_free(buffer->memory);
    if (buffer->capacity)
        pt_free(buffer->host);
    pt_free(buffer);
    *handle = NULL;
}

/* The pool is newest first, so this drops what has lain longest. */
static void trim_pool(pt_queue *queue, uint64_t limit) {
    pt_buffer **link = &queue->pool;
    queue->pool_bytes = 0;
    for (size_t count = 0; *link;) {
        pt_buffer *buffer = *link;
        if (count < MAX_POOLED && queue->pool_bytes + buffer->capacity <= limit) {
            queue->pool_bytes += buffer->capacity;
            count++;
            link = &buffer->next;
        } else {
            *link = buffer->next;
            pt_buffer_destroy(&buffer);
        }
    }
}

void pt_queue_drop_pool(pt_queue *queue) {
    trim_pool(queue, 0);
}

static uint64_t pool_limit(const pt_queue *queue) {
    const pt_context *context = queue->context;
    if (queue->device && queue->device->is_discrete)
        return queue->device->info.global_bytes / 8 / pt_max(queue->device->users, 1);
    return pt_min(context->memory / 8 / pt_max(context->runs, 1), PT_GIB / 2);
}

static pt_buffer *take_pooled(pt_queue *queue, size_t bytes, bool is_zero) {
    pt_buffer **best = NULL;
    for (pt_buffer **link = &queue->pool; *link; link = &(*link)->next) {
        size_t capacity = (*link)->capacity;
        if ((*link)->is_zero != is_zero || (is_zero && (*link)->size != bytes))
            continue;
        if (capacity >= bytes && capacity / 2 <= bytes && (!best || capacity < (*best)->capacity))
            best = link;
    }
    if (!best)
        return NULL;
    pt_buffer *buffer = *best;
    *best = buffer->next;
    queue->pool_bytes -= buffer->capacity;
    buffer->is_zero = false;
    return buffer;
}

static void allocate_on_device(pt_queue *queue, pt_buffer *buffer) {
    size_t bytes = pt_plus(buffer->capacity, SPARE_BYTES);
    if (bytes > queue->info->max_buffer_bytes) {
        queue->misfit = PT_MISFIT_BUFFER;
        pt_fail(&queue->error, PT_ERROR_DEVICE,
                "%s makes buffers of up to %" PRIu64 " bytes, and this work needs one of %zu",
                queue->device->name, queue->info->max_buffer_bytes, bytes);
        return;
    }
    if (pt_fault_strikes(PT_FAULT_BUFFER))
        bytes = SIZE_MAX;
    buffer->memory = pt_device_memory_new(queue->device, bytes, NULL);
    if (buffer->memory)
        return;
    pt_queue_drop_pool(queue);
    buffer->memory = pt_device_memory_new(queue->device, bytes, &queue->error);
    if (!buffer->memory)
        queue->misfit = PT_MISFIT_MEMORY;
}

pt_buffer *pt_buffer_new(pt_queue *queue, size_t bytes) {
    if (queue->error)
        return NULL;
    size_t capacity = pt_max(bytes, 1);
    pt_buffer *buffer = take_pooled(queue, capacity, false);
    if (!buffer) {
        buffer = pt_alloc(1, sizeof *buffer, &queue->error);
        if (!buffer)
            return NULL;
        *buffer = (pt_buffer){.device = queue->device, .capacity = capacity};
        if (queue->device)
            allocate_on_device(queue, buffer);
        else
            buffer->host = pt_alloc(capacity, 1, &queue->error);
    }
    buffer->size = bytes;
    if (queue->error)
        pt_buffer_destroy(&buffer);
    return buffer;
}

pt_buffer *pt_buffer_from(pt_queue *queue, const void *data, size_t bytes) {
    if (queue->device || queue->error) {
        pt_buffer *buffer = pt_buffer_new(queue, bytes);
        pt_buffer_write(queue, buffer, 0, data, bytes);
        return buffer;
    }
    pt_buffer *buffer = pt_alloc(1, sizeof *buffer, &queue->error);
    if (buffer)
        *buffer = (pt_buffer){.host = (void *)data, .size = bytes};
    return buffer;
}

const pt_buffer *pt_buffer_constant(pt_queue *queue, uint64_t key, const void *data, size_t bytes) {
    pt_buffer *buffer = queue->constants;
    while (buffer && (buffer->key != key || buffer->size != bytes))
        buffer = buffer->next;
    if (buffer)
        return buffer;
    buffer = pt_buffer_new(queue, bytes);
    pt_buffer_write(queue, buffer, 0, data, bytes);
    if (queue->error) {
        pt_buffer_free(queue, &buffer);
        return NULL;
    }
    buffer->key = key;
    buffer->next = queue->constants;
    queue->constants = buffer;
    return buffer;
}

void pt_queue_trim_constants(pt_queue *queue, size_t count) {
    pt_buffer **link = &queue->constants;
    for (; *link && count; count--)
        link = &(*link)->next;
    while (*link) {
        pt_buffer *buffer = *link;
        *link = buffer->next;
        pt_buffer_destroy(&buffer);
    }
}

void pt_buffer_free(pt_queue *queue, pt_buffer **handle) {
    pt_buffer *buffer = *handle;
    if (!buffer || !buffer->capacity || buffer->device != queue->device) {
        pt_buffer_destroy(handle);
        return;
    }
    *handle = NULL;
    buffer->next = queue->pool;
    queue->pool = buffer;
    trim_pool(queue, pool_limit(queue));
}

pt_buffer *pt_counters_buffer_new(pt_queue *queue, size_t bytes) {
    pt_buffer *buffer = queue->error ? NULL : take_pooled(queue, bytes, true);
    if (!buffer) {
        buffer = pt_buffer_new(queue, bytes);
        pt_buffer_zero(queue, buffer, 0, bytes);
    }
    return buffer;
}

void pt_counters_buffer_supply(pt_queue *queue, pt_buffer **handle) {
    if (*handle)
        (*handle)->is_zero = !queue->error;
    pt_buffer_free(queue, handle);
}

void *pt_buffer_host(const pt_buffer *buffer) {
    return buffer ? buffer->host : NULL;
}

size_t pt_buffer_size(const pt_buffer *buffer) {
    return buffer ? buffer->size : 0;
}

bool pt_buffer_holds(pt_queue *queue, const pt_buffer *buffer, size_t offset, size_t bytes) {
    if (queue->error)
        return false;
    if (!buffer || buffer->device != queue->device)
        return pt_fail(&queue->error, PT_ERROR_ARGUMENT,
                       "a buffer is missing or on another device");
    return pt_plus(offset, bytes) <= buffer->size ||
           pt_fail(&queue->error, PT_ERROR_ARGUMENT,
                   "%zu bytes at %zu do not fit a buffer of %zu bytes", bytes, offset,
                   buffer->size);
}

static pt_grid one_item_each(const pt_queue *queue, size_t count) {
    size_t group = queue->info->group_size;
    return (pt_grid){{pt_divide_up(count, group)}, {group}};
}

static void zero_range(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    memset((char *)user + first, 0, end - first);
}

void pt_buffer_zero(pt_queue *queue, pt_buffer *buffer, size_t offset, size_t bytes) {
    if (!pt_buffer_holds(queue, buffer, offset, bytes) || !bytes)
        return;
    if (!queue->device) {
        /* Each line must be fetched, often from another core, before it is written. */
        pt_parallel_ranges(queue->context, bytes, 2, zero_range, (char *)buffer->host + offset);
    } else if (queue->device->info.is_gpu && (offset | bytes) % sizeof(uint32_t) == 0) {
        /* A launch follows other launches more closely than a driver's own fill does. */
        size_t count = bytes / sizeof(uint32_t);
        PT_LAUNCH(queue, pt_kernel_get(queue, &pt_program_copy, "zero_words", NULL, NULL),
                  one_item_each(queue, count), PT_BUFFER(buffer),
                  PT_VALUE(uint64_t, offset / sizeof(uint32_t)), PT_VALUE(uint64_t, count));
    } else {
        pt_commands_zero(queue->commands, buffer->memory, offset, bytes);
    }
}

void pt_buffer_copy(pt_queue *queue, pt_buffer *to, size_t to_offset, const pt_buffer *from,
                    size_t from_offset, size_t bytes) {
    enum { VECTOR = 16 };
    if (!pt_buffer_holds(queue, to, to_offset, bytes) ||
        !pt_buffer_holds(queue, from, from_offset, bytes) || !bytes)
        return;
    if (!queue->device) {
        pt_copy_rows(queue->context, (char *)to->host + to_offset, 1,
                     (const char *)from->host + from_offset, 1, 1, bytes);
    } else if (queue->device->info.is_gpu && (to_offset | from_offset | bytes) % VECTOR == 0) {
        PT_LAUNCH(queue, pt_kernel_get(queue, &pt_program_copy, "copy_vectors", NULL, NULL),
                  one_item_each(queue, bytes / VECTOR), PT_BUFFER(from),
                  PT_VALUE(uint64_t, from_offset / VECTOR), PT_BUFFER(to),
                  PT_VALUE(uint64_t, to_offset / VECTOR), PT_VALUE(uint64_t, bytes / VECTOR));
    } else {
        pt_commands_copy(queue->commands, to->memory, to_offset, from->memory, from_offset, bytes);
    }
}
