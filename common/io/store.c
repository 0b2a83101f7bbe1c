#include "io/store.h"

#include <pixtally/host.h>

#include <string.h>

#include "base/os.h"
#include "base/sizes.h"

/* Up to this size a store is a working buffer, which needs no reservation. */
#define SMALL_BYTES (4 * PT_MIB)
/* Growing copies, so a store of unknown size moves to disk early. */
#define GROWTH_LIMIT (16 * PT_MIB)

struct pt_store {
    pt_context *context;
    uint8_t *memory;
    uint64_t capacity, reserved;
    pt_spill *spill;
};

static bool grow_in_memory(pt_store *store, uint64_t bytes) {
    if (bytes > SMALL_BYTES) {
        if (!pt_context_reserve(store->context, bytes - store->reserved))
            return false;
        store->reserved = bytes;
    }
    uint8_t *memory = pt_resize(store->memory, bytes, 1, NULL);
    if (memory) {
        store->memory = memory;
        store->capacity = bytes;
    }
    return memory != NULL;
}

static void drop_memory(pt_store *store) {
    pt_free(store->memory);
    pt_context_release(store->context, store->reserved);
    store->memory = NULL;
    store->capacity = store->reserved = 0;
}

static bool move_to_disk(pt_store *store, pt_error **error) {
    store->spill = pt_spill_new(error);
    if (!store->spill || !pt_spill_write(store->spill, 0, store->memory, store->capacity, error)) {
        pt_spill_free(&store->spill);
        return false;
    }
    drop_memory(store);
    return true;
}

pt_store *pt_store_new(pt_context *context, uint64_t bytes, pt_error **error) {
    pt_store *store = pt_alloc_zeroed(1, sizeof *store, error);
    if (!store)
        return NULL;
    store->context = context;
    if (!grow_in_memory(store, bytes) && !move_to_disk(store, error))
        pt_store_free(&store);
    return store;
}

void pt_store_free(pt_store **store) {
    if (!*store)
        return;
    drop_memory(*store);
    pt_spill_free(&(*store)->spill);
    pt_free(*store);
    *store = NULL;
}

bool pt_store_write(pt_store *store, uint64_t offset, const void *data, size_t bytes,
                    pt_error **error) {
    if (!store->spill && offset + bytes > store->capacity) {
        uint64_t wanted = pt_max(offset + bytes, 2 * store->capacity);
        if ((wanted > GROWTH_LIMIT || !grow_in_memory(store, wanted)) &&
            !move_to_disk(store, error))
            return false;
    }
    if (store->spill)
        return pt_spill_write(store->spill, offset, data, bytes, error);
    if (bytes)
        memcpy(store->memory + offset, data, bytes);
    return true;
}

bool pt_store_read(pt_store *store, uint64_t offset, void *data, size_t bytes, pt_error **error) {
    if (store->spill)
        return pt_spill_read(store->spill, offset, data, bytes, error);
    if (bytes)
        memcpy(data, store->memory + offset, bytes);
    return true;
}

uint8_t *pt_store_memory(const pt_store *store) {
    return store->memory;
}

int pt_store_descriptor(const pt_store *store) {
    return store->spill ? pt_spill_descriptor(store->spill) : -1;
}
