/* All pixels come first and all directories last. ImageJ needs a stack's pixels in one run, and
 * only at the end is it known whether the file needs BigTIFF's offsets. */
#include <pixtally/store.h>

#include "io/tiff/write.h"

#include <string.h>

#include "base/meaning.h"
#include "io/file.h"
#include "io/samples.h"

#define STRIP_BYTES (256 * PT_KIB)

enum { JPEG_ROWS = 16 };

typedef struct tiff_encoder {
    pt_encoder base;
    pt_file *file;
    pt_context *context;
    pt_tiff_coding coding;
    pt_pieces *pieces;
    pt_fields fields; /* of the current page */
    uint64_t strips_done;
    pt_store *waiting; /* each page's fields, until the end */
    uint64_t waiting_bytes, directories;
    pt_stack_result stack;
    pt_bytes stack_pages;
    pt_fields stack_fields; /* for the first page, once the last has begun */
    /* For a frame whose last channel is a mask, which follows its page as one bit a pixel: */
    pt_store *mask;
    pt_bytes parted;
    uint64_t rows_done;
    bool streamed; /* the header was right from the start */
} tiff_encoder;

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
    uint64_t end = sizeof header + pt_format_row_bytes(&self->coding.format) * frame->format.height;
    uint64_t fields = waiting_size(&self->fields) + waiting_size(&self->stack_fields);
    pt_layout_write(header, choose_layout(end, fields), pt_round_up(end, 2));
    self->file = encoding->file;
    self->context = encoding->context;
    self->streamed =
        frame->count == 1 && self->coding.compression == COMPRESSION_NONE && !self->mask;
    self->waiting = pt_store_new(encoding->context, 0, error);
    return self->waiting &&
           (self->streamed || pt_file_allow_patches(self->file, encoding->context, error)) &&
           pt_file_append(self->file, header, sizeof header, error);
}

static void start_stack(tiff_encoder *self, const pt_encoding *encoding, const pt_frame *frame,
                        const pt_metadata *metadata) {
    static const pt_stack plain;
    const pt_stack *source = encoding->source ? &encoding->source->stack : &plain;
    /* Without the name of the program, a palette's codes would read back as colours. */
    bool needs_dialect = frame->meaning->axis_count || metadata->palette.size ||
                         metadata->min_is_white || frame->meaning->white > 0;
    pt_stack_result *stack = &self->stack;
    *stack = (pt_stack_result){.source = encoding->bare && !needs_dialect ? &plain : source,
                               .source_pages = encoding->source ? encoding->source->pages : 0,
                               .bare = encoding->bare,
                               .change = *encoding->change,
                               .meaning = *frame->meaning,
                               .count = frame->count};
    stack->meaning.profile = NULL;
    /* The description is about the page as it is stored. */
    if (encoding->source_page && encoding->source_page->adapted) {
        stack->change.moved = stack->change.cropped = stack->change.pixels = true;
        stack->change.to_input = (pt_transform){0};
    }
}

/* Of several arrays that tifffile has put in one file, each keeps its shape while that is true. */
static void remove_stale_description(tiff_encoder *self, const pt_encoding *encoding,
                                     pt_fields *fields) {
    const pt_change *change = encoding->change;
    if (pt_dialect_of(fields) != PT_SHAPED || pt_stack_dialect(&self->stack) || change->moved ||
        change->channels || change->pages || !encoding->source || encoding->source_page->adapted ||
        strcmp(encoding->source_codec->name, "tiff") != 0)
        pt_stack_remove(fields);
}

/* The first page describes them all, and must wait until it is known where each comes from. */
static bool add_to_stack(tiff_encoder *self, const pt_encoding *encoding, const pt_frame *frame,
                         pt_error **error) {
    pt_stack_result *stack = &self->stack;
    const pt_meaning *meaning = frame->meaning;
    if (!pt_stack_dialect(stack))
        return true;
    const char *remark =
        pt_fields_get(&self->fields, TIFFTAG_IMAGEDESCRIPTION, PT_FIELD_ASCII, NULL);
    if (!self->stack_pages.size) {
        stack->remark = remark ? pt_print(error, "%s", remark) : NULL;
        if (remark && !stack->remark)
            return false;
    }
    pt_transform size = meaning->flags & PT_MEANING_PLACED ? (pt_transform){0} : meaning->to_world;
    pt_stack_page page = {encoding->source_page ? encoding->source_page->index : 0,
                          self->coding.format, pt_transform_x_scale(size),
                          pt_transform_y_scale(size)};
    if (!pt_bytes_append(&self->stack_pages, &page, sizeof page, error))
        return false;
    stack->pages = (pt_stack_page *)self->stack_pages.data;
    return self->stack_pages.size < stack->count * sizeof page ||
           pt_stack_write(stack, &self->stack_fields, error);
}

static uint64_t choose_strip_rows(const pt_tiff_coding *coding) {
    uint64_t rows = pt_max(STRIP_BYTES / pt_format_row_bytes(&coding->format), 1);
    if (coding->compression == COMPRESSION_JPEG)
        rows = pt_round_up(pt_min(rows, INT16_MAX), JPEG_ROWS);
    return pt_min(rows, coding->format.height);
}

static bool start_strips(tiff_encoder *self, pt_error **error) {
    const pt_format *format = &self->coding.format;
    uint64_t rows = choose_strip_rows(&self->coding), row_bytes = pt_format_row_bytes(format);
    self->strips_done = self->rows_done = 0;
    if (self->coding.compression != COMPRESSION_NONE) {
        self->pieces = pt_pieces_new(self->context, format, rows,
                                     (pt_piece_coder){self, encode_strip, emit_strip}, error);
        return self->pieces != NULL;
    }
    for (uint64_t top = 0; top < format->height; top += rows)
        note_strip(self, pt_file_size(self->file) + top * row_bytes,
                   pt_min(rows, format->height - top) * row_bytes);
    return true;
}

static bool begin(pt_encoder *base, const pt_encoding *encoding, const pt_frame *frame,
                  pt_metadata *metadata, pt_error **error) {
    tiff_encoder *self = (tiff_encoder *)base;
    const pt_meaning *meaning = frame->meaning;
    pt_format format = frame->format;
    if (!self->file)
        start_stack(self, encoding, frame, metadata);
    /* Programs that read stacks would take a mask's directory for a page. */
    if (format.alpha && meaning->flags & PT_MEANING_MASK && !meaning->channels_after_alpha &&
        (frame->count == 1 || !pt_stack_dialect(&self->stack))) {
        format.channels--;
        format.alpha = false;
        self->mask =
            pt_store_new(encoding->context, pt_divide_up(format.width, 8) * format.height, error);
        if (!self->mask)
            return false;
    }
    pt_stack_set_resolution(&self->stack, metadata);
    if (!pt_tiff_choose_coding(&self->coding, encoding, &format, error) ||
        !pt_metadata_to_fields(metadata, error))
        return false;
    self->fields = metadata->fields;
    metadata->fields = (pt_fields){0};
    remove_stale_description(self, encoding, &self->fields);
    return add_to_stack(self, encoding, frame, error) &&
           pt_tiff_describe_channels(&self->fields, &self->coding, meaning, metadata, error) &&
           pt_tiff_describe_storage(&self->fields, &self->coding, format.width,
                                    8 * pt_type_size(format.type), choose_strip_rows(&self->coding),
                                    error) &&
           (self->file || start_file(self, encoding, frame, error)) && start_strips(self, error);
}

static bool write_stored(tiff_encoder *self, const uint8_t *pixels, size_t pitch, uint64_t rows,
                         pt_error **error) {
    return self->pieces
               ? pt_pieces_write(self->pieces, pixels, pitch, rows, error)
               : pt_file_append_rows(self->file, pixels, pitch,
                                     pt_format_row_bytes(&self->coding.format), rows, error);
}

static bool write_rows(pt_encoder *base, const uint8_t *pixels, size_t pitch, uint64_t rows,
                       pt_error **error) {
    tiff_encoder *self = (tiff_encoder *)base;
    if (!self->mask)
        return write_stored(self, pixels, pitch, rows, error);
    pt_format whole = self->coding.format;
    size_t size = pt_format_pixel_bytes(&whole), row_bytes = pt_format_row_bytes(&whole);
    size_t mask_bytes = pt_divide_up(whole.width, 8), mask_at = self->rows_done * mask_bytes;
    whole.channels++;
    self->parted.size = 0;
    uint8_t *colors = pt_bytes_extend(&self->parted, rows * (row_bytes + mask_bytes), error);
    if (!colors)
        return false;
    uint8_t *mask = colors + rows * row_bytes;
    for (uint64_t y = 0; y < rows; y++, pixels += pitch) {
        pt_copy_strided(colors + y * row_bytes, (ptrdiff_t)size, pixels,
                        (ptrdiff_t)pt_format_pixel_bytes(&whole), whole.width, size);
        pt_alpha_to_bits(mask + y * mask_bytes, pixels, &whole, whole.width);
    }
    self->rows_done += rows;
    return pt_store_write(self->mask, mask_at, mask, rows * mask_bytes, error) &&
           write_stored(self, colors, row_bytes, rows, error);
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

static bool end_directory(tiff_encoder *self, pt_error **error) {
    bool done =
        put_aside(self, &self->fields.list, error) && put_aside(self, &self->fields.values, error);
    self->directories++;
    pt_pieces_free(&self->pieces);
    pt_fields_clear(&self->fields);
    return done;
}

/* As a page of single bits, which is the only mask that GDAL knows for every sample type. */
static bool write_mask(tiff_encoder *self, pt_error **error) {
    uint64_t width = self->coding.format.width, height = self->coding.format.height;
    pt_encoding encoding = {.compression =
                                self->coding.compression == COMPRESSION_NONE ? "none" : "deflate"};
    /* To the compressor its rows are grey bytes. */
    pt_format bytes = pt_format_make(pt_divide_up(width, 8), height, 1, PT_U8);
    if (!pt_tiff_choose_coding(&self->coding, &encoding, &bytes, error))
        return false;
    uint64_t step = choose_strip_rows(&self->coding);
    self->parted.size = 0;
    uint8_t *strip = pt_bytes_extend(&self->parted, step * bytes.width, error);
    bool done = strip &&
                pt_fields_set_number(&self->fields, TIFFTAG_SUBFILETYPE, PT_FIELD_LONG,
                                     FILETYPE_MASK, error) &&
                pt_fields_set_number(&self->fields, TIFFTAG_PHOTOMETRIC, PT_FIELD_SHORT,
                                     PHOTOMETRIC_MASK, error) &&
                pt_tiff_describe_storage(&self->fields, &self->coding, width, 1, step, error) &&
                start_strips(self, error);
    for (uint64_t top = 0; done && top < height; top += step) {
        uint64_t rows = pt_min(step, height - top);
        done = pt_store_read(self->mask, top * bytes.width, strip, rows * bytes.width, error) &&
               write_stored(self, strip, bytes.width, rows, error);
    }
    pt_store_free(&self->mask);
    return done && end_directory(self, error);
}

static bool end_page(pt_encoder *base, pt_error **error) {
    tiff_encoder *self = (tiff_encoder *)base;
    return end_directory(self, error) && (!self->mask || write_mask(self, error));
}

static bool add_fields(pt_fields *to, const pt_fields *from, pt_error **error) {
    for (size_t i = 0; i < pt_fields_count(from); i++) {
        const pt_field *field = pt_fields_at(from, i);
        if (!pt_fields_set(to, field->key, field->type, field->count, pt_fields_values(from, field),
                           error))
            return false;
    }
    return true;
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
    pt_layout layout = choose_layout(end, self->waiting_bytes + waiting_size(&self->stack_fields));
    pt_bytes directory = {0};
    bool done = pt_file_append(self->file, "", end % 2, error);
    for (uint64_t page = 0; done && page < self->directories; page++) {
        done = take_back(self, &at, &fields->list, error) &&
               take_back(self, &at, &fields->values, error) &&
               (page || add_fields(fields, &self->stack_fields, error));
        if (done && !layout.wide) {
            narrow_field(fields, TIFFTAG_STRIPOFFSETS);
            narrow_field(fields, TIFFTAG_STRIPBYTECOUNTS);
        }
        directory.size = 0;
        done = done &&
               pt_directory_write(fields, layout, pt_file_size(self->file),
                                  page + 1 < self->directories, &directory, error) &&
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
    pt_fields_clear(&self->stack_fields);
    pt_bytes_clear(&self->stack_pages);
    pt_bytes_clear(&self->parted);
    pt_free(self->stack.remark);
    pt_store_free(&self->mask);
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
