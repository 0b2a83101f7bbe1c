/* Byte order, and a growing run of bytes. */
#ifndef PT_IO_BYTES_H
#define PT_IO_BYTES_H

#include <pixtally/error.h>

#define PT_HOST_IS_BIG (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static inline uint64_t pt_load(const uint8_t *from, size_t size, bool big_endian) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)from[i] << 8 * (big_endian ? size - 1 - i : i);
    return value;
}

static inline void pt_put(uint8_t *to, size_t size, bool big_endian, uint64_t value) {
    for (size_t i = 0; i < size; i++)
        to[i] = (uint8_t)(value >> 8 * (big_endian ? size - 1 - i : i));
}

/* Reverses each of `count` items of 1, 2, 4 or 8 bytes. */
void pt_swap_bytes(void *items, size_t count, size_t size);

/* Starts zeroed. A zero byte follows the data. */
typedef struct pt_bytes {
    uint8_t *data;
    size_t size;
} pt_bytes;

/* Returns the new bytes, which are not initialised. */
uint8_t *pt_bytes_extend(pt_bytes *bytes, size_t size, pt_error **error);
bool pt_bytes_append(pt_bytes *bytes, const void *data, size_t size, pt_error **error);
void pt_bytes_clear(pt_bytes *bytes);

#endif
