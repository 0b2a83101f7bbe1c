#include <pixtally/format.h>

#include <inttypes.h>
#include <stdio.h>

#include "base/sizes.h"

static const struct {
    const char *name;
    size_t size;
    bool is_signed;
    double maximum;
} types[PT_TYPE_COUNT + 1] = {
    [PT_U8] = {"u8", 1, false, UINT8_MAX},
    [PT_I8] = {"i8", 1, true, INT8_MAX},
    [PT_U16] = {"u16", 2, false, UINT16_MAX},
    [PT_I16] = {"i16", 2, true, INT16_MAX},
    [PT_U32] = {"u32", 4, false, UINT32_MAX},
    [PT_I32] = {"i32", 4, true, INT32_MAX},
    [PT_U64] = {"u64", 8, false, (double)UINT64_MAX},
    [PT_I64] = {"i64", 8, true, (double)INT64_MAX},
    [PT_F32] = {"f32", 4, true, 1},
    [PT_F64] = {"f64", 8, true, 1},
    [PT_TYPE_COUNT] = {"unknown", 0, false, 0},
};

static size_t type_row(pt_type type) {
    return pt_min((unsigned)type, PT_TYPE_COUNT);
}

size_t pt_type_size(pt_type type) {
    return types[type_row(type)].size;
}

const char *pt_type_name(pt_type type) {
    return types[type_row(type)].name;
}

bool pt_type_is_float(pt_type type) {
    return type == PT_F32 || type == PT_F64;
}

bool pt_type_is_signed(pt_type type) {
    return types[type_row(type)].is_signed;
}

double pt_type_maximum(pt_type type) {
    return types[type_row(type)].maximum;
}

pt_format pt_format_make(uint64_t width, uint64_t height, uint32_t channels, pt_type type) {
    pt_color color = channels <= 2 ? PT_GRAY : channels <= 4 ? PT_RGB : PT_BANDS;
    return (pt_format){width, height, channels, type, color, channels == 2 || channels == 4};
}

bool pt_format_check(const pt_format *format, pt_error **error) {
    static const uint32_t colors[] = {[PT_GRAY] = 1, [PT_RGB] = 3, [PT_CMYK] = 4};
    if (!pt_type_size(format->type))
        return pt_fail(error, PT_ERROR_ARGUMENT, "unknown sample type %d", (int)format->type);
    if (!format->width || !format->height || format->channels <= format->alpha)
        return pt_fail(error, PT_ERROR_DATA,
                       "the image is empty: %" PRIu64 " x %" PRIu64 " with %u channels",
                       format->width, format->height, format->channels);
    if ((unsigned)format->color > PT_BANDS ||
        (format->color != PT_BANDS && colors[format->color] + format->alpha != format->channels))
        return pt_fail(error, PT_ERROR_ARGUMENT, "%u channels do not fit the colour model",
                       format->channels);
    if (format->channels > PT_MAX_CHANNELS)
        return pt_fail(error, PT_ERROR_LIMIT, "%u channels is past the limit of %u",
                       format->channels, PT_MAX_CHANNELS);
    if (pt_format_row_bytes(format) > PT_MAX_ROW_BYTES)
        return pt_fail(error, PT_ERROR_LIMIT,
                       "a width of %" PRIu64 " pixels is past the limit of 1 GiB a row",
                       format->width);
    if (format->height > PT_MAX_HEIGHT)
        return pt_fail(error, PT_ERROR_LIMIT, "a height of %" PRIu64 " is past the limit of 2^32",
                       format->height);
    return true;
}

bool pt_format_equal(const pt_format *a, const pt_format *b) {
    return a->width == b->width && a->height == b->height && a->channels == b->channels &&
           a->type == b->type && a->color == b->color && a->alpha == b->alpha;
}

size_t pt_format_pixel_bytes(const pt_format *format) {
    return format->channels * pt_type_size(format->type);
}

size_t pt_format_row_bytes(const pt_format *format) {
    return pt_times(format->width, pt_format_pixel_bytes(format));
}

const char *pt_format_channel_name(const pt_format *format, uint32_t channel,
                                   char name[PT_CHANNEL_NAME_SIZE]) {
    static const char *const rgb[] = {"red", "green", "blue"};
    const char *known = NULL;
    if (format->alpha && channel + 1 == format->channels)
        known = "alpha";
    else if (format->color == PT_GRAY)
        known = "gray";
    else if (format->color == PT_RGB && channel < 3)
        known = rgb[channel];
    if (known)
        snprintf(name, PT_CHANNEL_NAME_SIZE, "%s", known);
    else
        snprintf(name, PT_CHANNEL_NAME_SIZE, "c%u", channel);
    return name;
}
