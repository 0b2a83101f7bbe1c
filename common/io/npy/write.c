#include <inttypes.h>

#include "base/meaning.h"
#include "base/sizes.h"
#include "io/file.h"
#include "io/metadata/draft.h"
#include "io/npy/npy.h"

enum { PREFIX_BYTES = 10, ALIGNMENT = 64 };

typedef struct npy_encoder {
    pt_encoder base;
    pt_file *file;
    pt_format format;
} npy_encoder;

/* Writes the dimensions before the height, and returns whether each axis has its own. */
static bool write_pages(pt_draft *to, const pt_frame *frame, const pt_metadata *metadata) {
    const pt_meaning *meaning = frame->meaning;
    bool has_each = metadata->axes_are_dimensions && meaning->axis_count;
    for (uint32_t i = 0; has_each && i < meaning->axis_count; i++)
        pt_draft_print(to, "%" PRIu64 ", ", meaning->axes[i].length);
    if (!has_each && (frame->count > 1 || frame->flags & PT_FRAME_VOLUME))
        pt_draft_print(to, "%" PRIu64 ", ", frame->count);
    return has_each;
}

static void write_comment(pt_draft *to, const pt_frame *frame, bool has_pages, bool has_lengths,
                          bool has_channels) {
    const pt_format *format = &frame->format;
    const pt_meaning *meaning = frame->meaning;
    pt_draft_print(to, " " PT_NPY_AXES_NOTE);
    for (uint32_t i = 0; has_pages && i < meaning->axis_count; i++) {
        pt_draft_print(to, "%c", meaning->axes[i].letter);
        if (has_lengths)
            pt_draft_print(to, "%" PRIu64, meaning->axes[i].length);
    }
    if (has_pages && !meaning->axis_count)
        pt_draft_print(to, "%c", frame->flags & PT_FRAME_VOLUME ? 'Z' : 'Q');
    pt_draft_print(to, "YX%s", !has_channels ? "" : format->color == PT_BANDS ? "C" : "S");
    if (format->color == PT_BANDS && format->alpha)
        pt_draft_print(to, PT_NPY_ALPHA_NOTE "%u",
                       format->channels - 1 - meaning->channels_after_alpha);
}

static void write_dictionary(pt_draft *to, const pt_frame *frame, const pt_metadata *metadata) {
    const pt_format *format = &frame->format;
    size_t size = pt_type_size(format->type);
    pt_draft_print(to, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                   size == 1 ? '|' : "<>"[PT_HOST_IS_BIG], pt_type_name(format->type)[0], size);
    size_t start = to->bytes.size;
    bool has_each = write_pages(to, frame, metadata), has_pages = to->bytes.size > start;
    bool is_stack = has_pages && (metadata->axes_are_dimensions || frame->flags & PT_FRAME_VOLUME);
    /* Plain pages keep their channel axis, or they would read back as one image. */
    bool has_channels = format->channels > 1 || (has_pages && !is_stack);
    pt_draft_print(to, "%" PRIu64 ", %" PRIu64, format->height, format->width);
    if (has_channels)
        pt_draft_print(to, ", %u", format->channels);
    pt_draft_print(to, "), }");
    bool hides_channels = has_pages && (frame->meaning->axis_count > 1 ||
                                        pt_meaning_find_axis(frame->meaning, 'C') >= 0);
    if (is_stack || hides_channels || pt_npy_is_ambiguous(format->height, format->channels) ||
        (format->color == PT_BANDS && (format->channels <= 4 || format->alpha)))
        write_comment(to, frame, has_pages, !has_each && frame->meaning->axis_count > 1,
                      has_channels);
}

static bool write_header(pt_file *file, const pt_frame *frame, const pt_metadata *metadata,
                         pt_error **error) {
    pt_draft header = {0};
    pt_draft_add(&header, PT_NPY_MAGIC "\1\0\0", PREFIX_BYTES);
    write_dictionary(&header, frame, metadata);
    size_t total = pt_round_up(header.bytes.size + 1, ALIGNMENT);
    pt_draft_print(&header, "%*s\n", (int)(total - header.bytes.size - 1), "");
    if (!header.error) {
        pt_put(header.bytes.data + 8, 2, false, total - PREFIX_BYTES);
        pt_file_append(file, header.bytes.data, total, &header.error);
    }
    return pt_draft_end(&header, error);
}

static bool begin(pt_encoder *base, const pt_encoding *encoding, const pt_frame *frame,
                  pt_metadata *metadata, pt_error **error) {
    npy_encoder *self = (npy_encoder *)base;
    if (self->file)
        return pt_format_equal(&self->format, &frame->format) ||
               pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "NPY cannot hold pages that differ in size or type; write TIFF, or choose "
                       "one with {{page}}");
    self->file = encoding->file;
    self->format = frame->format;
    /* With no file to take after, each axis of a stack becomes a dimension. */
    metadata->axes_are_dimensions |= !encoding->source && frame->meaning->axis_count;
    return write_header(self->file, frame, metadata, error);
}

static bool write_rows(pt_encoder *base, const uint8_t *pixels, size_t pitch, uint64_t rows,
                       pt_error **error) {
    npy_encoder *self = (npy_encoder *)base;
    return pt_file_append_rows(self->file, pixels, pitch, pt_format_row_bytes(&self->format), rows,
                               error);
}

static void close_encoder(pt_encoder *base) {
    pt_free(base);
}

pt_encoder *pt_npy_create(pt_error **error) {
    pt_encoder calls = {begin, write_rows, .close = close_encoder};
    return pt_encoder_new(sizeof(npy_encoder), calls, error);
}
