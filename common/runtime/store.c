#include <pixtally/host.h>
#include <pixtally/store.h>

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
    if (bytes > pt_min(SMALL_BYTES, pt_context_memory(store->context) / 4)) {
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

/* For a store on disk, whose rows pass through host memory unless they lie packed there already. */
static void move_band_on_disk(pt_store *store, pt_queue *queue, const pt_band *band, bool puts) {
    pt_error **error = pt_queue_error(queue);
    size_t row_bytes = pt_format_row_bytes(&band->format), bytes = band->rows * row_bytes;
    void *packed = band->pitch == row_bytes ? pt_band_row(band, band->top) : NULL;
    void *rows = packed ? packed : pt_alloc(bytes, 1, error);
    if (rows && puts && (packed || pt_band_read(queue, band, rows, 0)))
        pt_spill_write(store->spill, band->top * row_bytes, rows, bytes, error);
    if (rows && !puts && pt_spill_read(store->spill, band->top * row_bytes, rows, bytes, error) &&
        !packed)
        pt_band_write(queue, band, rows, 0);
    if (!packed)
        pt_free(rows);
}

static void move_band(pt_store *store, pt_queue *queue, const pt_band *band, bool puts) {
    size_t row_bytes = pt_format_row_bytes(&band->format);
    if (pt_queue_failed(queue))
        return;
    if (store->spill)
        move_band_on_disk(store, queue, band, puts);
    else if (pt_times(band->top + band->rows, row_bytes) > store->capacity)
        pt_fail(pt_queue_error(queue), PT_ERROR_ARGUMENT, "a band lies outside its store");
    else if (puts)
        pt_band_read(queue, band, store->memory + band->top * row_bytes, 0);
    else
        pt_band_write(queue, band, store->memory + band->top * row_bytes, 0);
}

void pt_store_put_band(pt_store *store, pt_queue *queue, const pt_band *band) {
    move_band(store, queue, band, true);
}

void pt_store_get_band(pt_store *store, pt_queue *queue, const pt_band *band) {
    move_band(store, queue, band, false);
}

uint8_t *pt_store_memory(const pt_store *store) {
    return store->memory;
}

int pt_store_descriptor(const pt_store *store) {
    return store->spill ? pt_spill_descriptor(store->spill) : -1;
}
