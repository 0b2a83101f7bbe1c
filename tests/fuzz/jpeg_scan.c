/* Our decoder of baseline scans. Every row that it delivers must be libjpeg's, and if it reaches
 * the end, libjpeg must have nothing to complain of. */
#include <stdlib.h>
#include <string.h>

#include "io/jpeg/baseline.h"

enum { MAX_PIXELS = 200000, BAND_ROWS = 11 };

typedef struct trial {
    pt_jpeg_errors errors;
    struct jpeg_decompress_struct decoder;
    pt_contents contents;
    pt_jpeg_baseline *baseline;
    uint8_t *ours, *theirs;
    bool has_accepted_all;
} trial;

static void compare_rows(trial *self) {
    j_decompress_ptr decoder = &self->decoder;
    size_t pitch = (size_t)decoder->output_width * decoder->num_components, top = 0;
    self->ours = malloc(pitch * decoder->output_height);
    self->theirs = malloc(pitch);
    for (size_t rows; top < decoder->output_height; top += rows) {
        rows = pt_min(BAND_ROWS, decoder->output_height - top);
        if (!pt_jpeg_baseline_read(self->baseline, top, rows, self->ours + top * pitch, pitch))
            break;
    }
    self->has_accepted_all = top == decoder->output_height;
    for (size_t y = 0; y < top; y++) {
        jpeg_read_scanlines(decoder, &self->theirs, 1);
        if (memcmp(self->ours + y * pitch, self->theirs, pitch) != 0)
            abort();
    }
    if (self->has_accepted_all)
        jpeg_finish_decompress(decoder);
}

static bool is_never_padding(j_common_ptr codec, unsigned bytes) {
    (void)codec, (void)bytes;
    return false;
}

static void run_trial(trial *self, const uint8_t *data, size_t size) {
    j_decompress_ptr decoder = &self->decoder;
    if (setjmp(self->errors.escape))
        return;
    jpeg_create_decompress(decoder);
    jpeg_mem_src(decoder, data, size);
    jpeg_read_header(decoder, TRUE);
    if ((size_t)decoder->image_width * decoder->image_height > MAX_PIXELS ||
        jpeg_has_multiple_scans(decoder))
        return;
    self->errors.is_padding = is_never_padding;
    decoder->scale_denom = size % 2 ? 1 : 2 << size / 2 % 3;
    jpeg_start_decompress(decoder);
    self->baseline =
        pt_jpeg_baseline_new(decoder, &self->contents, size - decoder->src->bytes_in_buffer, NULL);
    if (self->baseline)
        compare_rows(self);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* So little memory makes chunks of 512 bytes, and the seeds hold several. */
    static pt_context *context;
    if (!context) {
        context = pt_context_new(NULL);
        pt_context_set(context, "threads", "3", NULL);
        pt_context_set(context, "memory", "1M", NULL);
    }
    trial self = {.contents = {.context = context, .source = pt_infile_wrap(data, size, NULL)}};
    self.decoder.err = pt_jpeg_errors_init(&self.errors);
    run_trial(&self, data, size);
    if (self.has_accepted_all && self.errors.error)
        abort();
    pt_error_free(&self.errors.error);
    pt_jpeg_baseline_free(&self.baseline);
    jpeg_destroy_decompress(&self.decoder);
    pt_infile_close(&self.contents.source);
    free(self.ours);
    free(self.theirs);
    return 0;
}
