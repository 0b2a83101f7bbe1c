#include "io/png/image_data.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <string.h>

#define INPUT_BYTES (128 * PT_KIB)
/* libpng, too, forgives a few bytes too many. */
#define MAX_SURPLUS PT_MIB

struct pt_png_data {
    pt_infile *source;
    uint64_t offset, end;
    uint64_t left; /* of the current chunk's data */
    bool in_chunk;
    uint32_t crc;
    struct inflate_state state;
    uint8_t input[INPUT_BYTES];
};

/* Reads on, and closes the gaps that the chunks' frames leave, as ISA-L likes long input. */
static bool refill(pt_png_data *data, pt_error **error) {
    size_t kept = data->state.avail_in;
    if (kept)
        memmove(data->input, data->state.next_in, kept);
    size_t bytes = pt_min(INPUT_BYTES - kept, data->end - data->offset), at = 0;
    const uint8_t *raw = data->input + kept;
    if (!pt_infile_read(data->source, data->offset, data->input + kept, bytes, error))
        return false;
    for (;;) {
        if (!data->in_chunk) {
            if (bytes - at < PT_CHUNK_HEAD)
                break;
            data->left = pt_load(raw + at, 4, true);
            data->crc = crc32_gzip_refl(0, raw + at + 4, 4);
            data->in_chunk = true;
            at += PT_CHUNK_HEAD;
        }
        size_t count = pt_min(data->left, bytes - at);
        data->crc = crc32_gzip_refl(data->crc, raw + at, count);
        memmove(data->input + kept, raw + at, count);
        kept += count;
        at += count;
        data->left -= count;
        if (bytes - at < PT_CHUNK_TAIL)
            break;
        if (pt_load(raw + at, 4, true) != data->crc)
            return pt_png_fail(error, "its image data has a wrong CRC");
        data->in_chunk = false;
        at += PT_CHUNK_TAIL;
    }
    data->offset += at;
    data->state.next_in = data->input;
    data->state.avail_in = (uint32_t)kept;
    return at || pt_png_fail(error, "its image data ends early");
}

static bool skip_zlib_header(pt_png_data *data, pt_error **error) {
    enum { DEFLATE = 8, MAX_WINDOW = 7, HAS_DICTIONARY = 0x20 };
    while (data->state.avail_in < 2)
        if (!refill(data, error))
            return false;
    const uint8_t *head = data->state.next_in;
    data->state.next_in += 2;
    data->state.avail_in -= 2;
    return (pt_load(head, 2, true) % 31 == 0 && (head[0] & 15) == DEFLATE &&
            head[0] >> 4 <= MAX_WINDOW && !(head[1] & HAS_DICTIONARY)) ||
           pt_png_fail(error, "its image data has a bad header");
}

pt_png_data *pt_png_data_open(const pt_contents *contents, pt_error **error) {
    const pt_png_map *map = (const pt_png_map *)contents->places.data;
    pt_png_data *data = pt_alloc(1, sizeof *data, error);
    if (!data)
        return NULL;
    data->source = contents->source;
    data->offset = map->data_start;
    data->end = map->data_end;
    data->in_chunk = false;
    isal_inflate_init(&data->state);
    data->state.crc_flag = ISAL_ZLIB_NO_HDR_VER;
    if (skip_zlib_header(data, error))
        return data;
    pt_free(data);
    return NULL;
}

/* Stops when `to` is full or the stream has ended. */
static bool inflate_into(pt_png_data *data, uint8_t *to, size_t bytes, pt_error **error) {
    struct inflate_state *state = &data->state;
    state->next_out = to;
    state->avail_out = (uint32_t)bytes;
    while (state->avail_out && state->block_state != ISAL_BLOCK_FINISH) {
        uint32_t input = state->avail_in, room = state->avail_out;
        int status = isal_inflate(state);
        if (status != ISAL_DECOMP_OK)
            return pt_png_fail(error, status == ISAL_INCORRECT_CHECKSUM
                                          ? "its image data has a wrong checksum"
                                          : "its image data cannot be inflated");
        bool stuck = input == state->avail_in && room == state->avail_out &&
                     state->block_state != ISAL_BLOCK_FINISH;
        if ((stuck || (!state->avail_in && data->offset < data->end)) && !refill(data, error))
            return false;
    }
    return true;
}

bool pt_png_data_read(pt_png_data *data, uint8_t *to, size_t bytes, pt_error **error) {
    return inflate_into(data, to, bytes, error) &&
           (!data->state.avail_out || pt_png_fail(error, "its image data ends early"));
}

bool pt_png_data_finish(pt_png_data *data, pt_error **error) {
    uint8_t surplus[4096];
    for (size_t bytes = 0; data->state.block_state != ISAL_BLOCK_FINISH; bytes += sizeof surplus) {
        if (bytes > MAX_SURPLUS)
            return pt_png_fail(error, "it has more image data than its header says");
        if (!inflate_into(data, surplus, sizeof surplus, error))
            return false;
    }
    while (data->offset < data->end) {
        data->state.avail_in = 0;
        if (!refill(data, error))
            return false;
    }
    return true;
}
