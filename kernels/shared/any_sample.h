/* Single samples of any type, as doubles. Types are numbered as in pt_type. */
#ifndef PT_SHARED_ANY_SAMPLE_H
#define PT_SHARED_ANY_SAMPLE_H

#include "shared/doubles.h"

#define PT_FIRST_FLOAT_TYPE 8

PT_SHARED double pt_sample_load(PT_GLOBAL const void *row, uint32_t type, size_t at) {
    switch (type) {
    case 0:
        return ((PT_GLOBAL const uint8_t *)row)[at];
    case 1:
        return ((PT_GLOBAL const int8_t *)row)[at];
    case 2:
        return ((PT_GLOBAL const uint16_t *)row)[at];
    case 3:
        return ((PT_GLOBAL const int16_t *)row)[at];
    case 4:
        return ((PT_GLOBAL const uint32_t *)row)[at];
    case 5:
        return ((PT_GLOBAL const int32_t *)row)[at];
    case 6:
        return (double)((PT_GLOBAL const uint64_t *)row)[at];
    case 7:
        return (double)((PT_GLOBAL const int64_t *)row)[at];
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
