/* Applying an orientation to the coefficients rather than the pixels. Blocks move as pixels would.
 * Within a block, transposing swaps the two frequencies, and reversing negates the odd ones. */
#include <string.h>

#include "io/adapters.h"
#include "io/file.h"
#include "io/jpeg/copy.h"
#include "io/jpeg/library.h"

#define OUTPUT_BYTES (32 * PT_KIB)

enum { MARKER_BYTES = 2 };

/* Stands in for libjpeg's array of the blocks of one component. */
typedef struct component {
    jvirt_barray_ptr source;
    JDIMENSION source_columns, source_rows, columns;
    JBLOCKARRAY window;
} component;

typedef struct turner {
    struct jpeg_compress_struct coder;
    struct jpeg_destination_mgr output;
    pt_jpeg_errors errors;
    pt_file *file;
    pt_turn turn;
    component components[MAX_COMPONENTS];
    jvirt_barray_ptr arrays[MAX_COMPONENTS];
    size_t skip; /* the metadata has begun the file already */
    uint8_t buffer[OUTPUT_BYTES];
} turner;

bool pt_jpeg_turns_whole(const pt_jpeg_header *header) {
    pt_turn turn = pt_turn_of(header->page.metadata.orientation);
    return !(turn.reverse_columns && header->page.format.width % header->unit_width) &&
           !(turn.reverse_rows && header->page.format.height % header->unit_height);
}

static void start_output(j_compress_ptr coder) {
    turner *self = (turner *)coder;
    self->output.next_output_byte = self->buffer;
    self->output.free_in_buffer = OUTPUT_BYTES;
}

static void send_output(turner *self, size_t bytes) {
    if (!pt_file_append(self->file, self->buffer + self->skip, bytes - self->skip,
                        &self->errors.error))
        pt_jpeg_escape(&self->errors);
    self->skip = 0;
    start_output(&self->coder);
}

static boolean empty_output(j_compress_ptr coder) {
    send_output((turner *)coder, OUTPUT_BYTES);
    return TRUE;
}

static void end_output(j_compress_ptr coder) {
    send_output((turner *)coder, OUTPUT_BYTES - coder->dest->free_in_buffer);
}

static void make_block(turner *self, const component *part, JDIMENSION x, JDIMENSION y, JCOEF *to) {
    pt_turn turn = self->turn;
    JDIMENSION column = turn.transposed ? y : x, row = turn.transposed ? x : y;
    JBLOCK from = {0};
    if (column < part->source_columns && row < part->source_rows &&
        !pt_jpeg_coefficients_read(
            part->source, turn.reverse_columns ? part->source_columns - 1 - column : column,
            turn.reverse_rows ? part->source_rows - 1 - row : row, from, &self->errors.error))
        pt_jpeg_escape(&self->errors);
    for (int v = 0; v < DCTSIZE; v++) {
        for (int u = 0; u < DCTSIZE; u++) {
            bool negate = (turn.reverse_columns && u % 2) != (turn.reverse_rows && v % 2);
            JCOEF value = from[v * DCTSIZE + u];
            to[turn.transposed ? u * DCTSIZE + v : v * DCTSIZE + u] =
                (JCOEF)(negate ? -value : value);
        }
    }
}

static JBLOCKARRAY make_rows(j_common_ptr coder, jvirt_barray_ptr array, JDIMENSION top,
                             JDIMENSION rows, boolean writable) {
    (void)writable;
    const component *part = (const component *)array;
    for (JDIMENSION y = 0; y < rows; y++)
        for (JDIMENSION x = 0; x < part->columns; x++)
            make_block((turner *)coder, part, x, top + y, part->window[y][x]);
    return part->window;
}

static void transpose_parameters(j_compress_ptr coder, j_decompress_ptr decoder) {
    coder->image_width = decoder->image_height;
    coder->image_height = decoder->image_width;
#if JPEG_LIB_VERSION >= 70
    coder->jpeg_width = coder->image_width;
    coder->jpeg_height = coder->image_height;
#endif
    for (int i = 0; i < coder->num_components; i++) {
        coder->comp_info[i].h_samp_factor = decoder->comp_info[i].v_samp_factor;
        coder->comp_info[i].v_samp_factor = decoder->comp_info[i].h_samp_factor;
    }
    for (int table = 0; table < NUM_QUANT_TBLS; table++)
        for (int i = 0; decoder->quant_tbl_ptrs[table] && i < DCTSIZE2; i++)
            coder->quant_tbl_ptrs[table]->quantval[i] =
                decoder->quant_tbl_ptrs[table]->quantval[pt_jpeg_transposed(i)];
}

static void write_turned(turner *self, j_decompress_ptr decoder, const jvirt_barray_ptr *arrays) {
    j_compress_ptr coder = &self->coder;
    jpeg_create_compress(coder);
    coder->dest = &self->output;
    jpeg_copy_critical_parameters(decoder, coder);
    if (self->turn.transposed)
        transpose_parameters(coder, decoder);
    coder->write_JFIF_header = coder->write_Adobe_marker = FALSE;
    coder->optimize_coding = TRUE;
    for (int i = 0; i < coder->num_components; i++) {
        const jpeg_component_info *info = &decoder->comp_info[i];
        JDIMENSION columns = self->turn.transposed ? info->height_in_blocks : info->width_in_blocks;
        self->components[i] = (component){
            arrays[i], info->width_in_blocks, info->height_in_blocks, columns,
            coder->mem->alloc_barray((j_common_ptr)coder, JPOOL_IMAGE, columns, MAX_SAMP_FACTOR)};
        self->arrays[i] = (jvirt_barray_ptr)&self->components[i];
    }
    coder->mem->access_virt_barray = make_rows;
    jpeg_write_coefficients(coder, self->arrays);
    jpeg_finish_compress(coder);
}

static bool take_coefficients(void *user, j_decompress_ptr decoder, const jvirt_barray_ptr *arrays,
                              pt_error **error) {
    turner *self = user;
    if (!setjmp(self->errors.escape))
        write_turned(self, decoder, arrays);
    jpeg_destroy_compress(&self->coder);
    return pt_error_move(error, &self->errors.error);
}

bool pt_jpeg_copy_upright(pt_file *file, const pt_contents *source, uint32_t orientation,
                          pt_error **error) {
    turner self = {.output = {NULL, 0, start_output, empty_output, end_output},
                   .file = file,
                   .turn = pt_turn_of(orientation),
                   .skip = MARKER_BYTES};
    self.coder.err = pt_jpeg_errors_init(&self.errors);
    return pt_jpeg_with_coefficients(source, take_coefficients, &self, error);
}
