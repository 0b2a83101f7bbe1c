/* Each piece of rows is encoded as an image of its own, with the standard tables. Their scans join
 * into one with restart markers between them. libjpeg codes the first piece, which gives the
 * header, and any that our faster coder cannot. */
#include <string.h>

#include "io/file.h"
#include "io/jpeg/copy.h"
#include "io/jpeg/inherit.h"
#include "io/jpeg/library.h"
#include "io/jpeg/scan.h"

#define PIECE_BYTES (256 * PT_KIB)
#define OUTPUT_STEP (64 * PT_KIB)

enum { FRAME_MARKER = 0xc0, MARKER_BYTES = 2, FRAME_HEIGHT_AT = 5 };

typedef struct jpeg_encoder {
    pt_encoder base;
    pt_file *file;
    pt_format format;
    int quality, subsampling;
    uint64_t piece_rows;
    pt_pieces *pieces;              /* NULL if the coded data is copied */
    pt_jpeg_scan_coder *scan_coder; /* or NULL */
    const pt_contents *source;
    pt_jpeg_inheritance inherited;
} jpeg_encoder;

typedef struct piece_job {
    struct jpeg_compress_struct coder;
    struct jpeg_destination_mgr output;
    pt_jpeg_errors errors;
    pt_piece *piece;
} piece_job;

static boolean extend_output(j_compress_ptr coder) {
    piece_job *job = (piece_job *)coder;
    job->output.free_in_buffer = OUTPUT_STEP;
    job->output.next_output_byte =
        pt_bytes_extend(&job->piece->encoded, OUTPUT_STEP, &job->errors.error);
    if (!job->output.next_output_byte)
        pt_jpeg_escape(&job->errors);
    return TRUE;
}

static void start_output(j_compress_ptr coder) {
    extend_output(coder);
}

static void end_output(j_compress_ptr coder) {
    piece_job *job = (piece_job *)coder;
    job->piece->encoded.size -= job->output.free_in_buffer;
}

static void limit_steps(j_compress_ptr coder, const pt_jpeg_steps *limits) {
    for (size_t table = 0; table < PT_COUNT(limits->tables); table++) {
        UINT16 *steps = coder->quant_tbl_ptrs[table]->quantval;
        for (size_t i = 0; i < DCTSIZE2; i++)
            steps[i] = pt_min(steps[i], limits->tables[table][i]);
    }
}

static void set_up(const jpeg_encoder *self, j_compress_ptr coder) {
    jpeg_create_compress(coder);
    coder->image_width = self->format.width;
    coder->input_components = (int)self->format.channels;
    coder->in_color_space = self->format.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(coder);
    jpeg_set_quality(coder, self->quality, TRUE);
    if (self->inherited.limits_steps)
        limit_steps(coder, &self->inherited.steps);
    coder->comp_info[0].h_samp_factor = coder->comp_info[0].v_samp_factor = self->subsampling;
    coder->write_JFIF_header = FALSE;
    if (self->piece_rows < self->format.height)
        coder->restart_in_rows = (int)self->piece_rows / (DCTSIZE * self->subsampling);
}

static void compress_piece(jpeg_encoder *self, piece_job *job) {
    (void)self;
    j_compress_ptr coder = &job->coder;
    const pt_piece *piece = job->piece;
    coder->dest = &job->output;
    coder->image_height = piece->rows;
    jpeg_start_compress(coder, TRUE);
    for (uint64_t y = 0; y < piece->rows; y++)
        jpeg_write_scanlines(coder, &(JSAMPROW){(JSAMPROW)piece->pixels + y * piece->pitch}, 1);
    jpeg_finish_compress(coder);
}

static void make_scan_coder(jpeg_encoder *self, piece_job *job) {
    self->scan_coder = pt_jpeg_scan_coder_new(&job->coder, &job->errors.error);
}

typedef void (*job_task)(jpeg_encoder *self, piece_job *job);

static void run_job(jpeg_encoder *self, piece_job *job, job_task task) {
    if (setjmp(job->errors.escape))
        return;
    set_up(self, &job->coder);
    task(self, job);
}

static bool with_libjpeg(jpeg_encoder *self, job_task task, pt_piece *piece, pt_error **error) {
    piece_job job = {.output = {NULL, 0, start_output, extend_output, end_output}, .piece = piece};
    job.coder.err = pt_jpeg_errors_init(&job.errors);
    run_job(self, &job, task);
    jpeg_destroy_compress(&job.coder);
    return pt_error_move(error, &job.errors.error);
}

static bool is_bare_scan(const jpeg_encoder *self, const pt_piece *piece) {
    return self->scan_coder && piece->top &&
           piece->rows % ((uint64_t)DCTSIZE * self->subsampling) == 0;
}

static bool encode_piece(void *user, pt_piece *piece, pt_bytes *scratch, pt_error **error) {
    (void)scratch;
    jpeg_encoder *self = user;
    if (!is_bare_scan(self, piece))
        return with_libjpeg(self, compress_piece, piece, error);
    return pt_jpeg_code_scan(self->scan_coder, piece, error) &&
           pt_bytes_append(&piece->encoded, (const uint8_t[]){0xff, JPEG_EOI}, MARKER_BYTES, error);
}

/* Gives a piece's header the whole image's height, and returns its length. */
static size_t mend_header(const jpeg_encoder *self, uint8_t *bytes) {
    size_t at = MARKER_BYTES;
    for (uint8_t marker = 0; marker != PT_JPEG_SOS;) {
        marker = bytes[at + 1];
        if (marker == FRAME_MARKER)
            pt_put(bytes + at + FRAME_HEIGHT_AT, 2, true, self->format.height);
        at += MARKER_BYTES + pt_load(bytes + at + MARKER_BYTES, 2, true);
    }
    return at;
}

static bool emit_piece(void *user, pt_piece *piece, pt_error **error) {
    const jpeg_encoder *self = user;
    uint8_t *bytes = piece->encoded.data;
    size_t scan = is_bare_scan(self, piece) ? 0 : mend_header(self, bytes);
    size_t size = piece->encoded.size;
    if (piece->top + piece->rows < self->format.height)
        bytes[size - 1] = JPEG_RST0 + piece->top / self->piece_rows % 8;
    size_t start = piece->top ? scan : MARKER_BYTES;
    return pt_file_append(self->file, bytes + start, size - start, error);
}

static bool begin(pt_encoder *base, const pt_encoding *encoding, const pt_frame *frame,
                  pt_metadata *metadata, pt_error **error) {
    jpeg_encoder *self = (jpeg_encoder *)base;
    self->file = encoding->file;
    self->source = encoding->source;
    pt_jpeg_inheritance *inherited = &self->inherited;
    if (!pt_jpeg_inherit(inherited, encoding, frame, metadata, error) ||
        (inherited->reuse != PT_JPEG_COPY_FILE &&
         !pt_file_append(self->file, inherited->start.data, inherited->start.size, error)))
        return false;
    pt_bytes_clear(&inherited->start);
    if (inherited->reuse != PT_JPEG_ENCODE)
        return true;
    self->format = frame->format;
    self->quality = encoding->quality;
    self->subsampling = frame->format.channels == 1 ? 1 : pt_jpeg_subsampling(encoding->quality);
    self->piece_rows = pt_round_up(pt_divide_up(PIECE_BYTES, pt_format_row_bytes(&self->format)),
                                   (uint64_t)DCTSIZE * self->subsampling);
    if (self->piece_rows < self->format.height && !with_libjpeg(self, make_scan_coder, NULL, error))
        return false;
    self->pieces = pt_pieces_new(encoding->context, &self->format, self->piece_rows,
                                 (pt_piece_coder){self, encode_piece, emit_piece}, error);
    return self->pieces != NULL;
}

static bool write_rows(pt_encoder *base, const uint8_t *pixels, size_t pitch, uint64_t rows,
                       pt_error **error) {
    pt_pieces *pieces = ((jpeg_encoder *)base)->pieces;
    return !pieces || pt_pieces_write(pieces, pixels, pitch, rows, error);
}

/* Coded data is copied last, when decoding it has shown that it is sound. */
static bool end(pt_encoder *base, pt_error **error) {
    const jpeg_encoder *self = (jpeg_encoder *)base;
    const pt_jpeg_inheritance *inherited = &self->inherited;
    if (!self->source)
        return true;
    pt_infile *source = self->source->source;
    uint64_t size;
    if (inherited->reuse == PT_JPEG_COPY_FILE)
        return pt_infile_size(source, &size, error) &&
               pt_jpeg_copy_bytes(self->file, source, 0, size, error);
    return (inherited->reuse != PT_JPEG_COPY_CODED ||
            pt_jpeg_copy_coded(self->file, source, error)) &&
           (inherited->reuse != PT_JPEG_COPY_UPRIGHT ||
            pt_jpeg_copy_upright(self->file, self->source, inherited->orientation, error)) &&
           pt_jpeg_copy_bytes(self->file, source, inherited->trailer.start, inherited->trailer.end,
                              error);
}

static void close_encoder(pt_encoder *base) {
    jpeg_encoder *self = (jpeg_encoder *)base;
    pt_pieces_free(&self->pieces);
    pt_free(self->scan_coder);
    pt_bytes_clear(&self->inherited.start);
    pt_free(self);
}

pt_encoder *pt_jpeg_create(pt_error **error) {
    pt_encoder calls = {begin, write_rows, end, .close = close_encoder};
    return pt_encoder_new(sizeof(jpeg_encoder), calls, error);
}
