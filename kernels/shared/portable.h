/* The few names that let a header in this folder be both C and OpenCL C. */
#ifndef PT_SHARED_PORTABLE_H
#define PT_SHARED_PORTABLE_H

/* C's loops vectorize only then, and Rusticl's CPU driver can crash on what it leaves as a call. */
#define PT_SHARED static inline __attribute__((always_inline))

#ifdef __OPENCL_VERSION__

#define PT_GLOBAL global
#define pt_float_bits as_uint
#define pt_bits_float as_float
#define pt_rintf rint
#define pt_floorf floor

#else

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define PT_GLOBAL
#define pt_rintf rintf
#define pt_floorf floorf

PT_SHARED uint32_t pt_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PT_SHARED float pt_bits_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif

/* Every NaN that a filter makes has these bits. */
#define PT_NAN_BITS 0x7fc00000U
#define PT_NAN64_BITS 0x7ff8000000000000UL

/* Keys order as their floats do, with -0 below +0. */
PT_SHARED uint32_t pt_float_key(uint32_t bits) {
    return bits ^ ((uint32_t)((int32_t)bits >> 31) | 0x80000000U);
}

PT_SHARED uint32_t pt_key_bits(uint32_t key) {
    return key ^ ((uint32_t)((int32_t)~key >> 31) | 0x80000000U);
}

#endif
