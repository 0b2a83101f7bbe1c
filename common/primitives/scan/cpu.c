#include "primitives/scan/cpu.h"

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/scan/arrays.h"

#if PT_X86
#include <immintrin.h>
#endif

/* Values a task: they stay in the second-level cache between their total and their scan. */
#define PART 32768

typedef struct scan_job {
    void *to;
    const void *from;
    pt_type type; /* PT_U32, PT_I32 or PT_U64 */
    bool wide;
    bool exclusive;
} scan_job;

PT_INLINE uint64_t value_at(const void *from, pt_type type, size_t at) {
    return type == PT_U32   ? ((const uint32_t *)from)[at]
           : type == PT_I32 ? (uint64_t)((const int32_t *)from)[at]
                            : ((const uint64_t *)from)[at];
}

PT_INLINE uint64_t total_as(const void *from, pt_type type, size_t first, size_t end) {
    uint64_t total = 0;
    for (size_t at = first; at < end; at++)
        total += value_at(from, type, at);
    return total;
}

PT_INLINE void add_up_body(const scan_job *job, size_t first, size_t end, uint64_t *total) {
    *total = job->type == PT_U32   ? total_as(job->from, PT_U32, first, end)
             : job->type == PT_I32 ? total_as(job->from, PT_I32, first, end)
                                   : total_as(job->from, PT_U64, first, end);
}
PT_VECTORIZE(add_up, (const scan_job *job, size_t first, size_t end, uint64_t *total),
             (job, first, end, total))

#if PT_X86
/* These two scan the whole vectors from `at` on, and return where they stopped. */
PT_TARGET_AVX2 static size_t scan_narrow(scan_job job, size_t at, size_t end, uint64_t *sum) {
    __m256i carry = _mm256_set1_epi32((int)*sum);
    for (; at + 8 <= end; at += 8) {
        __m256i values = _mm256_loadu_si256((const void *)((const uint32_t *)job.from + at));
        __m256i sums = _mm256_add_epi32(values, _mm256_slli_si256(values, 4));
        sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 8));
        __m256i halves = _mm256_shuffle_epi32(sums, 0xff);
        sums = _mm256_add_epi32(sums, _mm256_permute2x128_si256(halves, halves, 0x08));
        __m256i result = job.exclusive ? _mm256_sub_epi32(sums, values) : sums;
        _mm256_storeu_si256((void *)((uint32_t *)job.to + at), _mm256_add_epi32(result, carry));
        carry = _mm256_add_epi32(carry, _mm256_permutevar8x32_epi32(sums, _mm256_set1_epi32(7)));
    }
    *sum = (uint32_t)_mm256_extract_epi32(carry, 0);
    return at;
}

PT_TARGET_AVX2 static size_t scan_wide(scan_job job, size_t at, size_t end, uint64_t *sum) {
    __m256i carry = _mm256_set1_epi64x((long long)*sum);
    for (; at + 4 <= end; at += 4) {
        const void *narrow = (const uint32_t *)job.from + at;
        __m256i values = job.type == PT_U32 ? _mm256_cvtepu32_epi64(_mm_loadu_si128(narrow))
                         : job.type == PT_I32
                             ? _mm256_cvtepi32_epi64(_mm_loadu_si128(narrow))
                             : _mm256_loadu_si256((const void *)((const uint64_t *)job.from + at));
        __m256i sums = _mm256_add_epi64(values, _mm256_slli_si256(values, 8));
        __m256i halves = _mm256_shuffle_epi32(sums, 0xee);
        sums = _mm256_add_epi64(sums, _mm256_permute2x128_si256(halves, halves, 0x08));
        __m256i result = job.exclusive ? _mm256_sub_epi64(sums, values) : sums;
        _mm256_storeu_si256((void *)((uint64_t *)job.to + at), _mm256_add_epi64(result, carry));
        carry = _mm256_add_epi64(carry, _mm256_permute4x64_epi64(sums, 0xff));
    }
    *sum = (uint64_t)_mm256_extract_epi64(carry, 0);
    return at;
}
#endif

static void scan_range(const scan_job *job, size_t at, size_t end, uint64_t sum) {
#if PT_X86
    if (pt_simd_level() >= PT_SIMD_AVX2)
        at = job->wide ? scan_wide(*job, at, end, &sum) : scan_narrow(*job, at, end, &sum);
#endif
    for (; at < end; at++) {
        uint64_t value = value_at(job->from, job->type, at);
        uint64_t result = job->exclusive ? sum : sum + value;
        if (job->wide)
            ((uint64_t *)job->to)[at] = result;
        else
            ((uint32_t *)job->to)[at] = (uint32_t)result;
        sum += value;
    }
}

typedef struct shared_scan {
    scan_job job;
    size_t count;
    pt_relay relay;
} shared_scan;

static void scan_part(void *user, size_t index, unsigned worker) {
    (void)worker;
    shared_scan *shared = user;
    size_t first = index * PART, end = pt_min(first + PART, shared->count);
    uint64_t total;
    add_up(&shared->job, first, end, &total);
    scan_range(&shared->job, first, end, pt_relay_pass(&shared->relay, index, total));
}

void pt_scan_cpu(pt_context *context, pt_array to, pt_array from, size_t count, bool exclusive) {
    scan_job job = {pt_array_host(to), pt_array_host(from),
                    from.type == PT_I64 ? PT_U64 : from.type,
                    pt_type_size(to.type) == sizeof(uint64_t), exclusive};
    if (count <= 4 * PART || pt_context_threads(context) == 1) {
        scan_range(&job, 0, count, 0);
        return;
    }
    shared_scan shared = {job, count, PT_RELAY_START};
    pt_parallel_for(context, pt_divide_up(count, PART), scan_part, &shared);
    pt_relay_end(&shared.relay);
}
