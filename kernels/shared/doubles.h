/* The bits of doubles, for headers that are both C and OpenCL C. */
#ifndef PT_SHARED_DOUBLES_H
#define PT_SHARED_DOUBLES_H

#include "shared/portable.h"

#define PT_SIGN64_BIT 0x8000000000000000UL
#define PT_INFINITY64_BITS 0x7ff0000000000000UL

#ifdef __OPENCL_VERSION__

#define PT_HAS_DOUBLES HAS_FP64
#define pt_double_bits as_ulong
#define pt_bits_double as_double

#else

#define PT_HAS_DOUBLES 1

PT_SHARED uint64_t pt_double_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PT_SHARED double pt_bits_double(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif

#if PT_HAS_DOUBLES
PT_SHARED uint64_t pt_canonical_bits(double value) {
    return value == value ? pt_double_bits(value) : PT_NAN64_BITS;
}
#endif

#endif
