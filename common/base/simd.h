/* Compiling one loop for several vector units, and choosing at run time. */
#ifndef PT_BASE_SIMD_H
#define PT_BASE_SIMD_H

#include <pixtally/host.h>

#define PT_INLINE static inline __attribute__((always_inline))

/* PT_VECTORIZE(name, (parameters), (arguments)) defines `static void name(parameters)`, which runs
 * the PT_INLINE function `name_body` as compiled for the best level. Intrinsics go under
 * `#if PT_X86`, in functions marked with a target and chosen by pt_simd_level. */
#if defined(__x86_64__)
#define PT_X86 1
/* FMA is left out on purpose: it would change bits. */
#define PT_TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define PT_TARGET_AVX512                                                                           \
    __attribute__((                                                                                \
        target("avx2,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2")))
#define PT_VECTORIZE(name, parameters, arguments)                                                  \
    PT_TARGET_AVX512 static void name##_for_avx512 parameters {                                    \
        name##_body arguments;                                                                     \
    }                                                                                              \
    PT_TARGET_AVX2 static void name##_for_avx2 parameters {                                        \
        name##_body arguments;                                                                     \
    }                                                                                              \
    static void name parameters {                                                                  \
        pt_simd simd_level = pt_simd_level();                                                      \
        if (simd_level == PT_SIMD_AVX512)                                                          \
            name##_for_avx512 arguments;                                                           \
        else if (simd_level == PT_SIMD_AVX2)                                                       \
            name##_for_avx2 arguments;                                                             \
        else                                                                                       \
            name##_body arguments;                                                                 \
    }
#else
#define PT_X86 0
#define PT_VECTORIZE(name, parameters, arguments)                                                  \
    static void name parameters {                                                                  \
        name##_body arguments;                                                                     \
    }
#endif

#endif
