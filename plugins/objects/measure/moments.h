/* Exact sums of samples and of their squares, as integers of several 64-bit limbs. So the order in
 * which parts are added never shows, and a deviation loses nothing to cancellation. Signed integers
 * count from their lowest value, and floats in units of their smallest. */
#ifndef PT_PLUGINS_OBJECTS_MOMENTS_H
#define PT_PLUGINS_OBJECTS_MOMENTS_H

#include "objects/pixel_rule.h"

/* About one channel of one object. It starts as zeros. */
typedef struct pt_moments {
    uint64_t count;
    uint64_t least, greatest; /* keys that order as samples do; the first is a complement */
    uint64_t limbs[];         /* of the sum, lowest first, and then of the squares */
} pt_moments;

typedef struct pt_moment_rule {
    pt_pixel_rule pixels;
    pt_type type;
    uint32_t channels; /* that are measured */
    uint32_t sum_limbs, square_limbs;
    size_t words; /* in a pt_moments */
    uint64_t sign_bit;
    size_t lanes_end; /* runs that end here or before are added 16 samples at a time */
} pt_moment_rule;

pt_moment_rule pt_moment_rule_of(const pt_format *format, const pt_meaning *meaning);

/* `words` holds the moments of each channel in turn. */
void pt_moments_add(const pt_moment_rule *rule, uint64_t *words, const void *row, size_t start,
                    size_t end);

void pt_moments_merge(const pt_moment_rule *rule, pt_moments *to, const pt_moments *from);

/* All but the sums are NaN without a sample. */
typedef struct pt_statistics {
    double mean, deviation, least, greatest;
    union {
        double real;
        uint64_t whole; /* signed if the samples are */
    } sum;
} pt_statistics;

/* False if a sum of integers does not fit in 64 bits. */
bool pt_moments_describe(const pt_moment_rule *rule, const pt_moments *moments,
                         pt_statistics *result);

#endif
