/* Bringing the pixels of two images into one form. */
#ifndef PT_JOBS_COMPARE_SAMPLES_H
#define PT_JOBS_COMPARE_SAMPLES_H

#include <pixtally/format.h>

#include "base/simd.h"
#include "shared/any_sample.h"

typedef struct compare_form {
    pt_format format;
    pt_type units; /* the deeper type; `format` has doubles where that cannot hold both sides */
} compare_form;

/* False if their channels have no common form. Sizes are those of `a`. */
bool compare_form_of(const pt_format *a, const pt_format *b, compare_form *form);

/* Converts one row. */
void compare_widen(const pt_format *from, const void *row, const compare_form *to, void *wide);

/* The values shown as black and white, as shares of the type's white. */
typedef struct compare_range {
    double low, high;
} compare_range;

#define COMPARE_FULL_RANGE ((compare_range){0, 1})

/* Data whose highest value is below this share of white is dim, like 12 bits in 16. */
#define COMPARE_DIM 0.25

/* From samples to 8-bit colours. Of bands, it shows the first three. */
typedef struct compare_shading {
    pt_format format;
    double scale, shift, alpha_scale;
    bool is_plain; /* the samples are such colours already */
} compare_shading;

compare_shading compare_shading_of(const compare_form *form, compare_range range);
void compare_shade(const compare_shading *shading, const void *pixels, size_t count, uint8_t *rgba);

#endif
