#include "base/copy.h"

#include <string.h>

#include "base/simd.h"

#if PT_X86
#include <immintrin.h>

enum { LINE = 64 };

PT_TARGET_AVX2 static void stream(char *to, const char *from, size_t bytes) {
    size_t head = pt_min(-(uintptr_t)to % LINE, bytes), end = bytes - (bytes - head) % LINE;
    memcpy(to, from, head);
    for (size_t i = head; i < end; i += sizeof(__m256i))
        _mm256_stream_si256((__m256i *)(to + i), _mm256_loadu_si256((const __m256i *)(from + i)));
    memcpy(to + end, from + end, bytes - end);
    _mm_sfence();
}
#endif

static void copy_bytes(char *to, const char *from, size_t bytes, bool past_cache) {
#if PT_X86
    if (past_cache && bytes >= PT_KIB && pt_simd_level() >= PT_SIMD_AVX2) {
        stream(to, from, bytes);
        return;
    }
#endif
    (void)past_cache;
    memcpy(to, from, bytes);
}

void pt_copy_row_range(void *user, size_t first, size_t end, unsigned worker) {
    const pt_row_copy *copy = user;
    bool packed = copy->to_pitch == copy->row_bytes && copy->from_pitch == copy->row_bytes;
    size_t step = packed ? end - first : 1;
    (void)worker;
    for (size_t y = first; y < end; y += step)
        copy_bytes((char *)copy->to + y * copy->to_pitch,
                   (const char *)copy->from + y * copy->from_pitch, step * copy->row_bytes,
                   copy->past_cache);
}
