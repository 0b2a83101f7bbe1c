#include "primitives/sums/adders.h"

#include "base/simd.h"
#include "base/sizes.h"
#include "shared/exact_sum.h"
#include "shared/wide_integers.h"

#define CACHE_LINE 64
#define UNUSED __attribute__((unused))

/* Eight streams are more than a processor follows well, so each chunk starts with prefetches. */
#define CHUNK_BYTES 256

/* NOLINTBEGIN(bugprone-macro-parentheses): types cannot be put in parentheses */
#define ADDER(name, sample)                                                                        \
    PT_INLINE void name##_body(void *low, void *high, const pt_rows *rows, size_t lanes,           \
                               pt_attempt *attempt) {                                              \
        const void *const *at = rows->starts;                                                      \
        for (size_t first = 0; first < lanes; first += CHUNK_BYTES / sizeof(sample)) {             \
            for (size_t k = 0; k < PT_DEPTH; k++)                                                  \
                for (size_t line = 0; line < CHUNK_BYTES; line += CACHE_LINE)                      \
                    __builtin_prefetch((const char *)at[k] + first * sizeof(sample) +              \
                                       rows->ahead + line);                                        \
            name##_loop(low, high, at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7], first,  \
                        pt_min(lanes, first + CHUNK_BYTES / sizeof(sample)), rows->count,          \
                        attempt);                                                                  \
        }                                                                                          \
    }                                                                                              \
    PT_VECTORIZE(name,                                                                             \
                 (void *low, void *high, const pt_rows *rows, size_t lanes, pt_attempt *attempt),  \
                 (low, high, rows, lanes, attempt))

#define ADDER_LOOP(name, lane, sample)                                                             \
    PT_INLINE void name##_loop(lane *restrict low, lane *restrict high UNUSED, const sample *a,    \
                               const sample *b, const sample *c, const sample *d, const sample *e, \
                               const sample *f, const sample *g, const sample *h, size_t first,    \
                               size_t end, size_t depth UNUSED,                                    \
                               pt_attempt *restrict attempt UNUSED)

#define SUM_OF(F) (F(a[i]) + F(b[i]) + F(c[i]) + F(d[i]) + F(e[i]) + F(f[i]) + F(g[i]) + F(h[i]))

#define NARROW_ADDER(name, sample, wide)                                                           \
    ADDER_LOOP(name, uint64_t, sample) {                                                           \
        for (size_t i = first; i < end; i++)                                                       \
            low[i] += (wide)SUM_OF((wide));                                                        \
    }                                                                                              \
    ADDER(name, sample)

#define WIDE_ADDER(name, HIGH_HALF)                                                                \
    ADDER_LOOP(name, uint64_t, uint64_t) {                                                         \
        for (size_t i = first; i < end; i++) {                                                     \
            low[i] += SUM_OF(pt_low_half);                                                         \
            high[i] += SUM_OF(HIGH_HALF);                                                          \
        }                                                                                          \
    }                                                                                              \
    ADDER(name, uint64_t)

/* A strip of sums stays in registers, for as many rounds as cannot overflow them. */
#define STRIP (8 * PT_PERIOD)
#define ROUNDS 256
#define PREFETCH_BYTES 2048

#define PIXEL_ADDER(name, sample, wide)                                                            \
    PT_INLINE void name##_body(uint64_t *sums, const sample *from, size_t samples,                 \
                               size_t channels) {                                                  \
        for (size_t count; (count = pt_min(samples, ROUNDS * STRIP)); samples -= count) {          \
            wide strip[STRIP] = {0};                                                               \
            for (size_t round = count / STRIP; round--; from += STRIP) {                           \
                for (size_t at = 0; at < sizeof(sample[STRIP]); at += CACHE_LINE)                  \
                    __builtin_prefetch((const char *)from + PREFETCH_BYTES + at);                  \
                for (size_t i = 0; i < STRIP; i++)                                                 \
                    strip[i] += from[i];                                                           \
            }                                                                                      \
            wide rest[STRIP] = {0};                                                                \
            for (size_t i = 0; i < count % STRIP; i++)                                             \
                rest[i] += from[i];                                                                \
            int32_t folded[STRIP / 2];                                                             \
            for (size_t i = 0, j = STRIP / 2; i < STRIP / 2; i++, j++)                             \
                folded[i] = strip[i] + strip[j] + rest[i] + rest[j];                               \
            add_folded(sums, folded, channels);                                                    \
        }                                                                                          \
    }                                                                                              \
    PT_VECTORIZE(name, (uint64_t * sums, const void *pixels, size_t samples, size_t channels),     \
                 (sums, pixels, samples, channels))
/* NOLINTEND(bugprone-macro-parentheses) */

PT_INLINE void add_folded(uint64_t *sums, const int32_t folded[4 * PT_PERIOD], size_t channels) {
    int32_t period[PT_PERIOD];
    for (size_t i = 0; i < PT_PERIOD; i++)
        period[i] = folded[i] + folded[i + PT_PERIOD] + folded[i + 2 * PT_PERIOD] +
                    folded[i + 3 * PT_PERIOD];
    for (size_t c = 0; c < channels; c++) {
        int64_t sum = 0;
        for (size_t i = c; i < PT_PERIOD; i += channels)
            sum += period[i];
        sums[c] += sum;
    }
}

PIXEL_ADDER(add_u8_pixels, uint8_t, uint16_t)
PIXEL_ADDER(add_i8_pixels, int8_t, int16_t)
PIXEL_ADDER(add_u16_pixels, uint16_t, int32_t)
PIXEL_ADDER(add_i16_pixels, int16_t, int32_t)

const pt_pixel_adder pt_pixel_adders[PT_TYPE_COUNT] = {
    [PT_U8] = add_u8_pixels,
    [PT_I8] = add_i8_pixels,
    [PT_U16] = add_u16_pixels,
    [PT_I16] = add_i16_pixels,
};

#define UNSIGNED_HIGH_HALF(value) pt_high_half(value, false)
#define SIGNED_HIGH_HALF(value) pt_high_half(value, true)

NARROW_ADDER(add_u8, uint8_t, uint16_t)
NARROW_ADDER(add_i8, int8_t, int16_t)
NARROW_ADDER(add_u16, uint16_t, uint32_t)
NARROW_ADDER(add_i16, int16_t, int32_t)
NARROW_ADDER(add_u32, uint32_t, uint64_t)
NARROW_ADDER(add_i32, int32_t, int64_t)
WIDE_ADDER(add_u64, UNSIGNED_HIGH_HALF)
WIDE_ADDER(add_i64, SIGNED_HIGH_HALF)

#define RUN_OF(x, y) pt_run_join(pt_run_of((x)[i]), pt_run_of((y)[i]))

ADDER_LOOP(add_f32, double, uint32_t) {
    uint64_t lost = 0;
    for (size_t i = first; i < end; i++) {
        pt_run run = pt_run_join(pt_run_join(RUN_OF(a, b), RUN_OF(c, d)),
                                 pt_run_join(RUN_OF(e, f), RUN_OF(g, h)));
        pt_pair pair = {attempt->high[i] = high[i], attempt->low[i] = low[i]};
        uint64_t rest = pt_double_bits(pt_pair_try(&pair, run.sum)) |
                        (int64_t)((int32_t)pt_run_is_exact(run) - 1);
        high[i] = pair.high;
        low[i] = pair.low;
        attempt->rest[i] = pt_bits_double(rest);
        lost |= rest;
    }
    attempt->failed |= lost << 1 != 0;
}
ADDER(add_f32, float)

#define TRY(row) pt_double_bits(pt_pair_try(&pair, (row)[i]))

/* Rows of zeros cost as much as any, so a matrix of one or two rows gets a loop of its own. */
ADDER_LOOP(add_f64, double, double) {
    uint64_t lost = 0;
    for (size_t i = first; i < end; i++) {
        pt_pair pair = {attempt->high[i] = high[i], attempt->low[i] = low[i]};
        uint64_t rest = TRY(a);
        rest |= TRY(b);
        if (depth > 2) {
            rest |= TRY(c);
            rest |= TRY(d);
            rest |= TRY(e);
            rest |= TRY(f);
            rest |= TRY(g);
            rest |= TRY(h);
        }
        high[i] = pair.high;
        low[i] = pair.low;
        attempt->rest[i] = pt_bits_double(rest);
        lost |= rest;
    }
    attempt->failed |= lost << 1 != 0;
}
ADDER(add_f64, double)

const pt_adder pt_adders[PT_TYPE_COUNT] = {
    [PT_U8] = add_u8,   [PT_I8] = add_i8,   [PT_U16] = add_u16, [PT_I16] = add_i16,
    [PT_U32] = add_u32, [PT_I32] = add_i32, [PT_U64] = add_u64, [PT_I64] = add_i64,
    [PT_F32] = add_f32, [PT_F64] = add_f64,
};
