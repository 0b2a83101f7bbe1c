#include "io/deflate/libraries.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/library.h"
#include "base/sizes.h"
#include "io/deflate/block.h"

/* Three functions of its stable interface. */
static struct {
    void *(*create)(int level);
    size_t (*compress)(void *compressor, const void *from, size_t bytes, void *to, size_t room);
    void (*destroy)(void *compressor);
} libdeflate;

static pt_library library = {
    .title = "libdeflate",
    .soname = "libdeflate.so.0",
    .symbols = (const pt_symbol[]){{"libdeflate_alloc_compressor", &libdeflate.create},
                                   {"libdeflate_deflate_compress", &libdeflate.compress},
                                   {"libdeflate_free_compressor", &libdeflate.destroy},
                                   {0}}};

static size_t checked(size_t size, pt_error **error) {
    if (!size)
        pt_fail(error, PT_ERROR_MEMORY, "out of memory while compressing");
    return size;
}

size_t pt_deflate_by_zlib(uint8_t *to, const pt_deflate_input *input, int level, bool is_predicted,
                          pt_error **error) {
    z_stream stream = {.next_in = input->data,
                       .avail_in = (uInt)input->bytes,
                       .next_out = to,
                       .avail_out = (uInt)pt_deflate_bound(input->bytes)};
    bool done = deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL,
                             is_predicted ? Z_FILTERED : Z_DEFAULT_STRATEGY) == Z_OK &&
                deflate(&stream, input->last ? Z_FINISH : Z_SYNC_FLUSH) ==
                    (input->last ? Z_STREAM_END : Z_OK);
    deflateEnd(&stream);
    return checked(done ? stream.total_out : 0, error);
}

/* libdeflate makes whole streams only. So that another may follow, this finds the last block by
 * inflating, clears its final bit, and ends with an empty stored block. */
static size_t leave_open(uint8_t *data, size_t size) {
    enum { UNUSED_BITS = 7, IS_FINAL = 64, AT_BLOCK_END = 128 };
    uint8_t discarded[16 * PT_KIB];
    z_stream stream = {.next_in = data, .avail_in = (uInt)size};
    size_t start = 0, end = 0; /* of the latest block, in bits */
    int status = inflateInit2(&stream, -MAX_WBITS);
    for (bool ended = false; status == Z_OK && !ended;) {
        stream.next_out = discarded;
        stream.avail_out = sizeof discarded;
        status = inflate(&stream, Z_BLOCK);
        if (stream.data_type & AT_BLOCK_END) {
            start = end;
            end = 8 * stream.total_in - (stream.data_type & UNUSED_BITS);
            ended = stream.data_type & IS_FINAL;
        }
    }
    inflateEnd(&stream);
    if (status != Z_OK)
        return 0;
    data[start / 8] &= ~(1u << start % 8);
    pt_bit_writer out = {data + end / 8, data[end / 8] & ((1u << end % 8) - 1), end % 8};
    pt_block_store(&out, data, 0, false);
    return (size_t)(out.to - data);
}

size_t pt_deflate_by_libdeflate(uint8_t *to, const pt_deflate_input *input, int level,
                                pt_error **error) {
    enum { ROOM_TO_LEAVE_OPEN = 16 };
    if (!pt_library_load(&library, "the smallest PNG", error))
        return 0;
    void *compressor = libdeflate.create(level);
    size_t room = pt_deflate_bound(input->bytes) - ROOM_TO_LEAVE_OPEN;
    size_t size =
        compressor ? libdeflate.compress(compressor, input->data, input->bytes, to, room) : 0;
    libdeflate.destroy(compressor);
    return checked(size && !input->last ? leave_open(to, size) : size, error);
}
