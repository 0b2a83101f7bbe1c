/* Takes the bytes of an image file through a reader, and its metadata into every format. */
#ifndef PT_FUZZ_IMAGE_FILE_H
#define PT_FUZZ_IMAGE_FILE_H

#include <stdlib.h>

#include "io/derive.h"
#include "io/jpeg/jpeg.h"
#include "io/png/chunks.h"
#include "io/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* `variant` chooses the change that the picture underwent, and the format. Clears its metadata. */
static inline void rewrite_metadata(pt_page *page, size_t variant) {
    pt_metadata *metadata = &page->metadata;
    pt_frame frame = {.format = page->format, .count = 1, .shrink = 1 + variant % 2};
    frame.flags = variant / 2 % 8 * PT_FRAME_NEW_VALUES;
    frame.format.width = pt_divide_up(page->format.width, frame.shrink);
    frame.format.height = pt_divide_up(page->format.height, frame.shrink);
    pt_change change = pt_change_of(&frame, page, 1);
    pt_meaning meaning = pt_meaning_of(&frame, page, &change);
    unsigned drops = variant % 11 < 8 ? 1u << variant % 11 : 0;
    pt_bytes out = {0};
    if (pt_derive_metadata(page, &change, &frame.format, drops, &meaning, NULL)) {
        if (variant % 3 == 0)
            pt_png_write_metadata(&out, metadata, NULL);
        else if (variant % 3 == 1)
            pt_jpeg_write_segments(&out, metadata, (pt_jpeg_layout){variant % 5 == 0, true}, NULL);
        else if (pt_metadata_to_fields(metadata, NULL))
            pt_directory_write(&metadata->fields, (pt_layout){false, variant % 5}, 8, true, &out,
                               NULL);
    }
    pt_bytes_clear(&out);
    pt_metadata_clear(metadata);
}

static inline bool read_frame(const pt_input *input, uint64_t index, pt_error **error) {
    enum { BAND_ROWS = 5 };
    pt_frame frame = {.size = sizeof frame};
    void *cursor = input->user;
    if (!input->open(input->user, index, &frame, &cursor, error))
        return false;
    size_t pitch = pt_format_row_bytes(&frame.format);
    uint64_t height = pitch * frame.format.height <= 4 * PT_MIB ? frame.format.height : 0;
    bool done = true;
    for (uint64_t top = 0; done && top < height; top += BAND_ROWS) {
        /* Exact, so that a sanitizer sees any byte too many. */
        uint64_t rows = pt_min(BAND_ROWS, height - top);
        void *band = malloc(rows * pitch);
        done = input->read(cursor, top, rows, band, pitch, error);
        free(band);
    }
    input->close(cursor);
    return done;
}

static inline void read_image_file(const uint8_t *data, size_t size) {
    pt_error *error = NULL;
    pt_context *context = pt_context_new(NULL);
    pt_context_set(context, "threads", "1", NULL);
    pt_context_set(context, "limit-pixels", "100000", NULL);
    pt_context_set(context, "memory", size % 2 ? "1M" : "64M", NULL);
    pt_reader *reader =
        pt_reader_from_source(context, pt_infile_wrap(data, size, NULL), "input", &error);
    bool done = reader && pt_reader_set(reader, "upright", "true", &error) &&
                pt_reader_set(reader, "rgb", "true", &error);
    for (uint64_t i = 0; done && i < pt_min(pt_reader_input(reader)->frames, 3); i++) {
        pt_page page;
        done = pt_reader_page(reader, i, &page, &error);
        if (done)
            rewrite_metadata(&page, size);
        done = done && read_frame(pt_reader_input(reader), i, &error);
    }
    if (done == (error != NULL))
        abort();
    pt_error_free(&error);
    pt_reader_close(&reader);
    pt_context_free(&context);
}

#endif
