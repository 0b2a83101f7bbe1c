/* Single samples of any type, as floats or doubles. Types are numbered as in pt_type. */
#ifndef PT_SHARED_ANY_SAMPLE_H
#define PT_SHARED_ANY_SAMPLE_H

#include "shared/doubles.h"

#define PT_FIRST_FLOAT_TYPE 8

/* clang-format off */
#define PT_RETURN_INTEGER_SAMPLE(as)                              \
    case 0: return (as)((PT_GLOBAL const uint8_t *)row)[at];      \
    case 1: return (as)((PT_GLOBAL const int8_t *)row)[at];       \
    case 2: return (as)((PT_GLOBAL const uint16_t *)row)[at];     \
    case 3: return (as)((PT_GLOBAL const int16_t *)row)[at];      \
    case 4: return (as)((PT_GLOBAL const uint32_t *)row)[at];     \
    case 5: return (as)((PT_GLOBAL const int32_t *)row)[at];      \
    case 6: return (as)((PT_GLOBAL const uint64_t *)row)[at];     \
    case 7: return (as)((PT_GLOBAL const int64_t *)row)[at]
/* clang-format on */

/* It rounds once, and needs no doubles but for samples that are. */
PT_SHARED float pt_sample_load_float(PT_GLOBAL const void *row, uint32_t type, size_t at) {
    switch (type) {
        PT_RETURN_INTEGER_SAMPLE(float);
#if PT_HAS_DOUBLES
    case 9:
        return (float)((PT_GLOBAL const double *)row)[at];
#endif
    default:
        return ((PT_GLOBAL const float *)row)[at];
    }
}

#if PT_HAS_DOUBLES

PT_SHARED double pt_sample_load(PT_GLOBAL const void *row, uint32_t type, size_t at) {
    switch (type) {
        PT_RETURN_INTEGER_SAMPLE(double);
    case 8:
        return ((PT_GLOBAL const float *)row)[at];
    default:
        return ((PT_GLOBAL const double *)row)[at];
    }
}

/* For an integer type the value is whole and in range. A 64-bit maximum rounds up as a double. */
PT_SHARED void pt_sample_store(PT_GLOBAL void *row, uint32_t type, size_t at, double value) {
    if (type < 2)
        ((PT_GLOBAL uint8_t *)row)[at] = (uint8_t)(int32_t)value;
    else if (type < 4)
        ((PT_GLOBAL uint16_t *)row)[at] = (uint16_t)(int32_t)value;
    else if (type < 6)
        ((PT_GLOBAL uint32_t *)row)[at] = (uint32_t)(int64_t)value;
    else if (type == 6)
        ((PT_GLOBAL uint64_t *)row)[at] = value < 0x1p64 ? (uint64_t)value : ~(uint64_t)0;
    else if (type == 7)
        ((PT_GLOBAL int64_t *)row)[at] = value < 0x1p63 ? (int64_t)value : 0x7fffffffffffffffL;
    else if (type == 8)
        ((PT_GLOBAL uint32_t *)row)[at] =
            value == value ? pt_float_bits((float)value) : PT_NAN_BITS;
    else
        ((PT_GLOBAL uint64_t *)row)[at] = pt_canonical_bits(value);
}

#endif

#endif
