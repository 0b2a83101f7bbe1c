#include "io/rendition.h"

#include <math.h>
#include <string.h>

#include "base/simd.h"
#include "io/samples.h"

static bool is_small(pt_type type) {
    return type == PT_U8 || type == PT_U16;
}

static size_t count_values(pt_type type) {
    return (size_t)pt_type_maximum(type) + 1;
}

bool pt_palette_fits(const pt_metadata *metadata, pt_type type) {
    return is_small(type) && metadata->palette.size == 3 * count_values(type) * sizeof(uint16_t);
}

static bool make_levels(pt_rendition *self, const pt_metadata *metadata, double white,
                        pt_error **error) {
    size_t count = count_values(self->from.type), top = count_values(self->to.type) - 1;
    self->levels = pt_alloc(count * self->spread, sizeof *self->levels, error);
    const uint16_t *palette = (const uint16_t *)metadata->palette.data;
    for (size_t i = 0; self->levels && i < count * self->spread; i++) {
        if (self->spread > 1) {
            self->levels[i] = palette[i % 3 * count + i / 3] >> 8;
        } else {
            uint16_t level = (uint16_t)floor(fmin((double)(i * top) / white, (double)top) + 0.5);
            self->levels[i] = metadata->min_is_white ? top - level : level;
        }
    }
    return self->levels != NULL;
}

static bool plan_picture(pt_rendition *self, const pt_codec *codec, pt_meaning *meaning,
                         pt_metadata *metadata, pt_error **error) {
    double top = pt_type_maximum(self->from.type), nodata = meaning->nodata;
    double white =
        meaning->white > 0 && !(meaning->flags & PT_MEANING_CLASSES) ? meaning->white : top;
    if (pt_palette_fits(metadata, self->from.type)) {
        self->spread = 3;
        self->to.channels += 2;
        self->to.color = PT_RGB;
        self->to.type = PT_U8;
        pt_bytes_clear(&metadata->profile);
    }
    uint32_t kind = meaning->flags & (PT_MEANING_NODATA | PT_MEANING_NODATA_GIVEN);
    if (kind == PT_MEANING_NODATA && codec->has_alpha && !codec->has_bands && nodata >= 0 &&
        nodata <= top && nodata == floor(nodata)) {
        self->transparent = (int32_t)nodata;
        self->to.channels += !self->to.alpha;
        self->to.alpha = true;
    }
    bool remaps = self->spread > 1 || self->to.type != self->from.type || white != top ||
                  metadata->min_is_white;
    self->is_needed = remaps || self->transparent >= 0;
    if (!self->is_needed)
        return true;
    bool done = make_levels(self, metadata, white, error);
    meaning->white = 0;
    if (remaps) {
        meaning->flags &= ~(uint32_t)(PT_MEANING_NODATA | PT_MEANING_CLASSES);
        pt_fields_remove(&metadata->fields, PT_TAG_GDAL_NODATA);
    }
    pt_bytes_clear(&metadata->palette);
    metadata->min_is_white = false;
    return done;
}

static bool holds_jpeg(const pt_encoding *encoding) {
    return strcmp(encoding->compression, "jpeg") == 0;
}

pt_type pt_rendition_type(const pt_codec *codec, const pt_encoding *encoding,
                          const pt_format *format, const pt_meaning *meaning) {
    if (meaning->flags & PT_MEANING_CLASSES)
        return format->type == PT_U32 && format->channels == 1 && codec == &pt_png_codec
                   ? PT_U16
                   : format->type;
    bool narrows = format->type == PT_U16 && encoding->may_round &&
                   (!(codec->types >> PT_U16 & 1) || holds_jpeg(encoding));
    return narrows ? PT_U8 : format->type;
}

bool pt_rendition_begin(pt_rendition *self, const pt_codec *codec, const pt_encoding *encoding,
                        pt_format *format, pt_meaning *meaning, pt_metadata *metadata,
                        pt_error **error) {
    pt_rendition_clear(self);
    *self = (pt_rendition){.context = encoding->context,
                           .from = *format,
                           .to = *format,
                           .spread = 1,
                           .transparent = -1};
    if (!format->alpha || format->color != PT_BANDS || !codec->has_bands ||
        meaning->channels_after_alpha >= format->channels - 1)
        meaning->channels_after_alpha = 0;
    self->channels_after_alpha = meaning->channels_after_alpha;
    self->is_needed = self->channels_after_alpha;
    bool shows_pictures = !codec->has_bands || holds_jpeg(encoding);
    if (!self->is_needed)
        self->to.type = pt_rendition_type(codec, encoding, format, meaning);
    if (shows_pictures && !self->is_needed && is_small(format->type) &&
        !plan_picture(self, codec, meaning, metadata, error))
        return false;
    self->is_needed |= self->to.type != self->from.type;
    *format = self->to;
    if (!self->is_needed)
        return true;
    size_t row_bytes = pt_format_row_bytes(format);
    self->buffer_rows =
        pt_clamp(pt_context_band_bytes(self->context) / row_bytes, 1, format->height);
    if (pt_format_check(format, error))
        self->buffer = pt_alloc(self->buffer_rows, row_bytes, error);
    return self->buffer != NULL;
}

PT_INLINE unsigned load(const uint8_t *samples, bool wide, size_t i) {
    return wide ? ((const uint16_t *)samples)[i] : samples[i];
}

PT_INLINE void store(uint8_t *samples, bool wide, size_t i, unsigned value) {
    if (wide)
        ((uint16_t *)samples)[i] = (uint16_t)value;
    else
        samples[i] = (uint8_t)value;
}

PT_INLINE void show_row(const pt_rendition *self, uint8_t *to, bool to_wide, const uint8_t *from,
                        bool from_wide) {
    const uint16_t *levels = self->levels;
    size_t colors = self->from.channels - self->from.alpha, spread = self->spread, in = 0, out = 0;
    bool had_alpha = self->from.alpha, has_alpha = self->to.alpha;
    unsigned transparent = (unsigned)self->transparent;
    for (size_t left = self->from.width; left; left--) {
        bool is_missing = true;
        for (size_t c = 0; c < colors; c++) {
            unsigned value = load(from, from_wide, in++);
            is_missing &= value == transparent;
            for (size_t i = 0; i < spread; i++)
                store(to, to_wide, out++, levels[value * spread + i]);
        }
        unsigned alpha = had_alpha ? load(from, from_wide, in++) : UINT16_MAX;
        if (has_alpha)
            store(to, to_wide, out++,
                  is_missing              ? 0
                  : from_wide && !to_wide ? (alpha + 128) / 257
                                          : alpha);
    }
}

typedef struct job {
    const pt_rendition *self;
    const uint8_t *pixels;
    size_t pitch;
} job;

static void render_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const job *work = user;
    const pt_rendition *self = work->self;
    size_t row_bytes = pt_format_row_bytes(&self->to);
    uint32_t last = self->to.channels - 1;
    for (size_t y = first; y < end; y++) {
        const uint8_t *from = work->pixels + y * work->pitch;
        uint8_t *to = self->buffer + y * row_bytes;
        if (self->channels_after_alpha) {
            memcpy(to, from, row_bytes);
            pt_move_channel(to, &self->to, self->to.width, last, last - self->channels_after_alpha);
        } else if (self->to.type == PT_U16) {
            show_row(self, to, true, from, true);
        } else {
            show_row(self, to, false, from, self->from.type == PT_U16);
        }
    }
}

static bool narrow_labels(const pt_rendition *self, const uint8_t *pixels, size_t pitch,
                          uint64_t rows, pt_error **error) {
    uint16_t *to = (uint16_t *)self->buffer;
    uint32_t bits = 0;
    for (uint64_t y = 0; y < rows; y++) {
        const uint32_t *from = (const uint32_t *)(pixels + y * pitch);
        for (size_t x = 0; x < self->to.width; x++) {
            bits |= from[x];
            *to++ = (uint16_t)from[x];
        }
    }
    return bits <= UINT16_MAX ||
           pt_fail(error, PT_ERROR_LIMIT,
                   "PNG holds labels up to 65535, and there are more; write TIFF or NPY");
}

bool pt_rendition_write(pt_rendition *self, pt_encoder *encoder, const uint8_t *pixels,
                        size_t pitch, uint64_t rows, pt_error **error) {
    if (!self->is_needed)
        return encoder->write(encoder, pixels, pitch, rows, error);
    size_t row_bytes = pt_format_row_bytes(&self->to);
    for (uint64_t y = 0; y < rows; y += self->buffer_rows) {
        uint64_t count = pt_min(self->buffer_rows, rows - y);
        if (self->from.type != PT_U32 || self->to.type == PT_U32)
            pt_parallel_ranges(self->context, count, 8 * row_bytes, render_rows,
                               &(job){self, pixels + y * pitch, pitch});
        else if (!narrow_labels(self, pixels + y * pitch, pitch, count, error))
            return false;
        if (!encoder->write(encoder, self->buffer, row_bytes, count, error))
            return false;
    }
    return true;
}

void pt_rendition_clear(pt_rendition *self) {
    pt_free(self->levels);
    pt_free(self->buffer);
    *self = (pt_rendition){0};
}
