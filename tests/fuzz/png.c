/* PNG files, with their checksums put right so that changes get past them. An "idat" chunk holds
 * rows that are not deflated yet. */
#include <string.h>
#include <zlib.h>

#include "image_file.h"

static void append_rows(pt_bytes *file, const uint8_t *rows, size_t bytes) {
    uLongf size = compressBound(bytes);
    uint8_t *stream = malloc(size);
    compress2(stream, &size, rows, bytes, Z_BEST_SPEED);
    pt_chunk_append(file, "IDAT", stream, size, NULL);
    free(stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pt_bytes file = {0};
    pt_bytes_append(&file, PT_PNG_SIGNATURE, PT_PNG_SIGNATURE_BYTES, NULL);
    for (size_t at = PT_PNG_SIGNATURE_BYTES, length; at + PT_CHUNK_FRAME <= size;
         at += length + PT_CHUNK_FRAME) {
        const char *name = (const char *)data + at + 4;
        length = pt_min(pt_load(data + at, 4, true), size - at - PT_CHUNK_FRAME);
        if (memcmp(name, "idat", 4) == 0)
            append_rows(&file, data + at + PT_CHUNK_HEAD, length);
        else
            pt_chunk_append(&file, name, data + at + PT_CHUNK_HEAD, length, NULL);
    }
    read_image_file(file.data, file.size);
    read_image_file(data, size);
    pt_bytes_clear(&file);
    return 0;
}
