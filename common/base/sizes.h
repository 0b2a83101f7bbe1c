/* Arithmetic on sizes. */
#ifndef PT_BASE_SIZES_H
#define PT_BASE_SIZES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PT_KIB ((size_t)1 << 10)
#define PT_MIB ((size_t)1 << 20)
#define PT_GIB ((size_t)1 << 30)

#define PT_COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline uint64_t pt_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t pt_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t pt_clamp(uint64_t value, uint64_t low, uint64_t high) {
    return pt_min(pt_max(value, low), high);
}

static inline uint64_t pt_divide_up(uint64_t value, uint64_t unit) {
    return value / unit + (value % unit != 0);
}

static inline uint64_t pt_round_up(uint64_t value, uint64_t unit) {
    return pt_divide_up(value, unit) * unit;
}

/* These saturate, so that an overflow fails whichever limit or allocation comes next. */
static inline uint64_t pt_times(uint64_t a, uint64_t b) {
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline uint64_t pt_plus(uint64_t a, uint64_t b) {
    uint64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

#endif
