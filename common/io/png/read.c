#include <pixtally/store.h>

#include <png.h>
#include <string.h>

#include "io/png/codec.h"
#include "io/samples.h"

/* No deflate stream expands more than this. */
#define MAX_INFLATION 1032

typedef struct library_rows {
    pt_rows base;
    const pt_contents *contents;
    png_structp png;
    png_infop info;
    uint64_t offset;
    pt_error *error;
    pt_png_layout layout;
    bool interlaced, fast;
    unsigned palette_entries;
    /* Interlaced: the seven passes, each an image of its own. */
    pt_store *passes;
    uint64_t pass_starts[PNG_INTERLACE_ADAM7_PASSES];
    uint8_t *line;
} library_rows;

static void on_error(png_structp png, png_const_charp message) {
    library_rows *self = png_get_error_ptr(png);
    pt_png_fail(&self->error, message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) {
    /* libpng makes light of a wrong Adler-32 once it has every row. */
    if (strstr(message, "incorrect data check") || strstr(message, "ADLER32"))
        on_error(png, message);
}

static void on_read(png_structp png, png_bytep data, size_t bytes) {
    library_rows *self = png_get_io_ptr(png);
    if (!pt_infile_read(self->contents->source, self->offset, data, bytes, &self->error))
        png_longjmp(png, 1);
    self->offset += bytes;
}

static void fill_colors(library_rows *self, bool palette) {
    pt_png_layout *layout = &self->layout;
    png_colorp entries = NULL;
    png_bytep alphas = NULL;
    png_color_16p clear = NULL;
    int entry_count = 0, alpha_count = 0, white = (1 << layout->bits) - 1;
    png_get_PLTE(self->png, self->info, &entries, &entry_count);
    png_get_tRNS(self->png, self->info, &alphas, &alpha_count, &clear);
    self->palette_entries = palette ? pt_min(entry_count, white + 1) : 0;
    for (int i = 0; i <= white; i++) {
        uint8_t *color = layout->colors[i];
        if (!palette) {
            color[0] = i * UINT8_MAX / white;
            color[1] = clear && (clear->gray & white) == i ? 0 : UINT8_MAX;
            continue;
        }
        if (i < entry_count)
            memcpy(color, (uint8_t[]){entries[i].red, entries[i].green, entries[i].blue}, 3);
        color[3] = alphas && i < alpha_count ? alphas[i] : UINT8_MAX;
    }
}

static void read_layout(library_rows *self) {
    png_structp png = self->png;
    png_set_read_fn(png, self, on_read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_malloc_max(png, 0);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, self->info);
    int type = png_get_color_type(png, self->info);
    unsigned bits = png_get_bit_depth(png, self->info), stored = png_get_channels(png, self->info);
    bool palette = type == PNG_COLOR_TYPE_PALETTE;
    bool keyed = png_get_valid(png, self->info, PNG_INFO_tRNS);
    self->layout = (pt_png_layout){
        .format = pt_format_make(png_get_image_width(png, self->info),
                                 png_get_image_height(png, self->info),
                                 (palette ? 3 : stored) + keyed, bits == 16 ? PT_U16 : PT_U8),
        .bits = bits,
        .stored_row_bytes = png_get_rowbytes(png, self->info),
        .mapped = palette || bits < 8 || (stored == 1 && bits == 8 && keyed)};
    if (self->layout.mapped)
        fill_colors(self, palette);
    self->interlaced = png_get_interlace_type(png, self->info) != PNG_INTERLACE_NONE;
    self->fast = !self->interlaced && (self->layout.mapped || !keyed);
}

static bool read_header(library_rows *self, pt_error **error) {
    self->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, self, on_error, on_warning);
    self->info = self->png ? png_create_info_struct(self->png) : NULL;
    if (!self->info)
        return pt_fail(error, PT_ERROR_MEMORY, "out of memory");
    if (!setjmp(png_jmpbuf(self->png)))
        read_layout(self);
    return pt_error_move(error, &self->error);
}

static bool store_passes(library_rows *self) {
    const pt_format *format = &self->layout.format;
    size_t row_bytes = pt_format_row_bytes(format);
    self->line = pt_alloc(row_bytes, 1, &self->error);
    if (self->line)
        self->passes =
            pt_store_new(self->contents->context, row_bytes * format->height, &self->error);
    if (!self->passes)
        return false;
    uint64_t at = 0;
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++) {
        size_t bytes = PNG_PASS_COLS(format->width, pass) * pt_format_pixel_bytes(format);
        self->pass_starts[pass] = at;
        for (uint64_t y = 0; bytes && y < PNG_PASS_ROWS(format->height, pass); y++, at += bytes) {
            png_read_row(self->png, self->line, NULL);
            if (!pt_store_write(self->passes, at, self->line, bytes, &self->error))
                return false;
        }
    }
    return true;
}

static bool gather_row(library_rows *self, uint64_t y, uint8_t *to) {
    size_t size = pt_format_pixel_bytes(&self->layout.format);
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++) {
        size_t columns = PNG_PASS_COLS(self->layout.format.width, pass);
        if (!columns || !PNG_ROW_IN_INTERLACE_PASS(y, pass))
            continue;
        uint64_t at = self->pass_starts[pass] + (y >> PNG_PASS_ROW_SHIFT(pass)) * columns * size;
        if (!pt_store_read(self->passes, at, self->line, columns * size, &self->error))
            return false;
        pt_copy_strided(to + PNG_PASS_START_COL(pass) * size,
                        (ptrdiff_t)(PNG_PASS_COL_OFFSET(pass) * size), self->line, (ptrdiff_t)size,
                        columns, size);
    }
    return true;
}

static void decode_rows(library_rows *self, uint64_t top, uint64_t rows, uint8_t *pixels,
                        size_t pitch) {
    if (!top) {
        png_set_expand(self->png);
        if (!PT_HOST_IS_BIG)
            png_set_swap(self->png);
        png_read_update_info(self->png, self->info);
        if (self->interlaced && !store_passes(self))
            return;
    }
    for (uint64_t y = 0; y < rows; y++) {
        if (!self->interlaced)
            png_read_row(self->png, pixels + y * pitch, NULL);
        else if (!gather_row(self, top + y, pixels + y * pitch))
            return;
    }
    if (top + rows == self->layout.format.height)
        png_read_end(self->png, NULL);
}

static bool read_rows(pt_rows *base, uint64_t top, uint64_t rows, uint8_t *pixels, size_t pitch,
                      pt_error **error) {
    library_rows *self = (library_rows *)base;
    if (!setjmp(png_jmpbuf(self->png)))
        decode_rows(self, top, rows, pixels, pitch);
    return pt_error_move(error, &self->error);
}

static void close_rows(pt_rows *base) {
    library_rows *self = (library_rows *)base;
    png_destroy_read_struct(&self->png, &self->info, NULL);
    pt_store_free(&self->passes);
    pt_free(self->line);
    pt_free(self);
}

static bool describe(library_rows *self, pt_page *page, pt_error **error) {
    const pt_contents *contents = self->contents;
    const pt_png_layout *layout = &self->layout;
    if (!read_header(self, error) || !pt_page_check(contents->context, &layout->format, error))
        return false;
    const pt_png_map *map = (const pt_png_map *)contents->places.data;
    if (layout->stored_row_bytes * layout->format.height > pt_times(map->data_bytes, MAX_INFLATION))
        return pt_png_fail(error, "it is too small for the size that its header claims");
    page->format = layout->format;
    page->compression = "deflate";
    page->stored_bits = layout->bits;
    if (self->palette_entries || layout->bits < 8)
        page->meaning.flags |= PT_MEANING_PACKED;
    page->expanded.count = self->palette_entries;
    memcpy(page->expanded.colors, layout->colors, self->palette_entries * sizeof *layout->colors);
    return pt_png_read_metadata(contents, &page->metadata, error);
}

static pt_rows *open_page(const pt_contents *contents, uint64_t index, pt_page *page,
                          pt_error **error) {
    (void)index;
    library_rows *self = pt_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (library_rows){.base = {read_rows, close_rows}, .contents = contents};
    bool described = describe(self, page, error);
    if (described && !self->fast)
        return &self->base;
    pt_rows *fast = described ? pt_png_fast_rows(contents, &self->layout, error) : NULL;
    close_rows(&self->base);
    return fast;
}

static bool recognize(const uint8_t magic[PT_MAGIC_BYTES]) {
    return memcmp(magic + 1, "PNG", 3) == 0;
}

const pt_codec pt_png_codec = {
    .name = "png",
    .title = "PNG",
    .extensions = {"png"},
    .recognize = recognize,
    .scan = pt_png_scan,
    .open = open_page,
    .compressions = (const pt_compression[]){{"deflate", 9}, {"none", 0}, {"small", 0}, {0}},
    .types = 1u << PT_U8 | 1u << PT_U16,
    .max_side = PNG_UINT_31_MAX,
    .has_alpha = true,
    .has_code_points = true,
    .create = pt_png_create,
};
