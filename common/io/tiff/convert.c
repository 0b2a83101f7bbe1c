/* From decoded TIFF rows to delivered pixels. */
#include <string.h>

#include "io/samples.h"
#include "io/tiff/page.h"

/* One plane's row unpacked, then a row of palette indices. */
size_t pt_tiff_scratch_bytes(const pt_tiff_page *tiff) {
    size_t pixels = pt_min(tiff->block_width, tiff->format.width);
    return 2 * pt_round_up(pixels * tiff->samples * pt_type_size(tiff->type), 64);
}

static bool is_packed(const pt_tiff_page *tiff) {
    return tiff->bits != 8 * pt_type_size(tiff->type);
}

static void unpack(const pt_tiff_page *tiff, uint8_t *to, const uint8_t *from, size_t count) {
    size_t size = pt_type_size(tiff->type);
    if (!is_packed(tiff)) {
        memcpy(to, from, count * size);
    } else if (pt_type_is_float(tiff->type)) {
        pt_widen_floats(to, from, count, tiff->bits);
    } else {
        pt_unpack_bits(to, size, from, count, tiff->bits);
        if (tiff->differences)
            pt_sum_differences(to, size, count, tiff->samples / tiff->planes, tiff->bits);
        if (tiff->scaled)
            pt_scale_bits(to, tiff->type, count, tiff->bits);
        else if (!tiff->palette && pt_type_is_signed(tiff->type))
            pt_extend_signs(to, size, count, tiff->bits);
    }
}

static void apply_palette(const pt_tiff_page *tiff, uint8_t *to, const uint8_t *indices,
                          size_t count) {
    const uint16_t *wide = (const uint16_t *)indices;
    uint32_t white = (1u << tiff->bits) - 1;
    for (size_t x = 0, i = 0; x < count; x++, i += tiff->samples, to += tiff->format.channels) {
        memcpy(to, tiff->palette[tiff->bits > 8 ? wide[i] : indices[i]], 3);
        if (tiff->samples == 2)
            to[3] = ((tiff->bits > 8 ? wide[i + 1] : indices[i + 1]) * 255u + white / 2) / white;
    }
}

void pt_tiff_finish_pixels(const pt_tiff_page *tiff, uint8_t *pixels, size_t count) {
    const pt_format *format = &tiff->format;
    uint32_t last = format->channels - 1;
    unsigned full = 8 * (unsigned)pt_type_size(format->type);
    bool is_short =
        is_packed(tiff) && !tiff->scaled && !tiff->palette && !pt_type_is_float(tiff->type);
    pt_move_channel(pixels, format, count, last - tiff->channels_after_alpha, last);
    /* Opaque is the type's largest value, whatever the level of white. */
    if (is_short && format->alpha)
        pt_rescale_channel(pixels, format, count, last, pt_largest_value(format->type, tiff->bits),
                           pt_largest_value(format->type, full));
    if (tiff->lab)
        pt_lab_to_srgb(tiff->lab, (uint16_t *)pixels, count);
    if (tiff->premultiplied)
        pt_unpremultiply(pixels, format, count);
    if (tiff->invert)
        pt_invert_first_channel(pixels, format, count, is_short ? tiff->bits : full);
}

void pt_tiff_convert(const pt_tiff_page *tiff, uint8_t *to, const uint8_t *from, size_t plane_bytes,
                     size_t count, uint8_t *scratch) {
    size_t size = pt_type_size(tiff->type);
    uint8_t *samples = tiff->palette ? scratch + pt_tiff_scratch_bytes(tiff) / 2 : to;
    if (tiff->planes == 1)
        unpack(tiff, samples, from, count * tiff->samples);
    for (size_t plane = 0; tiff->planes > 1 && plane < tiff->planes; plane++) {
        unpack(tiff, scratch, from + plane * plane_bytes, count);
        pt_copy_strided(samples + plane * size, (ptrdiff_t)(size * tiff->samples), scratch,
                        (ptrdiff_t)size, count, size);
    }
    if (tiff->palette)
        apply_palette(tiff, to, samples, count);
    pt_tiff_finish_pixels(tiff, to, count);
}
