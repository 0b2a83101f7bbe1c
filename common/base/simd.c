#include "base/simd.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static pt_simd supported(void) {
#if PT_X86
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") ||
        !__builtin_cpu_supports("bmi2") || !__builtin_cpu_supports("popcnt"))
        return PT_SIMD_BASE;
    if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vl") || !__builtin_cpu_supports("avx512vbmi") ||
        !__builtin_cpu_supports("avx512vbmi2"))
        return PT_SIMD_AVX2;
    return PT_SIMD_AVX512;
#else
    return PT_SIMD_BASE;
#endif
}

pt_simd pt_simd_level(void) {
    static atomic_int known = -1;
    int level = atomic_load_explicit(&known, memory_order_relaxed);
    if (level < 0) {
        const char *cap = getenv("PIXTALLY_SIMD");
        level = (int)supported();
        if (cap && strcmp(cap, "base") == 0)
            level = PT_SIMD_BASE;
        else if (cap && strcmp(cap, "avx2") == 0 && level > PT_SIMD_AVX2)
            level = PT_SIMD_AVX2;
        atomic_store_explicit(&known, level, memory_order_relaxed);
    }
    return (pt_simd)level;
}
