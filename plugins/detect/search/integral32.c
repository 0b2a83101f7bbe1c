#include "detect/search/integral32.h"

#include <pixtally/kernel.h>

#include "base/simd.h"
#include "base/sizes.h"

#if PT_X86
#include <immintrin.h>
#endif

extern const pt_program pt_program_integral32;

/* As in the kernels. */
enum { STRIP_ROWS = 16, SCAN_COLUMNS = 8 };

#if PT_X86

/* Takes a multiple of 8 pixels, and returns their total. */
PT_TARGET_AVX2 static uint32_t add_prefixes_avx2(uint32_t *sums, const uint32_t *above,
                                                 const uint8_t *pixels, size_t count,
                                                 bool squared) {
    __m256i before = _mm256_setzero_si256(), last = _mm256_set1_epi32(7);
    for (size_t x = 0; x < count; x += 8) {
        __m256i values = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)(pixels + x)));
        if (squared)
            values = _mm256_madd_epi16(values, values);
        values = _mm256_add_epi32(values, _mm256_slli_si256(values, 4));
        values = _mm256_add_epi32(values, _mm256_slli_si256(values, 8));
        __m256i ends = _mm256_shuffle_epi32(values, 0xff);
        values = _mm256_add_epi32(values, _mm256_permute2x128_si256(ends, ends, 0x08));
        __m256i rest = _mm256_add_epi32(before, _mm256_loadu_si256((const __m256i *)(above + x)));
        _mm256_storeu_si256((__m256i *)(sums + x), _mm256_add_epi32(values, rest));
        before = _mm256_add_epi32(before, _mm256_permutevar8x32_epi32(values, last));
    }
    return (uint32_t)_mm256_cvtsi256_si32(before);
}

#endif

void pt_integral32_row(uint32_t *sums, const uint32_t *above, const uint8_t *pixels, size_t count,
                       bool squared) {
    size_t x = 0;
    uint32_t total = 0;
#if PT_X86
    if (pt_simd_level() >= PT_SIMD_AVX2) {
        x = count / 8 * 8;
        total = add_prefixes_avx2(sums, above, pixels, x, squared);
    }
#endif
    for (; x < count; x++) {
        total += squared ? (uint32_t)pixels[x] * pixels[x] : pixels[x];
        sums[x] = above[x] + total;
    }
}

PT_INLINE void add_row_body(uint32_t *restrict totals, const uint8_t *restrict pixels, size_t count,
                            bool squared) {
    for (size_t x = 0; x < count; x++)
        totals[x] += squared ? (uint32_t)pixels[x] * pixels[x] : pixels[x];
}

PT_VECTORIZE(add_row, (uint32_t * totals, const uint8_t *pixels, size_t count, bool squared),
             (totals, pixels, count, squared))

typedef struct host_job {
    const pt_band *sums, *pixels;
    bool squared;
    uint64_t strip_rows;
    uint32_t *seeds; /* for each strip, the row above it */
} host_job;

static void total_strip(void *user, size_t strip, unsigned worker) {
    (void)worker;
    const host_job *job = user;
    size_t width = job->pixels->format.width;
    for (uint64_t y = strip * job->strip_rows; y < (strip + 1) * job->strip_rows; y++)
        add_row(job->seeds + (strip + 1) * width, pt_band_row(job->pixels, job->pixels->top + y),
                width, job->squared);
}

static void fill_strip(void *user, size_t strip, unsigned worker) {
    (void)worker;
    const host_job *job = user;
    size_t width = job->pixels->format.width;
    const uint32_t *above = job->seeds + strip * width;
    uint64_t end = pt_min((strip + 1) * job->strip_rows, job->pixels->rows);
    for (uint64_t y = strip * job->strip_rows; y < end; y++) {
        uint32_t *row = pt_band_row(job->sums, job->sums->top + y);
        pt_integral32_row(row, above, pt_band_row(job->pixels, job->pixels->top + y), width,
                          job->squared);
        above = row;
    }
}

static void integrate_on_host(pt_queue *queue, const pt_band *sums, const pt_band *pixels,
                              bool squared) {
    pt_context *context = pt_queue_context(queue);
    size_t width = pixels->format.width;
    uint64_t share = pt_divide_up(pixels->rows, pt_context_threads(context));
    host_job job = {sums, pixels, squared, pt_max(share, pt_divide_up(64 * PT_KIB, width)), NULL};
    size_t strips = pt_divide_up(pixels->rows, job.strip_rows);
    job.seeds = pt_alloc_zeroed(strips * width, sizeof *job.seeds, pt_queue_error(queue));
    if (!job.seeds)
        return;
    pt_parallel_for(context, strips - 1, total_strip, &job);
    for (uint32_t *seed = job.seeds + width; seed < job.seeds + strips * width; seed += width) {
        const uint32_t *above = seed - width;
        uint32_t total = 0;
        for (size_t x = 0; x < width; x++) {
            total += seed[x];
            seed[x] = above[x] + total;
        }
    }
    pt_parallel_for(context, strips, fill_strip, &job);
    pt_free(job.seeds);
}

static pt_kernel *kernel_named(pt_queue *queue, const char *name) {
    return pt_kernel_get(queue, &pt_program_integral32, name, NULL, NULL);
}

void pt_integral32(pt_queue *queue, const pt_band *sums, const pt_band *squares,
                   const pt_band *pixels) {
    if (pt_queue_failed(queue))
        return;
    const pt_device_info *device = pt_queue_device(queue);
    if (!device) {
        integrate_on_host(queue, sums, pixels, false);
        if (squares)
            integrate_on_host(queue, squares, pixels, true);
        return;
    }
    size_t group = device->group_size, planes = squares ? 2 : 1;
    uint32_t quads = (uint32_t)pt_divide_up(pixels->format.width, 4), rows = (uint32_t)pixels->rows;
    uint32_t strips = (uint32_t)pt_divide_up(rows, STRIP_ROWS);
    pt_buffer *columns = pt_buffer_new(queue, planes * strips * quads * 4 * sizeof(uint32_t));
    PT_LAUNCH(queue, kernel_named(queue, "integral32_total_strips"),
              ((pt_grid){{pt_divide_up((uint64_t)strips * quads, group), planes}, {group, 1}}),
              PT_BUFFER(columns), PT_BAND(pixels), PT_VALUE(uint32_t, quads),
              PT_VALUE(uint32_t, rows), PT_VALUE(uint32_t, strips));
    PT_LAUNCH(queue, kernel_named(queue, "integral32_scan_strips"),
              ((pt_grid){{pt_divide_up(quads, SCAN_COLUMNS), planes}, {group, 1}}),
              PT_BUFFER(columns), PT_VALUE(uint32_t, quads), PT_VALUE(uint32_t, strips));
    PT_LAUNCH(queue, kernel_named(queue, "integral32_fill_strips"),
              ((pt_grid){{strips, planes}, {group, 1}}), PT_BAND(sums), PT_BAND(squares),
              PT_BUFFER(columns), PT_BAND(pixels), PT_VALUE(uint32_t, quads),
              PT_VALUE(uint32_t, rows));
    pt_buffer_free(queue, &columns);
}
