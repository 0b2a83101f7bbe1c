/* Arithmetic on a histogram, in bins. These functions are pure. */
#ifndef PT_PRIMITIVES_THRESHOLD_CLASSES_H
#define PT_PRIMITIVES_THRESHOLD_CLASSES_H

#include <stdbool.h>
#include <stdint.h>

/* About some neighbouring bins. */
typedef struct pt_bin_class {
    uint64_t pixels;
    uint32_t first, last, levels; /* of the bins that are not empty */
    uint32_t step;                /* the least distance between two of those */
    double mean, variance;
} pt_bin_class;

pt_bin_class pt_bin_class_of(const uint64_t *counts, uint32_t first, uint32_t end);

/* The last bin of Otsu's dark class. `all` has two levels or more. */
uint32_t pt_otsu_bin(const uint64_t *counts, const pt_bin_class *all);

/* Whether a cut after bin `cut` parts nothing but noise of this deviation. */
bool pt_cuts_noise(const uint64_t *counts, const pt_bin_class *all, uint32_t cut, double noise,
                   bool starts_at_zero);

#endif
