/* libtiff stops inflating when a block is full. Damage that lengthens the data so never meets the
 * stream's Adler-32, and gives wrong pixels without a word. Here the decoded rows are turned back
 * into what was deflated and summed, which costs far less than inflating them again. */
#include <isa-l/igzip_lib.h>
#include <string.h>
#include <zlib.h>

#include "io/tiff/page.h"
#include "io/tiff/predictor.h"

#define STEP_BYTES (16 * PT_KIB)

static bool is_deflated(const pt_tiff_page *tiff) {
    return tiff->compression == COMPRESSION_ADOBE_DEFLATE ||
           tiff->compression == COMPRESSION_DEFLATE;
}

size_t pt_tiff_sum_scratch_bytes(const pt_tiff_page *tiff) {
    return is_deflated(tiff) && !tiff->library_rgb ? 2 * tiff->block_row_bytes : 1;
}

static const uint8_t *as_stored(const pt_tiff_page *tiff, const uint8_t *row, uint8_t *scratch) {
    size_t bytes = tiff->block_row_bytes, size = tiff->bits / 8;
    size_t step = tiff->samples / tiff->planes;
    if (tiff->predictor == PREDICTOR_FLOATINGPOINT) {
        pt_predict_floats(scratch, row, bytes, size, step);
        return scratch;
    }
    bool swapped = size > 1 && pt_tiff_is_whole(tiff->bits) && TIFFIsByteSwapped(tiff->handle.tiff);
    if (tiff->predictor == PREDICTOR_HORIZONTAL && !tiff->differences)
        pt_predict_integers(scratch, row, bytes, size, step);
    else if (swapped)
        memcpy(scratch, row, bytes);
    else
        return row;
    if (swapped)
        pt_swap_bytes(scratch, bytes / size, size);
    return scratch;
}

uint32_t pt_tiff_sum_rows(const pt_tiff_page *tiff, uint32_t sum, const uint8_t *rows, size_t count,
                          uint8_t *scratch) {
    for (size_t y = 0; is_deflated(tiff) && y < count; y++, rows += tiff->block_row_bytes)
        sum = isal_adler32(sum, as_stored(tiff, rows, scratch), tiff->block_row_bytes);
    return sum;
}

static bool read_stream(const pt_tiff_page *tiff, uint64_t offset, uint8_t *to, size_t bytes,
                        pt_error **error) {
    if (!pt_infile_read(tiff->contents->source, offset, to, bytes, error))
        return false;
    if (tiff->reversed_bits)
        TIFFReverseBits(to, (tmsize_t)bytes);
    return true;
}

/* Some writers pad a block's rows or its stream, so another sum alone does not prove damage. */
static bool inflate_again(const pt_tiff_page *tiff, uint64_t offset, uint64_t end,
                          pt_error **error) {
    uint8_t input[STEP_BYTES], output[STEP_BYTES];
    z_stream stream = {0};
    uint64_t enough = pt_plus(pt_times(2, pt_tiff_block_bytes(tiff)), PT_MIB);
    int status = inflateInit(&stream);
    bool done = true;
    while (done && status == Z_OK && stream.total_out < enough) {
        if (!stream.avail_in) {
            stream.next_in = input;
            stream.avail_in = pt_min(sizeof input, end - offset);
            done = read_stream(tiff, offset, input, stream.avail_in, error);
            offset += stream.avail_in;
        }
        stream.next_out = output;
        stream.avail_out = sizeof output;
        status = done ? inflate(&stream, Z_NO_FLUSH) : status;
    }
    inflateEnd(&stream);
    if (status == Z_MEM_ERROR)
        return pt_fail(error, PT_ERROR_MEMORY, "out of memory");
    return done && (status == Z_OK || status == Z_STREAM_END ||
                    pt_tiff_fail(error, "a strip or tile fails its checksum"));
}

bool pt_tiff_check_sum(const pt_tiff_page *tiff, TIFF *library, uint32_t block, uint32_t sum,
                       pt_error **error) {
    if (!is_deflated(tiff))
        return true;
    uint8_t stored[4];
    uint64_t offset = TIFFGetStrileOffset(library, block);
    uint64_t bytes = TIFFGetStrileByteCount(library, block), end = offset + bytes;
    return bytes < sizeof stored ||
           (read_stream(tiff, end - sizeof stored, stored, sizeof stored, error) &&
            (pt_load(stored, sizeof stored, true) == sum ||
             inflate_again(tiff, offset, end, error)));
}
