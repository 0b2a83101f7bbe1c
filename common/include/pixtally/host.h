/* Host resources for plugins and codecs: memory, threads and vector units. All thread-safe. */
#ifndef PIXTALLY_HOST_H
#define PIXTALLY_HOST_H

#include <pixtally/context.h>

PT_BEGIN_DECLS

/* `count * size` bytes aligned to 64, with 64 more behind them that vector code may read.
 * Overflow is an error. The caller frees the result with pt_free, which takes NULL too. */
PT_API void *pt_alloc(size_t count, size_t size, pt_error **error);
PT_API void *pt_alloc_zeroed(size_t count, size_t size, pt_error **error);
PT_API void pt_free(void *memory);

/* Like realloc: on failure `memory` stays valid. Growth is amortised. */
PT_API void *pt_resize(void *memory, size_t count, size_t size, pt_error **error);

/* A formatted string, freed with pt_free. */
PT_API char *pt_print(pt_error **error, const char *format, ...) PT_PRINTF(2, 3);

/* Passes a line to the context's log function. */
PT_API void pt_context_log(pt_context *context, pt_log_level level, const char *format, ...)
    PT_PRINTF(3, 4);

/* Claims part of the memory budget for data that could go to disk instead; false if it does not
 * fit. Give it back with pt_context_release. */
PT_API bool pt_context_reserve(pt_context *context, uint64_t bytes);
PT_API void pt_context_release(pt_context *context, uint64_t bytes);

/* The size of one working buffer. A run may hold a few per stage without reserving them. It
 * follows the threads, the budget and the runs under way, so no result may depend on it. */
PT_API size_t pt_context_band_bytes(const pt_context *context);

/* `worker` is below pt_context_threads, and no two tasks of one call hold it at once. */
typedef void (*pt_task)(void *user, size_t index, unsigned worker);

/* Runs tasks 0 to count - 1, started in order, on this thread and any idle ones. Tasks may call it
 * in turn, but must not wait for a later task. They run in the default floating-point mode. */
PT_API void pt_parallel_for(pt_context *context, size_t count, pt_task task, void *user);

typedef void (*pt_range_task)(void *user, size_t first, size_t end, unsigned worker);

/* Splits `count` items, each costing about as much as touching `item_bytes`, into ranges that are
 * worth waking a thread for. */
PT_API void pt_parallel_ranges(pt_context *context, size_t count, size_t item_bytes,
                               pt_range_task task, void *user);

typedef enum pt_simd {
    PT_SIMD_BASE,
    PT_SIMD_AVX2,   /* with BMI1, BMI2 and POPCNT */
    PT_SIMD_AVX512, /* F, BW, DQ, VL, VBMI and VBMI2 */
} pt_simd;

/* The best level that this processor has. PIXTALLY_SIMD=base, avx2 or avx512 lowers it. */
PT_API pt_simd pt_simd_level(void);

PT_END_DECLS

#endif
