/* Pixels from one ICC profile to another, with the perceptual intent. Samples keep their type and
 * level of white, alpha its value, and missing pixels stay missing. */
#ifndef PT_BASE_COLOR_TRANSFORM_H
#define PT_BASE_COLOR_TRANSFORM_H

#include <pixtally/meaning.h>

#include "base/profile.h"

typedef struct pt_color_transform {
    void *handle; /* NULL while it is closed */
    pt_format from, to;
    double white, nodata;
    bool has_nodata;
    bool from_bare_inks; /* CMYK without a profile, which is taken for the complement of sRGB */
    bool is_direct;      /* Little CMS can read and write the samples as they are */
} pt_color_transform;

/* The format of an image once it has these colours. */
pt_format pt_format_with_color(const pt_format *format, pt_color color);

/* After pt_profiles_load. False if a profile is damaged, or not for the colours on its side. */
bool pt_color_transform_open(pt_color_transform *self, const pt_format *format,
                             const pt_meaning *meaning, pt_profile from, pt_color color,
                             pt_profile to);

/* Returns how many samples lay outside 0 to white, and were clamped. Thread-safe. */
size_t pt_color_transform_row(const pt_color_transform *self, void *to, const void *from);

void pt_color_transform_close(pt_color_transform *self);

#endif
