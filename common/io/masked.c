#include "io/masked.h"

#include <string.h>

#include "io/samples.h"

typedef struct masked_rows {
    pt_rows base;
    pt_rows *picture, *mask;
    pt_format from, mask_format;
    uint8_t *row, *mask_row;
} masked_rows;

static bool is_valid(const masked_rows *self, size_t x) {
    uint32_t channels = self->mask_format.channels;
    for (size_t i = x * channels; i < (x + 1) * channels; i++)
        if (self->mask_row[i])
            return true;
    return false;
}

/* Makes room for alpha in a row that was read without it. */
static void add_alpha(const masked_rows *self, uint8_t *pixels) {
    size_t size = pt_type_size(self->from.type), colors = pt_format_pixel_bytes(&self->from);
    ptrdiff_t step = (ptrdiff_t)(colors + size);
    uint64_t opaque;
    pt_set_opaque(&opaque, self->from.type);
    memcpy(self->row, pixels, pt_format_row_bytes(&self->from));
    pt_copy_strided(pixels, step, self->row, (ptrdiff_t)colors, self->from.width, colors);
    pt_copy_strided(pixels + colors, step, (const uint8_t *)&opaque, 0, self->from.width, size);
}

static bool read_masked(pt_rows *base, uint64_t top, uint64_t rows, uint8_t *pixels, size_t pitch,
                        pt_error **error) {
    masked_rows *self = (masked_rows *)base;
    size_t size = pt_type_size(self->from.type),
           mask_bytes = pt_format_row_bytes(&self->mask_format);
    size_t step = size * (self->from.channels + !self->from.alpha);
    if (!top) {
        self->row = pt_alloc(pt_format_row_bytes(&self->from), 1, error);
        self->mask_row = pt_alloc(mask_bytes, 1, error);
    }
    if (!self->row || !self->mask_row ||
        !self->picture->read(self->picture, top, rows, pixels, pitch, error))
        return false;
    for (uint64_t y = 0; y < rows; y++, pixels += pitch) {
        if (!self->mask->read(self->mask, top + y, 1, self->mask_row, mask_bytes, error))
            return false;
        if (!self->from.alpha)
            add_alpha(self, pixels);
        for (size_t x = 0; x < self->from.width; x++)
            if (!is_valid(self, x))
                memset(pixels + (x + 1) * step - size, 0, size);
    }
    return true;
}

static void close_masked(pt_rows *base) {
    masked_rows *self = (masked_rows *)base;
    self->picture->close(self->picture);
    self->mask->close(self->mask);
    pt_free(self->row);
    pt_free(self->mask_row);
    pt_free(self);
}

pt_rows *pt_rows_masked(pt_rows *rows, pt_page *page, pt_rows *mask, const pt_format *mask_format,
                        pt_error **error) {
    pt_format format = page->format;
    format.channels += !format.alpha;
    format.alpha = true;
    bool fits = mask && ((mask_format->width == format.width &&
                          mask_format->height == format.height && mask_format->type == PT_U8) ||
                         pt_fail(error, PT_ERROR_DATA, "its mask does not fit the picture"));
    masked_rows *self =
        fits && pt_format_check(&format, error) ? pt_alloc(1, sizeof *self, error) : NULL;
    if (!self) {
        rows->close(rows);
        if (mask)
            mask->close(mask);
        return NULL;
    }
    *self = (masked_rows){
        {read_masked, close_masked}, rows, mask, page->format, *mask_format, NULL, NULL};
    page->meaning.flags |= page->format.alpha ? 0 : PT_MEANING_MASK;
    page->format = format;
    page->cheap = false;
    return &self->base;
}
