#include "io/png/image_data.h"

#include <isa-l/crc.h>
#include <string.h>

#include "io/deflate/inflate.h"

#define INPUT_BYTES (128 * PT_KIB)
/* One thread's tokens should stay in its cache. Guesses need pieces that hold several blocks. */
#define LONE_PIECE_BYTES (32 * PT_KIB)
#define PIECE_BYTES (128 * PT_KIB)
/* libpng, too, forgives a few bytes too many. */
#define MAX_SURPLUS PT_MIB

struct pt_png_data {
    pt_infile *source;
    pt_inflater *inflater;
    uint64_t offset, end;
    uint64_t left; /* of the current chunk's data */
    bool in_chunk;
    uint32_t crc;
    /* The inflater reads ahead, so an error ends its input, and waits until it is reached. */
    pt_error *error;
    size_t at, held; /* in `input` */
    uint8_t input[INPUT_BYTES];
};

/* False at the end of the chunks, and after an error. */
static bool hold(pt_png_data *data, size_t bytes) {
    size_t kept = data->held - data->at;
    if (data->error || kept >= bytes)
        return !data->error;
    size_t count = pt_min(INPUT_BYTES - kept, data->end - data->offset);
    memmove(data->input, data->input + data->at, kept);
    data->at = 0;
    data->held = kept + count;
    data->offset += count;
    return (!count || pt_infile_read(data->source, data->offset - count, data->input + kept, count,
                                     &data->error)) &&
           data->held >= bytes;
}

/* Takes the chunks' data out of their frames. Without `to`, it only checks them. */
static size_t read_chunks(void *user, uint8_t *to, size_t bytes) {
    pt_png_data *data = user;
    size_t done = 0;
    for (size_t count; done < bytes; data->at += count) {
        count = !data->in_chunk ? PT_CHUNK_HEAD : data->left ? 1 : PT_CHUNK_TAIL;
        if (!hold(data, count))
            break;
        const uint8_t *next = data->input + data->at;
        if (!data->in_chunk) {
            data->left = pt_load(next, 4, true);
            data->crc = crc32_gzip_refl(0, next + 4, 4);
            data->in_chunk = true;
        } else if (data->left) {
            count = pt_min(pt_min(data->left, data->held - data->at), bytes - done);
            data->crc = crc32_gzip_refl(data->crc, next, count);
            if (to)
                memcpy(to + done, next, count);
            data->left -= count;
            done += count;
        } else {
            if (pt_load(next, 4, true) != data->crc)
                pt_png_fail(&data->error, "its image data has a wrong CRC");
            data->in_chunk = false;
        }
    }
    return done;
}

/* A run's bands take a mebibyte for each of its threads, as far as the budget goes. */
size_t pt_png_spare_threads(const pt_context *context) {
    size_t threads = pt_context_band_bytes(context) / PT_MIB;
    return threads < 3 ? 1 : threads;
}

pt_png_data *pt_png_data_open(const pt_contents *contents, pt_error **error) {
    const pt_png_map *map = (const pt_png_map *)contents->places.data;
    pt_png_data *data = pt_alloc(1, sizeof *data, error);
    if (!data)
        return NULL;
    memset(data, 0, offsetof(pt_png_data, input));
    data->source = contents->source;
    data->offset = map->data_start;
    data->end = map->data_end;
    size_t threads = pt_png_spare_threads(contents->context);
    size_t most = threads > 1 ? 2 * threads : 1;
    size_t pieces = pt_clamp(map->data_bytes / PIECE_BYTES / 4, 1, most);
    data->inflater = pt_inflater_new(contents->context, (pt_inflate_source){read_chunks, data},
                                     pieces, pieces > 1 ? PIECE_BYTES : LONE_PIECE_BYTES, error);
    if (!data->inflater)
        pt_png_data_close(&data);
    return data;
}

void pt_png_data_close(pt_png_data **handle) {
    pt_png_data *data = *handle;
    if (!data)
        return;
    pt_error_free(&data->error);
    pt_free(data->inflater);
    pt_free(data);
    *handle = NULL;
}

static bool check_remaining_chunks(pt_png_data *data, pt_error **error) {
    read_chunks(data, NULL, SIZE_MAX);
    return pt_error_move(error, &data->error);
}

bool pt_png_data_fail(pt_png_data *data, const char *cause, pt_error **error) {
    return check_remaining_chunks(data, error) && pt_png_fail(error, cause);
}

static const char *const causes[] = {
    [PT_INFLATE_FULL] = "it has more image data than its header says",
    [PT_INFLATE_ENDED] = "its image data ends early",
    [PT_INFLATE_BAD_HEADER] = "its image data has a bad header",
    [PT_INFLATE_DAMAGED] = "its image data cannot be inflated",
    [PT_INFLATE_CUT_SHORT] = "its image data ends early",
    [PT_INFLATE_BAD_CHECKSUM] = "its image data has a wrong checksum",
};

bool pt_png_data_read(pt_png_data *data, uint8_t *to, size_t bytes, pt_error **error) {
    pt_inflate_status status = pt_inflate(data->inflater, to, bytes, &bytes);
    return status == PT_INFLATE_FULL || pt_png_data_fail(data, causes[status], error);
}

bool pt_png_data_finish(pt_png_data *data, pt_error **error) {
    uint8_t surplus[4096];
    pt_inflate_status status = PT_INFLATE_FULL;
    for (size_t bytes = 0, given; status == PT_INFLATE_FULL && bytes <= MAX_SURPLUS; bytes += given)
        status = pt_inflate(data->inflater, surplus, sizeof surplus, &given);
    return status == PT_INFLATE_ENDED ? check_remaining_chunks(data, error)
                                      : pt_png_data_fail(data, causes[status], error);
}
