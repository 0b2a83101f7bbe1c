#include "primitives/white/presence.h"

#include "base/simd.h"

pt_presence pt_presence_of(const pt_format *format, const pt_meaning *meaning, uint32_t bands) {
    pt_presence rule = {.has_alpha = format->alpha};
    bool can_occur = format->type == PT_F32 || meaning->nodata == floor(meaning->nodata);
    if (!(meaning->flags & PT_MEANING_NODATA) || !can_occur)
        return rule;
    uint32_t colors = (1U << (format->channels - format->alpha)) - 1;
    rule.nodata = (float)meaning->nodata;
    rule.needs_all = format->color != PT_BANDS;
    rule.compared = rule.needs_all ? colors : colors & bands;
    return rule;
}

PT_INLINE void flag_pixels(uint8_t *restrict flags, const void *restrict pixels, size_t count,
                           pt_presence rule, pt_type type, size_t channels) {
    if (!rule.compared) {
        for (size_t x = 0; x < count; x++)
            flags[x] = pt_sample_load_float(pixels, type, (x + 1) * channels - 1) != 0;
        return;
    }
    for (size_t x = 0; x < count; x++) {
        uint32_t matches = 0;
        for (size_t c = 0; c < channels; c++)
            matches |= pt_matches_nodata(rule, pt_sample_load_float(pixels, type, x * channels + c))
                       << c;
        flags[x] = (uint8_t)pt_pixel_is_present(
            rule, matches, pt_sample_load_float(pixels, type, (x + 1) * channels - 1));
    }
}

PT_INLINE void flag_type(uint8_t *flags, const void *pixels, size_t count, pt_presence rule,
                         pt_type type, size_t channels) {
    if (channels == 1)
        flag_pixels(flags, pixels, count, rule, type, 1);
    else if (channels == 2)
        flag_pixels(flags, pixels, count, rule, type, 2);
    else if (channels == 3)
        flag_pixels(flags, pixels, count, rule, type, 3);
    else
        flag_pixels(flags, pixels, count, rule, type, 4);
}

PT_INLINE void flag_body(uint8_t *flags, const void *pixels, size_t count, const pt_format *format,
                         pt_presence rule) {
    if (format->type == PT_U8)
        flag_type(flags, pixels, count, rule, PT_U8, format->channels);
    else if (format->type == PT_U16)
        flag_type(flags, pixels, count, rule, PT_U16, format->channels);
    else if (format->type == PT_I16)
        flag_type(flags, pixels, count, rule, PT_I16, format->channels);
    else
        flag_type(flags, pixels, count, rule, PT_F32, format->channels);
}

PT_VECTORIZE(flag,
             (uint8_t * flags, const void *pixels, size_t count, const pt_format *format,
              pt_presence rule),
             (flags, pixels, count, format, rule))

void pt_presence_flags(uint8_t *flags, const void *pixels, size_t count, const pt_format *format,
                       pt_presence rule) {
    if (pt_presence_matters(rule))
        flag(flags, pixels, count, format, rule);
    else
        memset(flags, 1, count);
}
