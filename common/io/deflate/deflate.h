/* Deflate for predicted pixels. General compressors take every match that they find, though in a
 * photograph most cost more than the bytes that they replace; this one weighs each. Unlike ISA-L's,
 * its output depends on the input alone, and not on the processor or on addresses. */
#ifndef PT_IO_DEFLATE_H
#define PT_IO_DEFLATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PT_ZLIB_HEADER "\x78\x01"

typedef struct pt_deflate_input {
    const uint8_t *data; /* 32 bytes past the end may be read */
    size_t bytes;
    size_t line_bytes;  /* of a row, with what comes before its first pixel */
    size_t first_pixel; /* its offset in a row */
    size_t pixel_bytes;
    bool last; /* else the output stops on a byte boundary, where another stream may follow */
} pt_deflate_input;

size_t pt_deflate_memory_bytes(void);
size_t pt_deflate_bound(size_t bytes);

/* `memory` is aligned and need not be initialised. Returns the size of the raw stream. */
size_t pt_deflate(uint8_t *to, const pt_deflate_input *input, void *memory);

#endif
