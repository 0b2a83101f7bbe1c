/* Correctly rounded division of counts, which OpenCL's float division is not. */
#ifndef PT_SHARED_QUOTIENT_H
#define PT_SHARED_QUOTIENT_H

#include "shared/portable.h"

/* For a value above 0. */
PT_SHARED int32_t pt_bit_length(uint64_t value) {
#ifdef __OPENCL_VERSION__
    return 64 - (int32_t)clz(value);
#else
    return 64 - __builtin_clzll(value);
#endif
}

/* The float nearest to the quotient, for numbers below 2^62. */
PT_SHARED float pt_float_quotient(uint64_t dividend, uint64_t divisor) {
    if (!dividend)
        return 0;
    int32_t length = pt_bit_length(divisor), exponent = pt_bit_length(dividend) - length;
    if (exponent > 0) {
        divisor <<= exponent;
        length += exponent;
    } else {
        dividend <<= -exponent;
    }
    /* Long division, as many bits at a time as fit, to 26 binary places. */
    uint64_t quotient = 0;
    for (int32_t left = 26, step; left > 0; left -= step) {
        step = left < 64 - length ? left : 64 - length;
        dividend <<= step;
        uint64_t digits = dividend / divisor;
        quotient = (quotient << step) + digits;
        dividend -= digits * divisor;
    }
    float unit = pt_bits_float((uint32_t)(127 + exponent - 26) << 23);
    return (float)(int32_t)(quotient | (dividend != 0)) * unit;
}

#endif
