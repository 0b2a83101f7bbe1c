#include "opencl/pinned.h"

#include <pixtally/host.h>

#include "base/sizes.h"
#include "opencl/handles.h"

/* Whole images are too large to keep for later. */
#define POOLED_BYTES (32 * PT_MIB)

typedef struct pt_pinned {
    struct pt_pinned *next;
    cl_mem cl;
    char *memory;
    size_t capacity;
    bool in_use;
} pt_pinned;

static void destroy(pt_device *device, pt_pinned *block) {
    if (block->memory) {
        pt_cl.EnqueueUnmapMemObject(device->cl->mapper, block->cl, block->memory, 0, NULL, NULL);
        pt_cl.Finish(device->cl->mapper);
    }
    if (block->cl)
        pt_cl.ReleaseMemObject(block->cl);
    pt_free(block);
}

static pt_pinned *create(pt_device *device, size_t capacity) {
    pt_pinned *block =
        capacity <= device->info.max_buffer_bytes ? pt_alloc_zeroed(1, sizeof *block, NULL) : NULL;
    if (!block)
        return NULL;
    cl_int code;
    block->capacity = capacity;
    block->in_use = true;
    block->cl =
        pt_cl.CreateBuffer(device->cl->context, CL_MEM_ALLOC_HOST_PTR, capacity, NULL, &code);
    if (code == CL_SUCCESS)
        block->memory =
            pt_cl.EnqueueMapBuffer(device->cl->mapper, block->cl, CL_TRUE,
                                   CL_MAP_READ | CL_MAP_WRITE, 0, capacity, 0, NULL, NULL, &code);
    if (code == CL_SUCCESS)
        return block;
    destroy(device, block);
    return NULL;
}

/* Powers of two, so that the pool has few sizes. */
static size_t capacity_for(size_t bytes) {
    size_t capacity = 256 * PT_KIB;
    while (capacity < bytes && capacity < POOLED_BYTES)
        capacity *= 2;
    return pt_max(capacity, bytes);
}

/* Where the device shares the host's memory, all of it is as good as pinned. */
static bool pins(const pt_device *device) {
    return device && device->is_discrete;
}

void *pt_pinned_alloc(pt_device *device, size_t bytes, pt_error **error) {
    if (!pins(device))
        return pt_alloc(bytes, 1, error);
    size_t capacity = capacity_for(bytes);
    pthread_mutex_lock(&device->cl->lock);
    pt_pinned *block = device->cl->pinned;
    while (block && (block->in_use || block->capacity != capacity))
        block = block->next;
    if (block)
        block->in_use = true;
    pthread_mutex_unlock(&device->cl->lock);
    if (block)
        return block->memory;

    block = create(device, capacity);
    if (!block)
        return pt_alloc(bytes, 1, error);
    pthread_mutex_lock(&device->cl->lock);
    block->next = device->cl->pinned;
    device->cl->pinned = block;
    pthread_mutex_unlock(&device->cl->lock);
    return block->memory;
}

void pt_pinned_free(pt_device *device, void *memory) {
    if (!memory || !pins(device)) {
        pt_free(memory);
        return;
    }
    pthread_mutex_lock(&device->cl->lock);
    pt_pinned **link = &device->cl->pinned;
    while (*link && (*link)->memory != memory)
        link = &(*link)->next;
    pt_pinned *block = *link;
    bool pooled = block && block->capacity <= POOLED_BYTES;
    if (pooled)
        block->in_use = false;
    else if (block)
        *link = block->next;
    pthread_mutex_unlock(&device->cl->lock);
    if (!block)
        pt_free(memory);
    else if (!pooled)
        destroy(device, block);
}

bool pt_pinned_contains(pt_device *device, const void *address) {
    if (!pins(device))
        return true;
    pthread_mutex_lock(&device->cl->lock);
    const pt_pinned *block = device->cl->pinned;
    while (block && (uintptr_t)address - (uintptr_t)block->memory >= block->capacity)
        block = block->next;
    pthread_mutex_unlock(&device->cl->lock);
    return block != NULL;
}

void pt_pinned_destroy_all(pt_device *device) {
    while (device->cl->pinned) {
        pt_pinned *block = device->cl->pinned;
        device->cl->pinned = block->next;
        destroy(device, block);
    }
}
