#include "jobs/compare/samples.h"

#include <math.h>
#include <string.h>

static uint32_t colors_of(const pt_format *format) {
    return format->channels - format->alpha;
}

static bool is_deeper(pt_type a, pt_type b) {
    if (pt_type_is_float(a) || pt_type_is_float(b))
        return pt_type_is_float(a) && b != PT_F64;
    return pt_type_maximum(a) > pt_type_maximum(b);
}

bool compare_form_of(const pt_format *a, const pt_format *b, compare_form *form) {
    pt_type deep = is_deeper(a->type, b->type) ? a->type : b->type;
    pt_type shallow = deep == a->type ? b->type : a->type;
    bool holds = pt_type_is_float(deep) ? pt_type_size(shallow) <= 2 : !pt_type_is_signed(shallow);
    *form = (compare_form){*a, deep};
    form->format.type = deep == shallow || holds ? deep : PT_F64;

    if (a->color == PT_BANDS || b->color == PT_BANDS) {
        if (a->channels == b->channels)
            return true;
        if (colors_of(a) != colors_of(b))
            return false;
    } else if ((a->color == PT_CMYK) != (b->color == PT_CMYK)) {
        return false;
    }
    const pt_format *wider = colors_of(a) >= colors_of(b) ? a : b;
    form->format.color = wider->color;
    form->format.alpha = a->alpha || b->alpha;
    form->format.channels = colors_of(wider) + form->format.alpha;
    return true;
}

/* clang-format off */
#define COMPARE_TYPES(X) \
    X(PT_U8, uint8_t) X(PT_I8, int8_t) X(PT_U16, uint16_t) X(PT_I16, int16_t) X(PT_U32, uint32_t) \
    X(PT_I32, int32_t) X(PT_U64, uint64_t) X(PT_I64, int64_t) X(PT_F32, float) X(PT_F64, double)
/* clang-format on */

/* A long double holds 64-bit integers, where it is wider than a double. */
PT_INLINE long double load(pt_type type, const void *row, size_t index) {
    switch (type) {
#define LOAD(name, sample)                                                                         \
    case name:                                                                                     \
        return ((const sample *)row)[index];
        COMPARE_TYPES(LOAD)
    }
    return 0;
}

PT_INLINE void store(pt_type type, void *row, size_t index, long double value) {
    switch (type) {
#define STORE(name, sample)                                                                        \
    case name:                                                                                     \
        ((sample *)row)[index] = (sample)value;                                                    \
        break;
        COMPARE_TYPES(STORE)
    }
}

static long double white_of(pt_type type) {
    return type == PT_U64   ? UINT64_MAX
           : type == PT_I64 ? INT64_MAX
                            : (long double)pt_type_maximum(type);
}

/* The channel that supplies `channel` of the wider form; one past the last for an opaque alpha. */
PT_INLINE uint32_t source_channel(uint32_t channel, uint32_t channels, bool alpha,
                                  uint32_t wide_channels, bool wide_alpha) {
    if (channels == wide_channels)
        return channel;
    if (wide_alpha && channel + 1 == wide_channels)
        return channels - alpha;
    return channels - alpha == 1 ? 0 : channel;
}

/* Grey or RGB with or without alpha, where the channel counts say which. */
PT_INLINE void widen_pixels(const void *restrict row, void *restrict wide, size_t width,
                            pt_type type, pt_type wide_type, uint32_t channels,
                            uint32_t wide_channels) {
    for (size_t x = 0; x < width; x++) {
        for (uint32_t c = 0; c < wide_channels; c++) {
            uint32_t from = source_channel(c, channels, channels % 2 == 0, wide_channels,
                                           wide_channels % 2 == 0);
            size_t at = x * channels + from;
            uint16_t value = from == channels ? UINT16_MAX
                             : type == PT_U8  ? ((const uint8_t *)row)[at] * 257
                                              : ((const uint16_t *)row)[at];
            if (wide_type == PT_U8)
                ((uint8_t *)wide)[x * wide_channels + c] = (uint8_t)value;
            else
                ((uint16_t *)wide)[x * wide_channels + c] = value;
        }
    }
}

PT_INLINE void widen_usual_body(const pt_format *from, const void *row, const pt_format *to,
                                void *wide) {
    if (from->channels == to->channels)
        widen_pixels(row, wide, from->width * from->channels, PT_U8, PT_U16, 1, 1);
    else if (to->type == PT_U8 && from->channels == 3)
        widen_pixels(row, wide, from->width, PT_U8, PT_U8, 3, 4);
    else if (to->type == PT_U8 && to->channels == 3)
        widen_pixels(row, wide, from->width, PT_U8, PT_U8, 1, 3);
    else
        widen_pixels(row, wide, from->width, from->type, to->type, from->channels, to->channels);
}
PT_VECTORIZE(widen_usual, (const pt_format *from, const void *row, const pt_format *to, void *wide),
             (from, row, to, wide))

static bool is_usual(const pt_format *format) {
    return (format->type == PT_U8 || format->type == PT_U16) &&
           (format->color == PT_GRAY || format->color == PT_RGB);
}

void compare_widen(const pt_format *from, const void *row, const compare_form *form, void *wide) {
    const pt_format *to = &form->format;
    if (is_usual(from) && is_usual(to)) {
        widen_usual(from, row, to, wide);
        return;
    }
    long double white = white_of(from->type), wide_white = white_of(form->units);
    bool whole = !pt_type_is_float(form->units);
    for (uint32_t c = 0; c < to->channels; c++) {
        uint32_t source = source_channel(c, from->channels, from->alpha, to->channels, to->alpha);
        for (size_t x = 0; x < from->width; x++) {
            long double value = source == from->channels
                                    ? white
                                    : load(from->type, row, x * from->channels + source);
            if (white != wide_white && whole)
                value = rintl(value * (wide_white / white));
            else if (white != wide_white)
                value = (double)value / (double)white;
            store(to->type, wide, x * to->channels + c, value);
        }
    }
}

compare_shading compare_shading_of(const compare_form *form, compare_range range) {
    double white = pt_type_maximum(form->units), span = range.high - range.low;
    compare_shading shading = {form->format, 255 / (span * white), -255 * range.low / span,
                               255 / white, false};
    shading.is_plain = is_usual(&form->format) && form->format.type == PT_U8 &&
                       shading.scale == 1 && shading.shift == 0;
    return shading;
}

PT_INLINE uint8_t to_byte(double value) {
    return value > 0 ? value < 255 ? (uint8_t)(int)rint(value) : 255 : 0;
}

PT_INLINE void shade_as(pt_type type, compare_shading shading, const void *pixels, size_t count,
                        uint8_t *rgba) {
    const pt_format *format = &shading.format;
    uint32_t colors = colors_of(format);
    for (size_t at = 0; at < count * format->channels; at += format->channels, rgba += 4) {
        for (uint32_t c = 0; c < 3; c++)
            rgba[c] =
                to_byte(pt_sample_load(pixels, type, at + (colors < 3 ? 0 : c)) * shading.scale +
                        shading.shift);
        if (format->color == PT_CMYK) {
            int black = to_byte(pt_sample_load(pixels, type, at + 3) * shading.alpha_scale);
            for (int c = 0; c < 3; c++)
                rgba[c] = (255 - rgba[c]) * (255 - black) / 255;
        }
        rgba[3] = format->alpha
                      ? to_byte(pt_sample_load(pixels, type, at + colors) * shading.alpha_scale)
                      : 255;
    }
}

PT_INLINE void shade_body(const compare_shading *shading, const void *pixels, size_t count,
                          uint8_t *rgba) {
    if (shading->format.type == PT_U16)
        shade_as(PT_U16, *shading, pixels, count, rgba);
    else
        shade_as(shading->format.type, *shading, pixels, count, rgba);
}
PT_VECTORIZE(shade,
             (const compare_shading *shading, const void *pixels, size_t count, uint8_t *rgba),
             (shading, pixels, count, rgba))

void compare_shade(const compare_shading *shading, const void *pixels, size_t count,
                   uint8_t *rgba) {
    shade(shading, pixels, count, rgba);
}
