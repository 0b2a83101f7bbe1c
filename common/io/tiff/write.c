/* All pixels come first and all directories last. ImageJ needs a stack's pixels in one run, and
 * only at the end is it known whether the file needs BigTIFF's offsets. */
#include <pixtally/store.h>

#include "io/tiff/write.h"

#include <string.h>

#include "io/file.h"

#define STRIP_BYTES (256 * PT_KIB)

enum { JPEG_ROWS = 16 };

typedef struct tiff_encoder {
    pt_encoder base;
    pt_file *file;
    pt_tiff_coding coding;
    pt_pieces *pieces;
    pt_fields fields; /* of the current page */
    uint64_t strips_done;
    pt_store *waiting; /* each page's fields, until the end */
    uint64_t waiting_bytes, pages;
    bool streamed; /* the header was right from the start */
} tiff_encoder;

static bool set_shorts(pt_fields *fields, unsigned tag, size_t count, uint16_t value,
                       pt_error **error) {
    uint16_t *values = pt_fields_set(fields, tag, PT_FIELD_SHORT, count, NULL, error);
    for (size_t i = 0; values && i < count; i++)
        values[i] = value;
    return values != NULL;
}

static bool describe_channels(tiff_encoder *self, const pt_metadata *metadata, pt_error **error) {
    const pt_format *format = &self->coding.format;
    const pt_bytes *known = &metadata->band_extras;
    size_t count = known->size                 ? known->size / sizeof(uint16_t)
                   : format->color == PT_BANDS ? format->channels - 1
                                               : format->alpha;
    if (!set_shorts(&self->fields, TIFFTAG_PHOTOMETRIC, 1,
                    known->size ? metadata->band_photometric : self->coding.photometric, error))
        return false;
    if (!count)
        return true;
    uint16_t *extras = pt_fields_set(&self->fields, TIFFTAG_EXTRASAMPLES, PT_FIELD_SHORT, count,
                                     known->data, error);
    if (extras)
        extras[count - 1] = format->alpha ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED;
    return extras != NULL;
}

static bool describe_page(tiff_encoder *self, uint64_t strip_rows, pt_error **error) {
    static const uint32_t full_range[] = {0, 1, 255, 1, 128, 1, 255, 1, 128, 1, 255, 1};
    const pt_tiff_coding *coding = &self->coding;
    const pt_format *format = &coding->format;
    pt_fields *fields = &self->fields;
    const uint32_t longs[][2] = {{TIFFTAG_IMAGEWIDTH, format->width},
                                 {TIFFTAG_IMAGELENGTH, format->height},
                                 {TIFFTAG_ROWSPERSTRIP, strip_rows}};
    /* A tag, its count and its value. */
    const uint16_t shorts[][3] = {
        {TIFFTAG_BITSPERSAMPLE, format->channels, 8 * pt_type_size(format->type)},
        {TIFFTAG_SAMPLEFORMAT, format->channels, coding->sample_format},
        {TIFFTAG_SAMPLESPERPIXEL, 1, format->channels},
        {TIFFTAG_COMPRESSION, 1, coding->compression},
        {TIFFTAG_PLANARCONFIG, 1, PLANARCONFIG_CONTIG},
        {TIFFTAG_PREDICTOR, coding->predictor != PREDICTOR_NONE, coding->predictor},
        {TIFFTAG_YCBCRSUBSAMPLING, coding->subsampling ? 2 : 0, coding->subsampling},
    };
    for (size_t i = 0; i < PT_COUNT(longs); i++)
        if (!pt_fields_set(fields, longs[i][0], PT_FIELD_LONG, 1, &longs[i][1], error))
            return false;
    for (size_t i = 0; i < PT_COUNT(shorts); i++)
        if (shorts[i][1] && !set_shorts(fields, shorts[i][0], shorts[i][1], shorts[i][2], error))
            return false;
    size_t strips = pt_divide_up(format->height, strip_rows);
    return (!coding->subsampling || pt_fields_set(fields, TIFFTAG_REFERENCEBLACKWHITE,
                                                  PT_FIELD_RATIONAL, 6, full_range, error)) &&
           pt_fields_set(fields, TIFFTAG_STRIPOFFSETS, PT_FIELD_LONG8, strips, NULL, error) &&
           pt_fields_set(fields, TIFFTAG_STRIPBYTECOUNTS, PT_FIELD_LONG8, strips, NULL, error);
}

static void note_strip(tiff_encoder *self, uint64_t offset, uint64_t bytes) {
    uint64_t *offsets = pt_fields_get(&self->fields, TIFFTAG_STRIPOFFSETS, PT_FIELD_LONG8, NULL);
    uint64_t *sizes = pt_fields_get(&self->fields, TIFFTAG_STRIPBYTECOUNTS, PT_FIELD_LONG8, NULL);
    offsets[self->strips_done] = offset;
    sizes[self->strips_done++] = bytes;
}

static bool encode_strip(void *user, pt_piece *piece, pt_bytes *scratch, pt_error **error) {
    return pt_tiff_compress(&((tiff_encoder *)user)->coding, piece, scratch, error);
}

static bool emit_strip(void *user, pt_piece *piece, pt_error **error) {
    tiff_encoder *self = user;
    note_strip(self, pt_file_size(self->file), piece->encoded.size);
    return pt_file_append(self->file, piece->encoded.data, piece->encoded.size, error);
}

static size_t waiting_size(const pt_fields *fields) {
    return 2 * sizeof(size_t) + fields->list.size + fields->values.size;
}

/* A directory takes less room in the file than its fields do while they wait. */
static pt_layout choose_layout(uint64_t pixels_end, uint64_t waiting_bytes) {
    return (pt_layout){PT_HOST_IS_BIG, pixels_end + waiting_bytes + PT_KIB > UINT32_MAX};
}

static bool start_file(tiff_encoder *self, const pt_encoding *encoding, const pt_frame *frame,
                       pt_error **error) {
    uint8_t header[PT_TIFF_HEADER_BYTES];
    uint64_t end = sizeof header + pt_format_row_bytes(&frame->format) * frame->format.height;
    pt_layout_write(header, choose_layout(end, waiting_size(&self->fields)), pt_round_up(end, 2));
    self->file = encoding->file;
    self->streamed = frame->count == 1 && self->coding.compression == COMPRESSION_NONE;
    self->waiting = pt_store_new(encoding->context, 0, error);
    return self->waiting &&
           (self->streamed || pt_file_allow_patches(self->file, encoding->context, error)) &&
           pt_file_append(self->file, header, sizeof header, error);
}

static bool begin(pt_encoder *base, const pt_encoding *encoding, const pt_frame *frame,
                  pt_metadata *metadata, pt_error **error) {
    tiff_encoder *self = (tiff_encoder *)base;
    const pt_format *format = &frame->format;
    if (!pt_tiff_choose_coding(&self->coding, encoding, format, error) ||
        !pt_metadata_to_fields(metadata, error))
        return false;
    self->fields = metadata->fields;
    metadata->fields = (pt_fields){0};
    self->strips_done = 0;
    size_t row_bytes = pt_format_row_bytes(format);
    uint64_t rows = pt_max(STRIP_BYTES / row_bytes, 1);
    if (self->coding.compression == COMPRESSION_JPEG)
        rows = pt_round_up(pt_min(rows, INT16_MAX), JPEG_ROWS);
    rows = pt_min(rows, format->height);
    if (!describe_channels(self, metadata, error) || !describe_page(self, rows, error) ||
        (!self->file && !start_file(self, encoding, frame, error)))
        return false;
    if (self->coding.compression != COMPRESSION_NONE) {
        self->pieces = pt_pieces_new(encoding->context, format, rows,
                                     (pt_piece_coder){self, encode_strip, emit_strip}, error);
        return self->pieces != NULL;
    }
    for (uint64_t top = 0; top < format->height; top += rows)
        note_strip(self, pt_file_size(self->file) + top * row_bytes,
                   pt_min(rows, format->height - top) * row_bytes);
    return true;
}

static bool write_rows(pt_encoder *base, const uint8_t *pixels, size_t pitch, uint64_t rows,
                       pt_error **error) {
    tiff_encoder *self = (tiff_encoder *)base;
    return self->pieces
               ? pt_pieces_write(self->pieces, pixels, pitch, rows, error)
               : pt_file_append_rows(self->file, pixels, pitch,
                                     pt_format_row_bytes(&self->coding.format), rows, error);
}

static bool put_aside(tiff_encoder *self, const pt_bytes *part, pt_error **error) {
    uint64_t at = self->waiting_bytes;
    self->waiting_bytes += sizeof part->size + part->size;
    return pt_store_write(self->waiting, at, &part->size, sizeof part->size, error) &&
           pt_store_write(self->waiting, at + sizeof part->size, part->data, part->size, error);
}

static bool take_back(tiff_encoder *self, uint64_t *at, pt_bytes *part, pt_error **error) {
    size_t size = part->size = 0;
    bool done = pt_store_read(self->waiting, *at, &size, sizeof size, error) &&
                pt_bytes_extend(part, size, error) &&
                pt_store_read(self->waiting, *at + sizeof size, part->data, size, error);
    *at += sizeof size + size;
    return done;
}

static bool end_page(pt_encoder *base, pt_error **error) {
    tiff_encoder *self = (tiff_encoder *)base;
    bool done =
        put_aside(self, &self->fields.list, error) && put_aside(self, &self->fields.values, error);
    self->pages++;
    pt_pieces_free(&self->pieces);
    pt_fields_clear(&self->fields);
    return done;
}

static void narrow_field(pt_fields *fields, unsigned tag) {
    pt_field *field = pt_fields_find(fields, tag);
    uint8_t *values = pt_fields_values(fields, field);
    for (size_t i = 0; i < field->count; i++)
        pt_put(values + 4 * i, 4, PT_HOST_IS_BIG, pt_load(values + 8 * i, 8, PT_HOST_IS_BIG));
    field->type = PT_FIELD_LONG;
}

static bool finish(pt_encoder *base, pt_error **error) {
    tiff_encoder *self = (tiff_encoder *)base;
    pt_fields *fields = &self->fields;
    uint64_t end = pt_file_size(self->file), at = 0;
    pt_layout layout = choose_layout(end, self->waiting_bytes);
    pt_bytes directory = {0};
    bool done = pt_file_append(self->file, "", end % 2, error);
    for (uint64_t page = 0; done && page < self->pages; page++) {
        done = take_back(self, &at, &fields->list, error) &&
               take_back(self, &at, &fields->values, error);
        if (done && !layout.wide) {
            narrow_field(fields, TIFFTAG_STRIPOFFSETS);
            narrow_field(fields, TIFFTAG_STRIPBYTECOUNTS);
        }
        directory.size = 0;
        done = done &&
               pt_directory_write(fields, layout, pt_file_size(self->file), page + 1 < self->pages,
                                  &directory, error) &&
               pt_file_append(self->file, directory.data, directory.size, error);
    }
    pt_bytes_clear(&directory);
    uint8_t header[PT_TIFF_HEADER_BYTES];
    pt_layout_write(header, layout, pt_round_up(end, 2));
    return done && (self->streamed || pt_file_patch(self->file, 0, header, sizeof header, error));
}

static void close_encoder(pt_encoder *base) {
    tiff_encoder *self = (tiff_encoder *)base;
    pt_pieces_free(&self->pieces);
    pt_fields_clear(&self->fields);
    pt_store_free(&self->waiting);
    pt_free(self);
}

pt_encoder *pt_tiff_create(pt_error **error) {
    tiff_encoder *self = pt_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (tiff_encoder){.base = {begin, write_rows, end_page, finish, close_encoder}};
    return &self->base;
}
