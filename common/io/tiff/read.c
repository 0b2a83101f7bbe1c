/* Uncompressed rows are read in place, huge strips line by line, and the rest in blocks. */
#include <string.h>

#include "io/masked.h"
#include "io/samples.h"
#include "io/tiff/page.h"
#include "io/tiff/write.h"

#define MAX_WHOLE_STRIP_BYTES (128 * PT_MIB)

enum { MAX_STREAMED_PLANES = 1024 };

typedef struct tiff_rows {
    pt_rows base;
    pt_tiff_page tiff;
    pt_tiff_blocks *blocks;
    /* Line by line: */
    pt_tiff_handle *handles; /* for each plane */
    uint32_t *sums;          /* of each plane's strip so far */
    uint8_t *lines, *scratch;
} tiff_rows;

static bool read_raw(pt_rows *base, uint64_t top, uint64_t rows, uint8_t *pixels, size_t pitch,
                     pt_error **error) {
    const pt_tiff_page *tiff = &((tiff_rows *)base)->tiff;
    TIFF *library = tiff->handle.tiff;
    uint64_t row_bytes = tiff->block_row_bytes, strip_rows = tiff->block_height, end = top + rows;
    for (uint64_t y = top, next; y < end; y = next) {
        uint64_t offset = TIFFGetStrileOffset(library, y / strip_rows) + y % strip_rows * row_bytes;
        /* Strips that follow each other are read as one. */
        next = pt_round_up(y + 1, strip_rows);
        while (next < end &&
               TIFFGetStrileOffset(library, next / strip_rows) == offset + (next - y) * row_bytes)
            next += strip_rows;
        next = pt_min(next, end);
        if (!pt_infile_read_rows(tiff->contents->source, tiff->contents->context,
                                 offset + tiff->place.shift, row_bytes, next - y,
                                 pixels + (y - top) * pitch, pitch, error))
            return false;
    }
    size_t count = tiff->format.width * tiff->samples;
    for (uint64_t y = 0; y < rows; y++, pixels += pitch) {
        if (TIFFIsByteSwapped(library))
            pt_swap_bytes(pixels, count, tiff->bits / 8);
        if (tiff->type == PT_F32 && tiff->bits == 16)
            pt_widen_floats(pixels, pixels, count, tiff->bits);
        pt_tiff_finish_pixels(tiff, pixels, tiff->format.width);
    }
    return true;
}

static size_t line_bytes(const pt_tiff_page *tiff) {
    return pt_round_up(tiff->block_row_bytes, 8);
}

static bool start_lines(tiff_rows *self, pt_error **error) {
    const pt_tiff_page *tiff = &self->tiff;
    self->handles = pt_alloc_zeroed(tiff->planes, sizeof *self->handles, error);
    self->lines = pt_alloc_zeroed(tiff->planes, line_bytes(tiff), error);
    self->sums = pt_alloc(tiff->planes, sizeof *self->sums, error);
    self->scratch =
        pt_alloc(pt_max(pt_tiff_scratch_bytes(tiff), pt_tiff_sum_scratch_bytes(tiff)), 1, error);
    bool done = self->handles && self->sums && self->lines && self->scratch;
    for (size_t plane = 0; done && plane < tiff->planes; plane++)
        done = pt_tiff_page_handle(tiff, &self->handles[plane], true, error);
    return done;
}

static bool read_line(tiff_rows *self, uint64_t y, uint16_t plane, pt_error **error) {
    const pt_tiff_page *tiff = &self->tiff;
    pt_tiff_handle *handle = &self->handles[plane];
    uint8_t *line = self->lines + plane * line_bytes(tiff);
    if (!pt_tiff_result(handle, TIFFReadScanline(handle->tiff, line, y, plane) > 0, error))
        return false;
    uint32_t before = y % tiff->block_height ? self->sums[plane] : PT_TIFF_FIRST_SUM;
    self->sums[plane] = pt_tiff_sum_rows(tiff, before, line, 1, self->scratch);
    bool strip_ends = (y + 1) % tiff->block_height == 0 || y + 1 == tiff->format.height;
    return !strip_ends ||
           pt_tiff_check_sum(tiff, handle->tiff, TIFFComputeStrip(handle->tiff, y, plane),
                             self->sums[plane], error);
}

static bool read_lines(pt_rows *base, uint64_t top, uint64_t rows, uint8_t *pixels, size_t pitch,
                       pt_error **error) {
    tiff_rows *self = (tiff_rows *)base;
    const pt_tiff_page *tiff = &self->tiff;
    if (!top && !start_lines(self, error))
        return false;
    for (uint64_t y = top; y < top + rows; y++, pixels += pitch) {
        for (uint16_t plane = 0; plane < tiff->planes; plane++)
            if (!read_line(self, y, plane, error))
                return false;
        pt_tiff_convert(tiff, pixels, self->lines, line_bytes(tiff), tiff->format.width,
                        self->scratch);
    }
    pt_infile_trim_view(tiff->contents->source);
    return true;
}

static bool read_blocks(pt_rows *base, uint64_t top, uint64_t rows, uint8_t *pixels, size_t pitch,
                        pt_error **error) {
    tiff_rows *self = (tiff_rows *)base;
    if (!top)
        self->blocks = pt_tiff_blocks_new(&self->tiff, error);
    return self->blocks && pt_tiff_blocks_read(self->blocks, top, rows, pixels, pitch, error);
}

static bool needs_lines(const pt_tiff_page *tiff) {
    uint64_t whole = pt_min(pt_context_memory(tiff->contents->context) / 16, MAX_WHOLE_STRIP_BYTES);
    return !tiff->tiled && !tiff->library_rgb && !tiff->sparse &&
           tiff->compression != COMPRESSION_JBIG && tiff->planes <= MAX_STREAMED_PLANES &&
           pt_tiff_block_bytes(tiff) > whole;
}

static void close_rows(pt_rows *base) {
    tiff_rows *self = (tiff_rows *)base;
    for (size_t plane = 0; self->handles && plane < self->tiff.planes; plane++)
        pt_tiff_close(&self->handles[plane]);
    pt_free(self->handles);
    pt_free(self->sums);
    pt_free(self->lines);
    pt_free(self->scratch);
    pt_tiff_blocks_free(&self->blocks);
    pt_tiff_page_close(&self->tiff);
    pt_free(self);
}

static pt_rows *open_place(const pt_contents *contents, pt_tiff_place place, pt_page *page,
                           pt_error **error) {
    tiff_rows *self = pt_alloc_zeroed(1, sizeof *self, error);
    if (!self)
        return NULL;
    if (!pt_tiff_page_open(&self->tiff, contents, place, page, error)) {
        close_rows(&self->base);
        return NULL;
    }
    self->base.read = page->cheap ? read_raw : needs_lines(&self->tiff) ? read_lines : read_blocks;
    self->base.close = close_rows;
    return &self->base;
}

static pt_rows *open_page(const pt_contents *contents, uint64_t index, pt_page *page,
                          pt_error **error) {
    pt_tiff_place place = ((const pt_tiff_place *)contents->places.data)[index];
    pt_rows *rows = open_place(contents, place, page, error);
    if (!rows || !place.mask)
        return rows;
    pt_page mask_page = {0};
    pt_rows *mask =
        open_place(contents, (pt_tiff_place){.directory = place.mask}, &mask_page, error);
    pt_metadata_clear(&mask_page.metadata);
    return pt_rows_masked(rows, page, mask, &mask_page.format, error);
}

static bool recognize(const uint8_t magic[PT_MAGIC_BYTES]) {
    uint64_t version = pt_load(magic + 2, 2, magic[0] == 'M');
    return (memcmp(magic, "II", 2) == 0 || memcmp(magic, "MM", 2) == 0) &&
           (version == TIFF_VERSION_CLASSIC || version == TIFF_VERSION_BIG);
}

const pt_codec pt_tiff_codec = {
    .name = "tiff",
    .title = "TIFF",
    .extensions = {"tif", "tiff", "btf"},
    .recognize = recognize,
    .scan = pt_tiff_scan,
    .open = open_page,
    .reads_cmyk = true,
    .compressions = (const pt_compression[]){{"none", 0},
                                             {"deflate", 9},
                                             {"lzw", 0},
                                             {"zstd", 22},
                                             {"lzma", 9},
                                             {"packbits", 0},
                                             {"jpeg", 0},
                                             {"g4", 0},
                                             {"small", 0},
                                             {0}},
    .types = PT_ALL_TYPES,
    .max_side = UINT32_MAX,
    .has_pages = true,
    .has_alpha = true,
    .has_bands = true,
    .has_cmyk = true,
    .has_orientation = true,
    .create = pt_tiff_create,
};
