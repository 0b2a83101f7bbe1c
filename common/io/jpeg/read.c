#include <string.h>

#include "io/jpeg/baseline.h"
#include "io/jpeg/jpeg.h"
#include "io/jpeg/library.h"
#include "io/jpeg/scrub.h"
#include "io/jpeg/structure.h"

#define INPUT_BYTES (32 * PT_KIB)

/* A Huffman-coded block takes at least a bit, and no block covers more than 32 x 32 pixels. */
enum { MAX_PIXELS_PER_BYTE = 8 * 32 * 32, MAX_SCANS = 500, ROWS_AT_ONCE = 16 };

typedef struct jpeg_rows {
    pt_rows base;
    const pt_contents *contents;
    pt_jpeg_errors errors;
    struct jpeg_decompress_struct decoder;
    struct jpeg_source_mgr input;
    struct jpeg_progress_mgr progress;
    pt_jpeg_intake *intake;     /* while the header is read */
    pt_jpeg_baseline *baseline; /* while it decodes in place of libjpeg */
    uint64_t offset;
    pt_jpeg_padding padding;
    uint64_t stray_bytes;
    uint8_t buffer[INPUT_BYTES], segment[PT_JPEG_MAX_SEGMENT];
} jpeg_rows;

static jpeg_rows *owner(j_decompress_ptr decoder) {
    return (jpeg_rows *)((char *)decoder - offsetof(jpeg_rows, decoder));
}

static void do_nothing(j_decompress_ptr decoder) {
    (void)decoder;
}

static boolean fill_input(j_decompress_ptr decoder) {
    jpeg_rows *self = owner(decoder);
    pt_error **error = &self->errors.error;
    size_t got = 0;
    if ((self->intake && !pt_metadata_check_size(self->offset, error)) ||
        !pt_infile_read_some(self->contents->source, self->offset, self->buffer, INPUT_BYTES, &got,
                             error) ||
        (!got && !pt_fail_truncated(error)))
        pt_jpeg_escape(&self->errors);
    self->offset += got;
    self->input.next_input_byte = self->buffer;
    self->input.bytes_in_buffer = got;
    return TRUE;
}

/* `to` may be NULL. */
static void take_input(j_decompress_ptr decoder, uint8_t *to, size_t bytes) {
    struct jpeg_source_mgr *input = decoder->src;
    for (size_t done = 0, count; done < bytes; done += count) {
        if (!input->bytes_in_buffer)
            fill_input(decoder);
        count = pt_min(bytes - done, input->bytes_in_buffer);
        if (to)
            memcpy(to + done, input->next_input_byte, count);
        input->next_input_byte += count;
        input->bytes_in_buffer -= count;
    }
}

static void skip_input(j_decompress_ptr decoder, long bytes) {
    take_input(decoder, NULL, bytes > 0 ? (size_t)bytes : 0);
}

static boolean take_segment(j_decompress_ptr decoder) {
    jpeg_rows *self = owner(decoder);
    take_input(decoder, self->segment, 2);
    size_t bytes = pt_max(pt_load(self->segment, 2, true), 2) - 2;
    take_input(decoder, self->segment, bytes);
    pt_segment segment = {decoder->unread_marker, self->segment, bytes};
    if (self->intake && !pt_jpeg_take_segment(self->intake, &segment, &self->errors.error))
        pt_jpeg_escape(&self->errors);
    return TRUE;
}

/* Each scan takes a pass over the image, however small it is in the file. */
static void limit_scans(j_common_ptr codec) {
    jpeg_rows *self = owner((j_decompress_ptr)codec);
    if (self->decoder.input_scan_number <= MAX_SCANS)
        return;
    pt_fail(&self->errors.error, PT_ERROR_LIMIT, "the JPEG is past the limit of %d scans",
            MAX_SCANS);
    pt_jpeg_escape(&self->errors);
}

static uint64_t position(const jpeg_rows *self) {
    return self->offset - self->input.bytes_in_buffer;
}

/* libjpeg reports stray bytes late and in sums, so only the totals can be compared. It stands just
 * before the marker that follows the last of them. */
static bool is_padding(j_common_ptr codec, unsigned bytes) {
    jpeg_rows *self = owner((j_decompress_ptr)codec);
    self->stray_bytes += bytes;
    return pt_jpeg_count_padding(self->contents->source, &self->padding, position(self) + 2,
                                 &self->errors.error) &&
           self->stray_bytes <= self->padding.bytes;
}

static void parse_header(jpeg_rows *self) {
    j_decompress_ptr decoder = &self->decoder;
    jpeg_create_decompress(decoder);
    self->input = (struct jpeg_source_mgr){
        NULL, 0, do_nothing, fill_input, skip_input, jpeg_resync_to_restart, do_nothing};
    self->progress = (struct jpeg_progress_mgr){.progress_monitor = limit_scans};
    decoder->src = &self->input;
    decoder->progress = &self->progress;
    /* libjpeg itself needs JFIF's and Adobe's segments. */
    for (int marker = PT_JPEG_APP1; marker <= PT_JPEG_APP15; marker++)
        if (marker != PT_JPEG_APP14)
            jpeg_set_marker_processor(decoder, marker, take_segment);
    jpeg_set_marker_processor(decoder, PT_JPEG_COM, take_segment);
    jpeg_read_header(decoder, TRUE);
}

static bool read_header(jpeg_rows *self, pt_metadata *metadata, pt_error **error) {
    pt_jpeg_intake intake = {.metadata = metadata};
    self->intake = &intake;
    if (!setjmp(self->errors.escape))
        parse_header(self);
    pt_jpeg_intake_finish(self->intake, &self->errors.error);
    self->intake = NULL;
    self->padding.offset = position(self);
    self->errors.is_padding = is_padding;
    return pt_error_move(error, &self->errors.error);
}

/* JFIF's density stands unless it has no unit, or EXIF gives the same more exactly. */
static void take_density(const struct jpeg_decompress_struct *decoder, pt_metadata *metadata) {
    unsigned unit = decoder->density_unit + RESUNIT_NONE;
    double x = decoder->X_density, y = decoder->Y_density;
    double x_gap = metadata->x_resolution - x, y_gap = metadata->y_resolution - y;
    bool agree = unit == metadata->resolution_unit && x_gap * x_gap < 1 && y_gap * y_gap < 1;
    if (x == 0 || y == 0 || unit > RESUNIT_CENTIMETER || agree ||
        (unit == RESUNIT_NONE && (x == y || metadata->resolution_unit)))
        return;
    metadata->resolution_unit = unit;
    metadata->x_resolution = x;
    metadata->y_resolution = y;
}

static bool describe(jpeg_rows *self, pt_page *page, pt_error **error) {
    const struct jpeg_decompress_struct *decoder = &self->decoder;
    if (!read_header(self, &page->metadata, error))
        return false;
    take_density(decoder, &page->metadata);
    J_COLOR_SPACE space = decoder->out_color_space;
    page->format = (pt_format){.width = decoder->image_width,
                               .height = decoder->image_height,
                               .channels = (uint32_t)decoder->num_components,
                               .type = PT_U8,
                               .color = space == JCS_GRAYSCALE ? PT_GRAY
                                        : space == JCS_RGB     ? PT_RGB
                                        : space == JCS_CMYK    ? PT_CMYK
                                                               : PT_BANDS};
    page->compression = "jpeg";
    page->lossy = true;
    page->stored_bits = 8;
    uint64_t size;
    if (!pt_page_check(self->contents->context, &page->format, error) ||
        !pt_infile_size(self->contents->source, &size, error))
        return false;
    return decoder->arith_code ||
           page->format.width * page->format.height / MAX_PIXELS_PER_BYTE <= size ||
           pt_fail_truncated(error);
}

static bool start_decoding(jpeg_rows *self) {
    pt_error **error = &self->errors.error;
    if (!pt_jpeg_coefficients_start(&self->decoder, self->contents->context, error))
        return false;
    jpeg_start_decompress(&self->decoder);
    self->baseline = pt_jpeg_baseline_new(&self->decoder, self->contents, position(self), error);
    return !*error;
}

static void decode_rows(jpeg_rows *self, uint64_t top, uint64_t rows, uint8_t *pixels,
                        size_t pitch) {
    j_decompress_ptr decoder = &self->decoder;
    if (!top && !start_decoding(self))
        return;
    if (self->baseline) {
        if (pt_jpeg_baseline_read(self->baseline, top, rows, pixels, pitch))
            return;
        /* libjpeg still stands at the start of the scan, and catches up. */
        pt_context_log(self->contents->context, PT_LOG_DETAIL,
                       "the JPEG's data is irregular, so one thread decodes it");
        pt_jpeg_baseline_free(&self->baseline);
        while (decoder->output_scanline < top)
            jpeg_read_scanlines(decoder, &pixels, 1);
    }
    for (uint64_t y = 0; y < rows;) {
        JSAMPROW lines[ROWS_AT_ONCE];
        size_t count = pt_min(ROWS_AT_ONCE, rows - y);
        for (size_t i = 0; i < count; i++)
            lines[i] = pixels + (y + i) * pitch;
        y += jpeg_read_scanlines(decoder, lines, count);
    }
    /* Adobe stores ink inverted. */
    if (decoder->out_color_space == JCS_CMYK && decoder->saw_Adobe_marker)
        for (uint64_t y = 0; y < rows; y++)
            for (size_t i = 0, count = 4 * (size_t)decoder->output_width; i < count; i++)
                pixels[y * pitch + i] ^= 0xff;
    if (decoder->output_scanline == decoder->output_height)
        jpeg_finish_decompress(decoder);
}

static bool read_rows(pt_rows *base, uint64_t top, uint64_t rows, uint8_t *pixels, size_t pitch,
                      pt_error **error) {
    jpeg_rows *self = (jpeg_rows *)base;
    if (!setjmp(self->errors.escape))
        decode_rows(self, top, rows, pixels, pitch);
    return pt_error_move(error, &self->errors.error);
}

static void close_rows(pt_rows *base) {
    jpeg_rows *self = (jpeg_rows *)base;
    pt_jpeg_baseline_free(&self->baseline);
    pt_jpeg_coefficients_free(&self->decoder);
    jpeg_destroy_decompress(&self->decoder);
    pt_free(self);
}

static pt_rows *open_page(const pt_contents *contents, uint64_t index, pt_page *page,
                          pt_error **error) {
    (void)index;
    jpeg_rows *self = pt_alloc_zeroed(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->base = (pt_rows){read_rows, close_rows};
    self->contents = contents;
    self->decoder.err = pt_jpeg_errors_init(&self->errors);
    if (describe(self, page, error))
        return &self->base;
    close_rows(&self->base);
    return NULL;
}

/* libjpeg has its fastest transforms for a half, a quarter and an eighth. */
static uint32_t reduce(pt_rows *rows, uint32_t most, pt_format *format) {
    uint32_t divisor = most >= 8 ? 8 : most >= 4 ? 4 : 2;
    ((jpeg_rows *)rows)->decoder.scale_num = 1;
    ((jpeg_rows *)rows)->decoder.scale_denom = divisor;
    format->width = pt_divide_up(format->width, divisor);
    format->height = pt_divide_up(format->height, divisor);
    return divisor;
}

/* Without YCbCr, every component carries both brightness and colour. */
static void take_steps(const struct jpeg_decompress_struct *decoder, pt_jpeg_steps *steps) {
    bool apart = decoder->jpeg_color_space == JCS_YCbCr;
    memset(steps, UINT8_MAX, sizeof *steps);
    for (int part = 0; part < decoder->num_components; part++) {
        unsigned number = (unsigned)decoder->comp_info[part].quant_tbl_no;
        const JQUANT_TBL *from = number < NUM_QUANT_TBLS ? decoder->quant_tbl_ptrs[number] : NULL;
        for (int table = 0; from && table < 2; table++)
            for (int i = 0; (!apart || table == (part > 0)) && i < DCTSIZE2; i++)
                steps->tables[table][i] = pt_clamp(from->quantval[i], 1, steps->tables[table][i]);
    }
}

bool pt_jpeg_read_header(const pt_contents *contents, pt_jpeg_header *header, pt_error **error) {
    jpeg_rows *self = (jpeg_rows *)open_page(contents, 0, &header->page, error);
    if (!self)
        return false;
    const struct jpeg_decompress_struct *decoder = &self->decoder;
    take_steps(decoder, &header->steps);
    header->unit_width = DCTSIZE * (unsigned)decoder->max_h_samp_factor;
    header->unit_height = DCTSIZE * (unsigned)decoder->max_v_samp_factor;
    header->plain_rgb = decoder->jpeg_color_space == JCS_RGB;
    close_rows(&self->base);
    return true;
}

static void hand_over_coefficients(jpeg_rows *self, pt_jpeg_user use, void *user) {
    if (!setjmp(self->errors.escape))
        use(user, &self->decoder,
            pt_jpeg_coefficients_load(&self->decoder, self->contents->context),
            &self->errors.error);
}

bool pt_jpeg_with_coefficients(const pt_contents *contents, pt_jpeg_user use, void *user,
                               pt_error **error) {
    pt_page page = {0};
    jpeg_rows *self = (jpeg_rows *)open_page(contents, 0, &page, error);
    pt_metadata_clear(&page.metadata);
    if (!self)
        return false;
    hand_over_coefficients(self, use, user);
    bool done = pt_error_move(error, &self->errors.error);
    close_rows(&self->base);
    return done;
}

static bool recognize(const uint8_t magic[PT_MAGIC_BYTES]) {
    return memcmp(magic, "\xff\xd8\xff", 3) == 0;
}

const pt_codec pt_jpeg_codec = {
    .name = "jpeg",
    .title = "JPEG",
    .extensions = {"jpg", "jpeg", "jpe", "jfif"},
    .recognize = recognize,
    .open = open_page,
    .reduce = reduce,
    .reads_cmyk = true,
    .compressions = (const pt_compression[]){{"jpeg", 0}, {0}},
    .types = 1u << PT_U8,
    .max_side = PT_JPEG_MAX_SIDE,
    .has_orientation = true,
    .create = pt_jpeg_create,
    .needs_scrub = pt_jpeg_needs_scrub,
    .scrub = pt_jpeg_scrub,
};
