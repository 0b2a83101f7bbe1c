#include "io/bytes.h"

#include <string.h>

#include "base/simd.h"
#include "base/sizes.h"

#define SWAP_ALL(bits)                                                                             \
    for (size_t i = 0; i < count; i++) {                                                           \
        uint##bits##_t value;                                                                      \
        memcpy(&value, items + i * sizeof value, sizeof value);                                    \
        value = __builtin_bswap##bits(value);                                                      \
        memcpy(items + i * sizeof value, &value, sizeof value);                                    \
    }

PT_INLINE void swap_body(uint8_t *items, size_t count, size_t size) {
    if (size == 2)
        SWAP_ALL(16)
    if (size == 4)
        SWAP_ALL(32)
    if (size == 8)
        SWAP_ALL(64)
}

PT_VECTORIZE(swap, (uint8_t * items, size_t count, size_t size), (items, count, size))

void pt_swap_bytes(void *items, size_t count, size_t size) {
    swap(items, count, size);
}

uint8_t *pt_bytes_extend(pt_bytes *bytes, size_t size, pt_error **error) {
    uint8_t *data = pt_resize(bytes->data, pt_plus(size, bytes->size + 1), 1, error);
    if (!data)
        return NULL;
    bytes->data = data;
    bytes->size += size;
    data[bytes->size] = 0;
    return data + bytes->size - size;
}

bool pt_bytes_append(pt_bytes *bytes, const void *data, size_t size, pt_error **error) {
    uint8_t *to = pt_bytes_extend(bytes, size, error);
    if (to && size)
        memcpy(to, data, size);
    return to != NULL;
}

void pt_bytes_clear(pt_bytes *bytes) {
    pt_free(bytes->data);
    *bytes = (pt_bytes){0};
}
