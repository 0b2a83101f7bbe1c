/* libtiff does not tell Zstandard how small a strip is, so a high level would set up tables for a
 * stream of any length: some hundred megabytes on each thread. Here the library is called directly,
 * through three functions of its stable interface. */
#include <string.h>

#include "base/library.h"
#include "io/tiff/predictor.h"
#include "io/tiff/write.h"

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

bool pt_tiff_compress_zstd(const pt_tiff_coding *coding, pt_piece *piece, pt_bytes *scratch,
                           pt_error **error) {
    size_t row_bytes = pt_format_row_bytes(&coding->format), bytes = piece->rows * row_bytes;
    size_t size = pt_type_size(coding->format.type), step = coding->format.channels;
    scratch->size = 0;
    if (!pt_library_load(&library, "zstd", error) ||
        !pt_bytes_extend(scratch, bytes + row_bytes, error) ||
        !pt_bytes_extend(&piece->encoded, zstd.bound(bytes), error))
        return false;
    for (uint64_t y = 0; y < piece->rows; y++) {
        uint8_t *to = scratch->data + y * row_bytes;
        const uint8_t *row = piece->pixels + y * piece->pitch;
        if (coding->predictor == PREDICTOR_FLOATINGPOINT)
            pt_predict_floats(to, row, row_bytes, size, step);
        else if (coding->predictor == PREDICTOR_HORIZONTAL)
            pt_predict_integers(to, row, row_bytes, size, step);
        else
            memcpy(to, row, row_bytes);
    }
    size_t result = zstd.compress(piece->encoded.data, piece->encoded.size, scratch->data, bytes,
                                  coding->level);
    /* With room for the worst case, nothing else can go wrong. */
    if (zstd.is_error(result))
        return pt_fail(error, PT_ERROR_MEMORY, "out of memory");
    piece->encoded.size = result;
    return true;
}
