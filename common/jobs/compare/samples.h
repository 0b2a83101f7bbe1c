/* Bringing the pixels of two images into one form. */
#ifndef PT_JOBS_COMPARE_SAMPLES_H
#define PT_JOBS_COMPARE_SAMPLES_H

#include <pixtally/format.h>

typedef struct compare_form {
    pt_format format;
    pt_type units; /* the deeper type; `format` has doubles where that cannot hold both sides */
} compare_form;

/* False if their channels have no common form. Sizes are those of `a`. */
bool compare_form_of(const pt_format *a, const pt_format *b, compare_form *form);

/* Converts one row. */
void compare_widen(const pt_format *from, const void *row, const compare_form *to, void *wide);

double compare_sample(pt_type type, const void *row, size_t index);

#endif
