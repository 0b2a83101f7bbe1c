/* Exact access to samples of every type, for the oracles of pooling and sums. */
#ifndef PT_TESTS_PARITY_SAMPLES_H
#define PT_TESTS_PARITY_SAMPLES_H

#include <math.h>

#include "harness.h"

/* Whether to try only some variants of the kernels, as each costs a build. */
static inline bool samples_builds(const check *t) {
    return t->small || (pt_queue_device(t->queue) && t->effort == 1);
}

static inline size_t sample_count(const picture *image) {
    return image->format.width * image->format.height * image->format.channels;
}

static inline __int128 whole_sample(const picture *image, size_t index) {
    size_t bytes = pt_type_size(image->format.type);
    __int128 value = bytes == 1   ? ((const uint8_t *)image->pixels)[index]
                     : bytes == 2 ? ((const uint16_t *)image->pixels)[index]
                     : bytes == 4 ? ((const uint32_t *)image->pixels)[index]
                                  : ((const uint64_t *)image->pixels)[index];
    __int128 range = (__int128)1 << 8 * bytes;
    return pt_type_is_signed(image->format.type) && value >= range / 2 ? value - range : value;
}

static inline void set_whole_sample(const picture *image, size_t index, __int128 value) {
    size_t bytes = pt_type_size(image->format.type);
    if (bytes == 1)
        ((uint8_t *)image->pixels)[index] = value;
    else if (bytes == 2)
        ((uint16_t *)image->pixels)[index] = value;
    else if (bytes == 4)
        ((uint32_t *)image->pixels)[index] = value;
    else
        ((uint64_t *)image->pixels)[index] = value;
}

static inline double real_sample(const picture *image, size_t index) {
    return image->format.type == PT_F32 ? ((const float *)image->pixels)[index]
                                        : ((const double *)image->pixels)[index];
}

/* NaN becomes the canonical one. */
static inline void set_real_sample(const picture *image, size_t index, double value) {
    if (image->format.type == PT_F32)
        ((float *)image->pixels)[index] = isnan(value) ? NAN : (float)value;
    else
        ((double *)image->pixels)[index] = isnan(value) ? (double)NAN : value;
}

static inline pt_type total_type(pt_type type) {
    return pt_type_is_float(type) ? PT_F64 : pt_type_is_signed(type) ? PT_I64 : PT_U64;
}

static inline bool total_fits(__int128 total, pt_type type) {
    return pt_type_is_signed(type) ? total == (int64_t)total : total == (uint64_t)total;
}

static inline void expect_overflow_unless(check *t, bool fits, const outcome *result) {
    if (result->status != (fits ? PT_OK : PT_ERROR_LIMIT))
        check_fail(t, "%s", result->status ? result->message : "an overflow went unnoticed");
}

/* Scales 64-bit integers down, so that their totals fit. */
static inline void leave_room_for_sums(const picture *image) {
    if (image->format.type == PT_U64 || image->format.type == PT_I64)
        for (size_t i = 0; i < sample_count(image); i++)
            set_whole_sample(image, i, whole_sample(image, i) / (1 << 22));
}

#endif
