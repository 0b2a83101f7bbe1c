/* libtiff does not tell Zstandard how small a strip is, so a high level would set up tables for a
 * stream of any length: some hundred megabytes on each thread. Here the library is called directly,
 * through three functions of its stable interface. */
#include "base/library.h"
#include "io/tiff/coding.h"

static struct {
    size_t (*bound)(size_t bytes);
    size_t (*compress)(void *to, size_t room, const void *from, size_t bytes, int level);
    unsigned (*is_error)(size_t result);
} zstd;

static pt_library library = {.title = "libzstd",
                             .soname = "libzstd.so.1",
                             .symbols = (const pt_symbol[]){{"ZSTD_compressBound", &zstd.bound},
                                                            {"ZSTD_compress", &zstd.compress},
                                                            {"ZSTD_isError", &zstd.is_error},
                                                            {0}}};

bool pt_tiff_compress_zstd(const pt_tiff_coding *coding, const uint8_t *predicted, size_t bytes,
                           pt_bytes *to, pt_error **error) {
    if (!pt_library_load(&library, "zstd", error))
        return false;
    size_t room = zstd.bound(bytes);
    uint8_t *frame = pt_bytes_extend(to, room, error);
    if (!frame)
        return false;
    size_t result = zstd.compress(frame, room, predicted, bytes, coding->level);
    /* With room for the worst case, nothing else can go wrong. */
    if (zstd.is_error(result))
        return pt_fail(error, PT_ERROR_MEMORY, "out of memory");
    to->size -= room - result;
    return true;
}
