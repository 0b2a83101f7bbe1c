#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/sizes.h"
#include "io/file.h"
#include "io/npy/npy.h"

enum { PREFIX_BYTES = 10, ALIGNMENT = 64 };

typedef struct npy_encoder {
    pt_encoder base;
    pt_file *file;
    pt_format format;
} npy_encoder;

static bool write_header(pt_file *file, const pt_frame *frame, pt_error **error) {
    const pt_format *format = &frame->format;
    bool volume = frame->flags & PT_FRAME_VOLUME, paged = !volume && frame->count > 1;
    char pages[32] = "", channels[32] = "", header[4 * ALIGNMENT] = PT_NPY_MAGIC "\1";
    if (volume || paged)
        snprintf(pages, sizeof pages, "%" PRIu64 ", ", frame->count);
    /* Pages keep their channel axis, or they would read back as one image. */
    if (format->channels > 1 || paged)
        snprintf(channels, sizeof channels, ", %u", format->channels);
    size_t size = pt_type_size(format->type);
    size_t used =
        PREFIX_BYTES + (size_t)snprintf(header + PREFIX_BYTES, sizeof header - PREFIX_BYTES,
                                        "{'descr': '%c%c%zu', 'fortran_order': False, "
                                        "'shape': (%s%" PRIu64 ", %" PRIu64 "%s), }",
                                        size == 1 ? '|' : "<>"[PT_HOST_IS_BIG],
                                        pt_type_name(format->type)[0], size, pages,
                                        format -> height, format -> width, channels);
    size_t total = pt_round_up(used + 1, ALIGNMENT);
    memset(header + used, ' ', total - used);
    header[total - 1] = '\n';
    pt_put((uint8_t *)header + 8, 2, false, total - PREFIX_BYTES);
    return pt_file_append(file, header, total, error);
}

static bool begin(pt_encoder *base, const pt_encoding *encoding, const pt_frame *frame,
                  pt_metadata *metadata, pt_error **error) {
    (void)metadata;
    npy_encoder *self = (npy_encoder *)base;
    if (self->file)
        return pt_format_equal(&self->format, &frame->format) ||
               pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "NPY cannot hold pages that differ in size or type; write TIFF, or choose "
                       "one with {{page}}");
    self->file = encoding->file;
    self->format = frame->format;
    return write_header(self->file, frame, error);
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
    npy_encoder *self = pt_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (npy_encoder){.base = {.begin = begin, .write = write_rows, .close = close_encoder}};
    return &self->base;
}
