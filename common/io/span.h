/* Borrowed bytes that are read from the front. Reading past their end gives zeros. */
#ifndef PT_IO_SPAN_H
#define PT_IO_SPAN_H

#include <string.h>

#include "base/sizes.h"
#include "io/bytes.h"

typedef struct pt_span {
    const uint8_t *data;
    size_t size;
} pt_span;

static inline pt_span pt_span_of(const pt_bytes *bytes) {
    return (pt_span){bytes->data, bytes->size};
}

/* Splits off the first `bytes`, or as many as there are. */
static inline pt_span pt_span_take(pt_span *span, uint64_t bytes) {
    pt_span front = {span->data, pt_min(bytes, span->size)};
    if (front.size)
        *span = (pt_span){span->data + front.size, span->size - front.size};
    return front;
}

/* A big-endian number of up to 8 bytes. */
static inline uint64_t pt_span_number(pt_span *span, size_t bytes) {
    pt_span front = pt_span_take(span, bytes);
    return front.size == bytes ? pt_load(front.data, bytes, true) : 0;
}

static inline bool pt_span_starts_with(pt_span span, const char *text) {
    return span.size >= strlen(text) && memcmp(span.data, text, strlen(text)) == 0;
}

#endif
