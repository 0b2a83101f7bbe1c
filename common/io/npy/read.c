#include <string.h>

#include "base/sizes.h"
#include "io/npy/npy.h"
#include "io/samples.h"

#define GATHER_BYTES PT_MIB

typedef struct npy_rows {
    pt_rows base;
    const pt_contents *contents;
    pt_npy_header header; /* in Fortran order, of the transposed image */
    uint64_t page;
    uint8_t *gathered;
} npy_rows;

static bool recognize(const uint8_t magic[PT_MAGIC_BYTES]) {
    return memcmp(magic, PT_NPY_MAGIC, PT_NPY_MAGIC_BYTES) == 0;
}

static uint64_t stored_row_bytes(const pt_npy_header *header) {
    return header->format.width * header->format.channels * header->item_bytes;
}

static bool scan(pt_contents *contents, pt_error **error) {
    pt_npy_header header;
    if (!pt_npy_read_header(contents->source, &header, error) ||
        !pt_page_check(contents->context, &header.format, error))
        return false;
    contents->pages = header.pages;
    contents->in_order = !header.fortran && header.pages == 1;
    uint64_t size = UINT64_MAX;
    if (!pt_infile_is_pipe(contents->source) && !pt_infile_size(contents->source, &size, error))
        return false;
    uint64_t bytes = pt_times(header.format.height * header.pages, stored_row_bytes(&header));
    if (pt_plus(header.data, bytes) > pt_min(size, INT64_MAX))
        return pt_fail_truncated(error);
    return pt_bytes_append(&contents->places, &header, sizeof header, error);
}

/* In Fortran order each channel is a plane, in which the pages are interleaved. */
static bool gather_rows(npy_rows *self, uint64_t top, uint64_t rows, uint8_t *pixels, size_t pitch,
                        pt_error **error) {
    const pt_npy_header *header = &self->header;
    const pt_format *format = &header->format;
    size_t size = header->item_bytes, step = size * header->pages, pixel = size * format->channels;
    size_t capacity = pt_divide_up(GATHER_BYTES, step), total = rows * format->width;
    if (!self->gathered)
        self->gathered = pt_alloc(capacity, step, error);
    if (!self->gathered)
        return false;
    for (uint64_t channel = 0; channel < format->channels; channel++) {
        uint64_t start = header->data + (channel * format->height + top) * format->width * step;
        for (size_t done = 0, count; done < total; done += count) {
            size_t held = done % capacity, x = done % format->width;
            if (!held &&
                !pt_infile_read(self->contents->source, start + done * step, self->gathered,
                                pt_min(capacity, total - done) * step, error))
                return false;
            count = pt_min(capacity - held, format->width - x);
            pt_copy_strided(pixels + done / format->width * pitch + x * pixel + channel * size,
                            (ptrdiff_t)pixel, self->gathered + held * step + self->page * size,
                            (ptrdiff_t)step, count, size);
        }
    }
    return true;
}

static void convert_row(const pt_npy_header *header, uint8_t *row) {
    size_t count = header->format.width * header->format.channels;
    if (header->swapped)
        pt_swap_bytes(row, count, header->item_bytes);
    if (header->kind == 'f' && header->item_bytes == 2)
        pt_widen_floats(row, row, count, 16);
    for (size_t i = 0; header->kind == 'b' && i < count; i++)
        row[i] = row[i] ? UINT8_MAX : 0;
}

static bool read_rows(pt_rows *base, uint64_t top, uint64_t rows, uint8_t *pixels, size_t pitch,
                      pt_error **error) {
    npy_rows *self = (npy_rows *)base;
    const pt_npy_header *header = &self->header;
    size_t row_bytes = stored_row_bytes(header);
    uint64_t offset = header->data + (self->page * header->format.height + top) * row_bytes;
    if (!(header->fortran ? gather_rows(self, top, rows, pixels, pitch, error)
                          : pt_infile_read_rows(self->contents->source, self->contents->context,
                                                offset, row_bytes, rows, pixels, pitch, error)))
        return false;
    for (uint64_t y = 0; y < rows; y++)
        convert_row(header, pixels + y * pitch);
    return true;
}

static void close_rows(pt_rows *base) {
    pt_free(((npy_rows *)base)->gathered);
    pt_free(base);
}

static pt_rows *open_page(const pt_contents *contents, uint64_t index, pt_page *page,
                          pt_error **error) {
    pt_npy_header header;
    memcpy(&header, contents->places.data, sizeof header);
    if (header.fortran)
        header.format = pt_format_make(header.format.height, header.format.width,
                                       header.format.channels, header.format.type);
    page->format = header.format;
    page->compression = "none";
    page->stored_bits = header.kind == 'b' ? 1 : 8 * header.item_bytes;
    page->cheap = true;
    page->transposed = header.fortran;
    npy_rows *self =
        pt_format_check(&page->format, error) ? pt_alloc(1, sizeof *self, error) : NULL;
    if (!self)
        return NULL;
    *self = (npy_rows){{read_rows, close_rows}, contents, header, index, NULL};
    return &self->base;
}

const pt_codec pt_npy_codec = {
    .name = "npy",
    .title = "NPY",
    .extensions = {"npy"},
    .recognize = recognize,
    .scan = scan,
    .open = open_page,
    .compressions = (const pt_compression[]){{"none", 0}, {0}},
    .types = PT_ALL_TYPES,
    .max_side = UINT64_MAX,
    .has_pages = true,
    .has_alpha = true,
    .has_bands = true,
    .create = pt_npy_create,
};
