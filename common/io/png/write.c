/* Each piece of rows is filtered and deflated by itself, and ends on a byte boundary, so that the
 * pieces join into one stream. */
#include <isa-l/igzip_lib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "io/deflate/deflate.h"
#include "io/file.h"
#include "io/pieces.h"
#include "io/png/codec.h"
#include "io/png/filters.h"

#define PIECE_BYTES (256 * PT_KIB)
#define ZLIB_HEADER "\x78\x01"

enum { SAMPLES = 4, SAMPLE_BYTES = 768, NO_COMPRESSION = -1 };

typedef struct png_encoder {
    pt_encoder base;
    pt_file *file;
    pt_format format;
    int level; /* zlib's, or 0 for pt_deflate */
    pt_pieces *pieces;
    uint32_t adler;
} png_encoder;

static size_t filtered_bytes(const png_encoder *self, const pt_piece *piece) {
    return piece->rows * (pt_format_row_bytes(&self->format) + 1);
}

static const uint8_t *row_above(const pt_piece *piece, uint64_t y) {
    return y ? piece->pixels + (y - 1) * piece->pitch : piece->above;
}

/* Grows as a histogram's entropy falls. Integers keep the choice alike on every machine. */
static uint64_t concentration(const uint32_t counts[256]) {
    uint64_t sum = 0;
    for (size_t i = 0; i < 256; i++) {
        /* The bits of a float are close to its logarithm. */
        float count = (float)counts[i];
        uint32_t logarithm;
        memcpy(&logarithm, &count, sizeof logarithm);
        sum += (uint64_t)counts[i] * logarithm;
    }
    return sum;
}

/* One filter serves a whole piece, since its rows share Huffman codes. */
static pt_png_filter choose_filter(const png_encoder *self, const pt_piece *piece) {
    size_t step = pt_format_pixel_bytes(&self->format), width = self->format.width;
    size_t length = pt_min(SAMPLE_BYTES / step, width), bytes = length * step;
    pt_png_filter best = PT_PNG_NONE;
    uint64_t best_score = 0;
    for (pt_png_filter filter = PT_PNG_NONE; filter < PT_PNG_FILTERS; filter++) {
        uint32_t counts[256] = {0};
        for (size_t sample = 0; sample < SAMPLES; sample++) {
            uint8_t residuals[SAMPLE_BYTES];
            uint64_t y = piece->rows * (2 * sample + 1) / SAMPLES / 2;
            size_t at = (width - length) * (2 * sample + 1) / SAMPLES / 2 * step;
            pt_png_filter_row(residuals, piece->pixels + y * piece->pitch + at,
                              row_above(piece, y) + at, bytes, step, filter);
            for (size_t i = length > 1 ? step : 0; i < bytes; i++)
                counts[residuals[i]]++;
        }
        uint64_t score = concentration(counts);
        /* A tie means flat samples, where a predictor does no harm and may help elsewhere. */
        if (score >= best_score) {
            best = filter;
            best_score = score;
        }
    }
    return best;
}

static void filter_piece(const png_encoder *self, const pt_piece *piece, uint8_t *to) {
    size_t bytes = pt_format_row_bytes(&self->format);
    pt_png_filter filter = self->level == NO_COMPRESSION ? PT_PNG_NONE : choose_filter(self, piece);
    for (uint64_t y = 0; y < piece->rows; y++, to += bytes + 1) {
        to[0] = filter;
        pt_png_filter_row(to + 1, piece->pixels + y * piece->pitch, row_above(piece, y), bytes,
                          pt_format_pixel_bytes(&self->format), filter);
        if (self->format.type == PT_U16 && !PT_HOST_IS_BIG)
            pt_swap_bytes(to + 1, bytes / 2, 2);
    }
}

/* Returns the size, or 0 on failure. */
static size_t deflate_at_level(int level, const uint8_t *from, size_t bytes, uint8_t *to,
                               size_t room, bool last) {
    z_stream stream = {
        .next_in = from, .avail_in = (uInt)bytes, .next_out = to, .avail_out = (uInt)room};
    if (deflateInit2(&stream, level == NO_COMPRESSION ? Z_NO_COMPRESSION : level, Z_DEFLATED,
                     -MAX_WBITS, MAX_MEM_LEVEL, Z_FILTERED) != Z_OK)
        return 0;
    bool done = deflate(&stream, last ? Z_FINISH : Z_SYNC_FLUSH) == (last ? Z_STREAM_END : Z_OK);
    deflateEnd(&stream);
    return done ? stream.total_out : 0;
}

static bool encode_piece(void *user, pt_piece *piece, pt_bytes *scratch, pt_error **error) {
    const png_encoder *self = user;
    size_t bytes = filtered_bytes(self, piece), room = pt_deflate_bound(bytes);
    bool last = piece->top + piece->rows == self->format.height;
    pt_bytes *chunk = &piece->encoded;
    scratch->size = 0;
    if (!pt_bytes_extend(scratch, pt_deflate_memory_bytes() + bytes, error) ||
        !pt_chunk_begin(chunk, "IDAT", error) ||
        (!piece->top && !pt_bytes_append(chunk, ZLIB_HEADER, 2, error)))
        return false;
    uint8_t *filtered = scratch->data + pt_deflate_memory_bytes();
    uint8_t *to = pt_bytes_extend(chunk, room, error);
    if (!to)
        return false;
    filter_piece(self, piece, filtered);
    piece->checksum = isal_adler32(1, filtered, bytes);
    pt_deflate_input input = {
        filtered, bytes, bytes / piece->rows, 1, pt_format_pixel_bytes(&self->format), last};
    size_t size = self->level ? deflate_at_level(self->level, filtered, bytes, to, room, last)
                              : pt_deflate(to, &input, scratch->data);
    chunk->size -= room - size;
    if (!size)
        return pt_fail(error, PT_ERROR_MEMORY, "out of memory while compressing");
    /* The last chunk waits for the checksum of all. */
    return last || pt_chunk_end(chunk, 0, error);
}

static bool emit_piece(void *user, pt_piece *piece, pt_error **error) {
    png_encoder *self = user;
    pt_bytes *chunk = &piece->encoded;
    self->adler =
        adler32_combine(self->adler, piece->checksum, (z_off_t)filtered_bytes(self, piece));
    uint8_t adler[4];
    pt_put(adler, 4, true, self->adler);
    if (piece->top + piece->rows == self->format.height &&
        !(pt_bytes_append(chunk, adler, sizeof adler, error) && pt_chunk_end(chunk, 0, error) &&
          pt_chunk_append(chunk, "IEND", NULL, 0, error)))
        return false;
    return pt_file_append(self->file, chunk->data, chunk->size, error);
}

static bool write_header(png_encoder *self, const pt_encoding *encoding, pt_metadata *metadata,
                         pt_error **error) {
    enum { HAS_COLOR = 2, HAS_ALPHA = 4 };
    const pt_format *format = &self->format;
    uint8_t header[13] = {[8] = 8 * pt_type_size(format->type),
                          [9] = (format->channels >= 3 ? HAS_COLOR : 0) |
                                (format->alpha ? HAS_ALPHA : 0)};
    pt_put(header, 4, true, format->width);
    pt_put(header + 4, 4, true, format->height);
    pt_bytes start = {0};
    bool done = pt_bytes_append(&start, PT_PNG_SIGNATURE, PT_PNG_SIGNATURE_BYTES, error) &&
                pt_chunk_append(&start, "IHDR", header, sizeof header, error) &&
                pt_png_write_metadata(&start, metadata, error) &&
                pt_png_inherit_chunks(&start, encoding, error) &&
                pt_file_append(self->file, start.data, start.size, error);
    pt_bytes_clear(&start);
    return done;
}

static bool begin(pt_encoder *base, const pt_encoding *encoding, const pt_frame *frame,
                  pt_metadata *metadata, pt_error **error) {
    png_encoder *self = (png_encoder *)base;
    self->file = encoding->file;
    self->format = frame->format;
    self->level = strcmp(encoding->compression, "none") == 0 ? NO_COMPRESSION : encoding->level;
    self->adler = 1;
    uint64_t rows = pt_max(PIECE_BYTES / (pt_format_row_bytes(&self->format) + 1), 1);
    self->pieces = pt_pieces_new(encoding->context, &self->format, rows,
                                 (pt_piece_coder){self, encode_piece, emit_piece}, error);
    return self->pieces && write_header(self, encoding, metadata, error);
}

static bool write_rows(pt_encoder *base, const uint8_t *pixels, size_t pitch, uint64_t rows,
                       pt_error **error) {
    return pt_pieces_write(((png_encoder *)base)->pieces, pixels, pitch, rows, error);
}

static void close_encoder(pt_encoder *base) {
    pt_pieces_free(&((png_encoder *)base)->pieces);
    pt_free(base);
}

pt_encoder *pt_png_create(pt_error **error) {
    png_encoder *self = pt_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (png_encoder){.base = {.begin = begin, .write = write_rows, .close = close_encoder}};
    return &self->base;
}
