/* Whatever is deflated, zlib must inflate to the same bytes. The first four bytes give the layout,
 * the compressor, and how often the rest is repeated to fill several blocks. */
#include "io/deflate/drawing.h"

#include <pixtally/host.h>

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { HEAD = 4 };
    if (size <= HEAD)
        return 0;
    size_t part = size - HEAD, pixel = 1 + data[0] % 8, bytes = part * (1 + data[1]);
    uint8_t *plain = pt_alloc_zeroed(bytes, 1, NULL), *again = malloc(bytes);
    for (size_t i = 0; i < bytes; i++)
        plain[i] = data[HEAD + i % part] + i / part * data[2];
    uint8_t *stream = malloc(pt_deflate_bound(bytes));
    void *memory = pt_alloc(pt_deflate_memory_bytes(), 1, NULL);
    pt_deflate_input input = {plain, bytes, 1 + pixel * (1 + data[3] * data[3]),
                              1,     pixel, size % 2};
    z_stream check = {.next_in = stream, .next_out = again, .avail_out = bytes};
    check.avail_in = (data[0] & 8 ? pt_deflate_drawing : pt_deflate)(stream, &input, memory);
    inflateInit2(&check, -MAX_WBITS);
    if (inflate(&check, Z_SYNC_FLUSH) != (input.last ? Z_STREAM_END : Z_OK) || check.avail_in ||
        check.avail_out || memcmp(plain, again, bytes) != 0)
        abort();
    inflateEnd(&check);
    pt_free(memory);
    pt_free(plain);
    free(stream);
    free(again);
    return 0;
}
