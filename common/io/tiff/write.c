/* The encoder: what each page says of itself, and where its rows go. */
#include "io/tiff/write.h"

#include <inttypes.h>
#include <string.h>

#include "base/meaning.h"
#include "io/file.h"
#include "io/metadata/drop.h"
#include "io/packer/packer.h"
#include "io/tiff/library.h"
#include "io/tiff/tiles.h"

typedef struct tiff_encoder {
    pt_encoder base;
    pt_tiff_container container;
    pt_stack_result stack;
    pt_bytes stack_pages;
    pt_fields stack_fields; /* for the first page, once the last has begun */
    /* Of the current page: */
    pt_tiff_origin origin;
    pt_tiff_plan plan;
    pt_tiff_images images;
    /* Its rows go to one of these, or straight to the file, or nowhere if all is copied. */
    pt_pieces *strips;
    pt_tiff_tiles *tiles;
} tiff_encoder;

static const pt_stack plain;

static pt_fields *page_fields(tiff_encoder *self) {
    return &self->images.at[0][PT_TIFF_PICTURE].fields;
}

static void start_stack(pt_stack_result *stack, const pt_encoding *encoding, const pt_frame *frame,
                        const pt_metadata *metadata) {
    const pt_stack *source =
        encoding->source && !encoding->joins ? &encoding->source->stack : &plain;
    /* Without the name of the program, a palette's codes would read back as colours. */
    bool needs_dialect = frame->meaning->axis_count || metadata->palette.size ||
                         metadata->min_is_white || frame->meaning->white > 0;
    bool bare = encoding->bare || pt_drops_cover_stack(encoding->drops, source);
    *stack = (pt_stack_result){.source = bare && !needs_dialect ? &plain : source,
                               .source_pages = encoding->source ? encoding->source->pages : 0,
                               .bare = bare,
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
        encoding->source_codec != &pt_tiff_codec)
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
        pt_fields_get(page_fields(self), TIFFTAG_IMAGEDESCRIPTION, PT_FIELD_ASCII, NULL);
    if (!self->stack_pages.size) {
        stack->remark = remark ? pt_print(error, "%s", remark) : NULL;
        if (remark && !stack->remark)
            return false;
    }
    pt_transform size = meaning->flags & PT_MEANING_PLACED ? (pt_transform){0} : meaning->to_world;
    const pt_tiff_coding *coding = &self->plan.parts[PT_TIFF_PICTURE];
    pt_format format = coding->format;
    format.width = frame->format.width;
    format.height = frame->format.height;
    pt_stack_page page = {encoding->source_page ? encoding->source_page->index : 0, format,
                          pt_transform_x_scale(size), pt_transform_y_scale(size), coding->bits};
    if (!pt_bytes_append(&self->stack_pages, &page, sizeof page, error))
        return false;
    stack->pages = (pt_stack_page *)self->stack_pages.data;
    return self->stack_pages.size < stack->count * sizeof page ||
           pt_stack_write(stack, &self->stack_fields, error);
}

/* tifffile gives up a file's shapes if one directory of its chain has none. */
static bool describe_shape(pt_fields *fields, const pt_tiff_coding *coding, uint64_t width,
                           uint64_t height, pt_error **error) {
    uint32_t channels = coding->format.channels;
    char *text = channels == 1
                     ? pt_print(error, "{\"shape\": [%" PRIu64 ", %" PRIu64 "]}", height, width)
                     : pt_print(error, "{\"shape\": [%" PRIu64 ", %" PRIu64 ", %u]}", height, width,
                                channels);
    bool done = text && pt_fields_set_text(fields, TIFFTAG_IMAGEDESCRIPTION, text, error);
    pt_free(text);
    return done;
}

/* What a reader needs in order to show a level by itself. */
static bool describe_level(tiff_encoder *self, pt_fields *fields, pt_error **error) {
    static const unsigned tags[] = {TIFFTAG_ORIENTATION, PT_TAG_GDAL_NODATA};
    for (size_t i = 0; i < PT_COUNT(tags); i++) {
        const pt_field *field = pt_fields_find(page_fields(self), tags[i]);
        if (field && !pt_fields_set(fields, field->key, field->type, field->count,
                                    pt_fields_values(page_fields(self), field), error))
            return false;
    }
    if (self->plan.pyramid == PT_PYRAMID_MEAN)
        return true;
    char *name = pt_tiff_level_name(self->plan.pyramid, error);
    bool done = name && pt_fields_set_text(fields, TIFFTAG_PAGENAME, name, error);
    pt_free(name);
    return done;
}

static bool describe_image(tiff_encoder *self, const pt_tiff_request *request, uint32_t level,
                           int part, pt_error **error) {
    const pt_tiff_plan *plan = &self->plan;
    const pt_tiff_coding *coding = &plan->parts[part];
    pt_fields *fields = &self->images.at[level][part].fields;
    bool is_copied = level < plan->copied, is_mask = part == PT_TIFF_MASK;
    uint64_t width = pt_divide_up(plan->format.width, (uint64_t)1 << level);
    uint64_t height = pt_divide_up(plan->format.height, (uint64_t)1 << level);
    if (level && is_copied) {
        width = self->origin.levels.list[level - 1].width;
        height = self->origin.levels.list[level - 1].height;
    }
    unsigned kind = (level ? FILETYPE_REDUCEDIMAGE : 0) | (is_mask ? FILETYPE_MASK : 0);
    bool needs_shape = kind && request->dialect == PT_SHAPED && request->frame->count == 1 &&
                       plan->levels && !(level && plan->levels_in_subdirectories);
    self->images.at[level][part].level = level;
    return (!kind ||
            pt_fields_set_number(fields, TIFFTAG_SUBFILETYPE, PT_FIELD_LONG, kind, error)) &&
           (!needs_shape || describe_shape(fields, coding, width, height, error)) &&
           (!level || is_mask || describe_level(self, fields, error)) &&
           (is_mask ? pt_fields_set_number(fields, TIFFTAG_PHOTOMETRIC, PT_FIELD_SHORT,
                                           PHOTOMETRIC_MASK, error)
                    : pt_tiff_describe_channels(
                          fields, coding, is_copied ? NULL : request->encoding->packing,
                          request->frame->meaning, request->metadata, error)) &&
           (is_copied || pt_tiff_describe_storage(fields, coding, width, height, error));
}

static bool encode_strip(void *user, pt_piece *piece, pt_bytes *scratch, pt_error **error) {
    return pt_tiff_encode_piece(&((tiff_encoder *)user)->plan, piece, scratch, error);
}

static bool emit_strip(void *user, pt_piece *piece, pt_error **error) {
    tiff_encoder *self = user;
    return pt_tiff_emit_piece(&self->plan, piece, &self->container, self->images.at[0], error);
}

static bool is_written_as_it_comes(const pt_tiff_plan *plan) {
    return plan->parts->compression == COMPRESSION_NONE && !plan->parts->tiled && !plan->has_mask &&
           !plan->copied;
}

static bool start_file(tiff_encoder *self, const pt_encoding *encoding, const pt_frame *frame,
                       pt_error **error) {
    const pt_tiff_plan *plan = &self->plan;
    bool streams = frame->count == 1 && is_written_as_it_comes(plan);
    uint64_t strips = pt_divide_up(frame->format.height, plan->parts->format.height);
    return pt_tiff_container_start(
        &self->container, encoding, plan->is_cloud_optimized,
        streams ? pt_tiff_row_bytes(plan->parts) * frame->format.height : 0,
        pt_tiff_fields_bytes(page_fields(self)) + pt_tiff_fields_bytes(&self->stack_fields) +
            2 * sizeof(uint64_t) * strips,
        error);
}

static bool start_blocks(tiff_encoder *self, const pt_encoding *encoding, const pt_frame *frame,
                         pt_error **error) {
    const pt_tiff_plan *plan = &self->plan;
    uint64_t rows = plan->parts->format.height, row_bytes = pt_tiff_row_bytes(plan->parts);
    if (plan->copied > plan->levels)
        return true;
    if (plan->parts->tiled) {
        self->tiles =
            pt_tiff_tiles_new(plan, frame->meaning, &self->container, &self->images, error);
        return self->tiles != NULL;
    }
    if (!is_written_as_it_comes(plan)) {
        pt_format format = pt_packed_format(&frame->format, encoding->packing);
        self->strips = pt_pieces_new(encoding->context, &format, rows,
                                     (pt_piece_coder){self, encode_strip, emit_strip}, error);
        return self->strips != NULL;
    }
    for (uint64_t top = 0; top < frame->format.height; top += rows)
        if (!pt_tiff_note_block(self->images.at[0], pt_file_size(encoding->file) + top * row_bytes,
                                pt_min(rows, frame->format.height - top) * row_bytes, error))
            return false;
    return true;
}

static unsigned allow_packing(const pt_encoding *encoding, const pt_frame *frame,
                              const pt_metadata *metadata) {
    pt_stack_result stack;
    start_stack(&stack, encoding, frame, metadata);
    return pt_tiff_allow_packing(
        &(pt_tiff_request){encoding, frame, metadata, pt_stack_dialect(&stack)});
}

static bool begin(pt_encoder *base, const pt_encoding *encoding, const pt_frame *frame,
                  pt_metadata *metadata, pt_error **error) {
    tiff_encoder *self = (tiff_encoder *)base;
    const pt_tiff_plan *plan = &self->plan;
    if (!self->container.file)
        start_stack(&self->stack, encoding, frame, metadata);
    /* The first file's description is not about a book of several, and that file is closed. */
    if (encoding->joins)
        self->stack.source = &plain;
    pt_tiff_request request = {encoding, frame, metadata, pt_stack_dialect(&self->stack)};
    pt_stack_set_resolution(&self->stack, metadata);
    if (!pt_tiff_origin_read(&self->origin, encoding, error) ||
        !pt_tiff_plan_page(&self->plan, &request, &self->origin, error) ||
        !pt_metadata_to_fields(metadata, error))
        return false;
    self->images.levels = plan->levels;
    self->images.has_mask = plan->has_mask;
    *page_fields(self) = metadata->fields;
    metadata->fields = (pt_fields){0};
    remove_stale_description(self, encoding, page_fields(self));
    bool done = add_to_stack(self, encoding, frame, error);
    for (uint32_t level = 0; level <= plan->levels; level++)
        for (int part = 0; done && part <= plan->has_mask; part++)
            done = describe_image(self, &request, level, part, error);
    return done && (self->container.file || start_file(self, encoding, frame, error)) &&
           start_blocks(self, encoding, frame, error);
}

static bool write_rows(pt_encoder *base, const uint8_t *pixels, size_t pitch, uint64_t rows,
                       pt_error **error) {
    tiff_encoder *self = (tiff_encoder *)base;
    if (self->tiles)
        return pt_tiff_tiles_write(self->tiles, pixels, pitch, rows, error);
    if (self->strips)
        return pt_pieces_write(self->strips, pixels, pitch, rows, error);
    return self->plan.copied ||
           pt_file_append_rows(self->container.file, pixels, pitch,
                               pt_tiff_row_bytes(self->plan.parts), rows, error);
}

static void clear_page(tiff_encoder *self) {
    pt_pieces_free(&self->strips);
    pt_tiff_tiles_free(&self->tiles);
    pt_tiff_images_clear(&self->images);
}

/* Blocks are copied last, when decoding the page has shown that it is sound. */
static bool end_page(pt_encoder *base, pt_error **error) {
    tiff_encoder *self = (tiff_encoder *)base;
    bool done = pt_tiff_origin_copy(&self->origin, self->plan.copied, &self->container,
                                    &self->images, error) &&
                pt_tiff_put_page(&self->container, &self->images,
                                 self->plan.levels_in_subdirectories, error);
    clear_page(self);
    return done;
}

static bool finish(pt_encoder *base, pt_error **error) {
    tiff_encoder *self = (tiff_encoder *)base;
    return pt_tiff_container_finish(&self->container, &self->stack_fields, error);
}

static void close_encoder(pt_encoder *base) {
    tiff_encoder *self = (tiff_encoder *)base;
    clear_page(self);
    pt_tiff_container_clear(&self->container);
    pt_fields_clear(&self->stack_fields);
    pt_bytes_clear(&self->stack_pages);
    pt_free(self->stack.remark);
    pt_free(self);
}

pt_encoder *pt_tiff_create(pt_error **error) {
    if (!pt_library_load(&pt_libtiff, pt_tiff_codec.title, error))
        return NULL;
    pt_encoder calls = {begin, write_rows, end_page, finish, close_encoder};
    pt_encoder *self = pt_encoder_new(sizeof(tiff_encoder), calls, error);
    return self ? pt_packer_new(self, allow_packing, error) : NULL;
}
