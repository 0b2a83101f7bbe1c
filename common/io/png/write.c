/* Each piece of rows is filtered and deflated by itself, and ends on a byte boundary, so that the
 * pieces join into one stream. */
#include <string.h>
#include <zlib.h>

#include "io/deflate/deflate.h"
#include "io/file.h"
#include "io/packer/packer.h"
#include "io/png/codec.h"
#include "io/png/compress.h"

typedef struct png_encoder {
    pt_encoder base;
    pt_file *file;
    pt_png_coding coding;
    pt_pieces *pieces;
    uint32_t adler;
} png_encoder;

static bool is_last(const png_encoder *self, const pt_piece *piece) {
    return piece->top + piece->rows == self->coding.format.height;
}

/* The last chunk waits for the checksum of all. */
static bool encode_piece(void *user, pt_piece *piece, pt_bytes *scratch, pt_error **error) {
    const png_encoder *self = user;
    pt_bytes *chunk = &piece->encoded;
    return pt_chunk_begin(chunk, "IDAT", error) &&
           (piece->top || pt_bytes_append(chunk, PT_ZLIB_HEADER, 2, error)) &&
           pt_png_compress(&self->coding, piece, scratch, error) &&
           (is_last(self, piece) || pt_chunk_end(chunk, 0, error));
}

static bool emit_piece(void *user, pt_piece *piece, pt_error **error) {
    png_encoder *self = user;
    pt_bytes *chunk = &piece->encoded;
    self->adler = adler32_combine(self->adler, piece->checksum,
                                  (z_off_t)pt_png_filtered_bytes(&self->coding, piece->rows));
    uint8_t adler[4];
    pt_put(adler, 4, true, self->adler);
    if (is_last(self, piece) &&
        !(pt_bytes_append(chunk, adler, sizeof adler, error) && pt_chunk_end(chunk, 0, error) &&
          pt_chunk_append(chunk, "IEND", NULL, 0, error)))
        return false;
    return pt_file_append(self->file, chunk->data, chunk->size, error);
}

static bool append_palette(pt_bytes *to, const pt_packing *packing, pt_error **error) {
    const pt_palette *palette = &packing->palette;
    uint8_t colors[PT_PALETTE_ENTRIES][3], alphas[PT_PALETTE_ENTRIES];
    size_t alpha_count = 0;
    if (!palette->count)
        return !packing->has_clear_code ||
               pt_chunk_append(to, "tRNS", (uint8_t[]){0, packing->clear_code}, 2, error);
    for (size_t i = 0; i < palette->count; i++) {
        memcpy(colors[i], palette->colors[i], sizeof *colors);
        alphas[i] = palette->colors[i][3];
        alpha_count = alphas[i] < UINT8_MAX ? i + 1 : pt_max(alpha_count, packing->has_alpha);
    }
    return pt_chunk_append(to, "PLTE", colors, palette->count * sizeof *colors, error) &&
           (!alpha_count || pt_chunk_append(to, "tRNS", alphas, alpha_count, error));
}

static bool write_header(png_encoder *self, const pt_encoding *encoding, const pt_format *format,
                         pt_metadata *metadata, pt_error **error) {
    enum { HAS_PALETTE = 1, HAS_COLOR = 2, HAS_ALPHA = 4 };
    const pt_packing *packing = encoding->packing;
    uint8_t header[13] = {[8] = 8 * pt_type_size(format->type),
                          [9] = (format->channels >= 3 ? HAS_COLOR : 0) |
                                (format->alpha ? HAS_ALPHA : 0)};
    if (packing) {
        header[8] = packing->bits;
        header[9] = packing->palette.count ? HAS_PALETTE | HAS_COLOR : 0;
    }
    pt_put(header, 4, true, format->width);
    pt_put(header + 4, 4, true, format->height);
    pt_bytes start = {0};
    bool done = pt_bytes_append(&start, PT_PNG_SIGNATURE, PT_PNG_SIGNATURE_BYTES, error) &&
                pt_chunk_append(&start, "IHDR", header, sizeof header, error) &&
                pt_png_write_metadata(&start, metadata, error) &&
                pt_png_inherit_chunks(&start, encoding, false, error) &&
                (!packing || append_palette(&start, packing, error)) &&
                pt_png_inherit_chunks(&start, encoding, true, error) &&
                pt_file_append(self->file, start.data, start.size, error);
    pt_bytes_clear(&start);
    return done;
}

static bool begin(pt_encoder *base, const pt_encoding *encoding, const pt_frame *frame,
                  pt_metadata *metadata, pt_error **error) {
    png_encoder *self = (png_encoder *)base;
    self->file = encoding->file;
    pt_png_coding *coding = &self->coding;
    *coding = (pt_png_coding){pt_packed_format(&frame->format, encoding->packing),
                              encoding->packing != NULL,
                              strcmp(encoding->compression, "none") == 0    ? PT_PNG_STORED
                              : strcmp(encoding->compression, "small") == 0 ? PT_PNG_SMALLEST
                                                                            : encoding->level};
    self->adler = 1;
    self->pieces = pt_pieces_new(encoding->context, &coding->format, pt_png_piece_rows(coding),
                                 (pt_piece_coder){self, encode_piece, emit_piece}, error);
    return self->pieces && write_header(self, encoding, &frame->format, metadata, error);
}

static bool write_rows(pt_encoder *base, const uint8_t *pixels, size_t pitch, uint64_t rows,
                       pt_error **error) {
    return pt_pieces_write(((png_encoder *)base)->pieces, pixels, pitch, rows, error);
}

static void close_encoder(pt_encoder *base) {
    pt_pieces_free(&((png_encoder *)base)->pieces);
    pt_free(base);
}

static unsigned allow_packing(const pt_encoding *encoding, const pt_frame *frame,
                              const pt_metadata *metadata) {
    (void)encoding, (void)frame;
    /* A grey file takes only a grey profile, and one with a palette only one of colours. */
    return PT_PACK_BILEVEL | PT_PACK_GRAYS | PT_PACK_PALETTE | PT_PACK_TRANSPARENCY |
           PT_PACK_FEWER_BYTES | (metadata->profile.size ? 0 : PT_PACK_OTHER_COLOR);
}

pt_encoder *pt_png_create(pt_error **error) {
    pt_encoder calls = {begin, write_rows, .close = close_encoder};
    pt_encoder *self = pt_encoder_new(sizeof(png_encoder), calls, error);
    return self ? pt_packer_new(self, allow_packing, error) : NULL;
}
