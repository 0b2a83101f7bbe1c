/* Little CMS gives the same bits on every machine for 8 and 16 bits, but not for floats. So all
 * other samples pass through 16 bits. */
#include "base/color_transform.h"

#include <math.h>
#include <string.h>

#include "base/lcms.h"
#include "base/sizes.h"
#include "shared/any_sample.h"

enum { MOST_COLORS = 4, RUN_PIXELS = 256 };

static uint32_t count_colors(pt_color color) {
    return color == PT_GRAY ? 1 : color == PT_RGB ? 3 : 4;
}

pt_format pt_format_with_color(const pt_format *format, pt_color color) {
    pt_format result = *format;
    result.color = color;
    result.channels = count_colors(color) + format->alpha;
    return result;
}

static uint32_t layout_of(const pt_color_transform *self, pt_color color) {
    static const uint32_t spaces[] = {
        [PT_GRAY] = PT_LCMS_GRAY, [PT_RGB] = PT_LCMS_RGB, [PT_CMYK] = PT_LCMS_CMYK};
    uint32_t bytes = self->is_direct ? (uint32_t)pt_type_size(self->from.type) : 2;
    return COLORSPACE_SH(spaces[color]) | CHANNELS_SH(count_colors(color)) | BYTES_SH(bytes) |
           EXTRA_SH(self->is_direct && self->from.alpha);
}

bool pt_color_transform_open(pt_color_transform *self, const pt_format *format,
                             const pt_meaning *meaning, pt_profile from, pt_color color,
                             pt_profile to) {
    double maximum = pt_type_maximum(format->type);
    *self = (pt_color_transform){.from = *format,
                                 .to = pt_format_with_color(format, color),
                                 .white = meaning->white > 0 ? meaning->white : maximum,
                                 .nodata = format->type == PT_F32 ? (float)meaning->nodata
                                                                  : meaning->nodata,
                                 .has_nodata = meaning->flags & PT_MEANING_NODATA,
                                 .from_bare_inks = format->color == PT_CMYK && !from.bytes};
    self->is_direct = (format->type == PT_U8 || format->type == PT_U16) && self->white == maximum &&
                      !self->has_nodata && !self->from_bare_inks;
    pt_color source_color = self->from_bare_inks ? PT_RGB : format->color;
    cmsHPROFILE source = pt_profile_open(from, source_color), target = pt_profile_open(to, color);
    /* The optimized tables are too coarse for 16 bits, and by default for dark greys. */
    uint32_t flags = self->is_direct && format->type == PT_U8 ? 0 : cmsFLAGS_NOOPTIMIZE;
    if (source_color == PT_GRAY)
        flags |= cmsFLAGS_GRIDPOINTS(255);
    if (source && target)
        self->handle = cmsCreateTransform(source, layout_of(self, source_color), target,
                                          layout_of(self, color), INTENT_PERCEPTUAL, flags);
    if (source)
        cmsCloseProfile(source);
    if (target)
        cmsCloseProfile(target);
    return self->handle;
}

void pt_color_transform_close(pt_color_transform *self) {
    if (self->handle)
        cmsDeleteTransform(self->handle);
    self->handle = NULL;
}

static bool is_nodata(const pt_color_transform *self, double value) {
    return self->has_nodata && (value == self->nodata || (isnan(value) && isnan(self->nodata)));
}

/* False for a missing pixel. */
static bool load_pixel(const pt_color_transform *self, uint16_t *colors, const void *row, size_t x,
                       size_t *clamped) {
    size_t count = count_colors(self->from.color), missing = 0, outside = 0;
    double shares[MOST_COLORS] = {0};
    for (size_t c = 0; c < count; c++) {
        double value = pt_sample_load(row, self->from.type, x * self->from.channels + c);
        missing += is_nodata(self, value);
        shares[c] = fmin(fmax(value / self->white, 0), 1);
        outside += shares[c] != value / self->white;
    }
    for (size_t c = 0; c < count - self->from_bare_inks; c++) {
        double share = self->from_bare_inks ? (1 - shares[c]) * (1 - shares[3]) : shares[c];
        colors[c] = (uint16_t)rint(share * UINT16_MAX);
    }
    *clamped += missing == count ? 0 : outside;
    return missing < count;
}

static void store_pixel(const pt_color_transform *self, void *row, size_t x, const uint16_t *colors,
                        bool is_valid) {
    pt_type type = self->to.type;
    size_t count = count_colors(self->to.color), first = x * self->to.channels, missing = 0;
    for (size_t c = 0; c < count; c++) {
        double value = colors[c] * self->white / UINT16_MAX;
        pt_sample_store(row, type, first + c,
                        !is_valid                ? self->nodata
                        : pt_type_is_float(type) ? value
                                                 : rint(value));
        missing += is_nodata(self, pt_sample_load(row, type, first + c));
    }
    /* A valid pixel that lands on the no-data value moves one step off it. */
    double step = pt_type_is_float(type) ? self->white / UINT16_MAX : 1;
    if (is_valid && missing == count)
        pt_sample_store(row, type, first, self->nodata + (self->nodata > 0 ? -step : step));
}

static size_t convert_run(const pt_color_transform *self, void *to, const void *from, size_t first,
                          size_t count) {
    size_t in = count_colors(self->from.color) - self->from_bare_inks;
    size_t out = count_colors(self->to.color), clamped = 0;
    uint16_t before[RUN_PIXELS * MOST_COLORS] = {0}, after[RUN_PIXELS * MOST_COLORS];
    bool is_valid[RUN_PIXELS];
    for (size_t i = 0; i < count; i++)
        is_valid[i] = load_pixel(self, before + i * in, from, first + i, &clamped);
    cmsDoTransform(self->handle, before, after, (cmsUInt32Number)count);
    for (size_t i = 0; i < count; i++)
        store_pixel(self, to, first + i, after + i * out, is_valid[i]);
    return clamped;
}

size_t pt_color_transform_row(const pt_color_transform *self, void *to, const void *from) {
    size_t width = self->from.width, size = pt_type_size(self->from.type), clamped = 0;
    if (self->is_direct)
        cmsDoTransform(self->handle, from, to, (cmsUInt32Number)width);
    for (size_t x = 0; !self->is_direct && x < width; x += RUN_PIXELS)
        clamped += convert_run(self, to, from, x, pt_min(RUN_PIXELS, width - x));
    for (size_t x = 1; self->from.alpha && x <= width; x++)
        memcpy((uint8_t *)to + (x * self->to.channels - 1) * size,
               (const uint8_t *)from + (x * self->from.channels - 1) * size, size);
    return clamped;
}
