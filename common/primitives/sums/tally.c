#include "primitives/sums/tally.h"

#include <pixtally/host.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "shared/exact_sum.h"
#include "shared/wide_integers.h"

/* Rows are added this many at a time, so that lanes are seldom loaded and stored. */
#define DEPTH 8
#define TILE_BYTES 8192

static const _Alignas(64) uint64_t zeros[TILE_BYTES / sizeof(uint64_t)];

static bool has_two_parts(pt_type type) {
    return pt_type_is_float(type) || pt_type_size(type) == 8;
}

pt_tally *pt_tallies_new(size_t count, pt_type type, size_t lanes, pt_error **error) {
    pt_tally *tallies = pt_alloc_zeroed(count, sizeof *tallies, error);
    size_t parts = 1 + has_two_parts(type) + pt_type_is_float(type);
    /* The gap keeps threads off each other's cache lines. */
    size_t part = pt_round_up(lanes, 8) + 8;
    uint64_t *memory =
        tallies ? pt_alloc_zeroed(count * parts * part, sizeof *memory, error) : NULL;
    if (!memory) {
        pt_free(tallies);
        return NULL;
    }
    for (size_t i = 0; i < count; i++, memory += parts * part) {
        tallies[i].type = type;
        tallies[i].lanes = lanes;
        tallies[i].low = memory;
        tallies[i].high = parts > 1 ? memory + part : NULL;
        tallies[i].longs = parts > 2 ? (uint32_t **)(memory + 2 * part) : NULL;
    }
    return tallies;
}

static void free_longs(pt_tally *tally, size_t count) {
    if (!tally->has_longs)
        return;
    for (size_t lane = 0; lane < count; lane++) {
        pt_free(tally->longs[lane]);
        tally->longs[lane] = NULL;
    }
    tally->has_longs = false;
}

void pt_tallies_free(pt_tally **tallies, size_t count) {
    if (!*tallies)
        return;
    for (size_t i = 0; i < count; i++)
        free_longs(*tallies + i, (*tallies)[i].lanes);
    pt_free((*tallies)->low);
    pt_free(*tallies);
    *tallies = NULL;
}

void pt_tally_clear(pt_tally *tally, size_t count) {
    memset(tally->low, 0, count * sizeof(uint64_t));
    if (tally->high)
        memset(tally->high, 0, count * sizeof(uint64_t));
    free_longs(tally, count);
}

static uint32_t *long_sum(pt_tally *tally, size_t lane) {
    if (!tally->longs[lane]) {
        tally->longs[lane] =
            pt_alloc_zeroed(PT_LONG_WORDS(tally->type == PT_F32), sizeof(uint32_t), NULL);
        *(tally->longs[lane] ? &tally->has_longs : &tally->out_of_memory) = true;
    }
    return tally->longs[lane];
}

static pt_pair pair_at(const pt_tally *tally, size_t lane) {
    return (pt_pair){((const double *)tally->high)[lane], ((const double *)tally->low)[lane]};
}

static void set_pair(pt_tally *tally, size_t lane, pt_pair pair) {
    ((double *)tally->high)[lane] = pair.high;
    ((double *)tally->low)[lane] = pair.low;
}

static void spill(pt_tally *tally, size_t lane, double value) {
    uint32_t *sum = long_sum(tally, lane);
    if (sum)
        pt_long_add_f64(sum, tally->type == PT_F32, pt_double_bits(value));
}

PT_INLINE void add_double(pt_tally *tally, size_t lane, pt_pair *pair, double value) {
    double rest = pt_pair_add(pair, value);
    if (rest != 0)
        spill(tally, lane, rest);
}

/* The way that always works: one lane, one sample at a time. */
static void add_column(pt_tally *tally, size_t lane, const uint8_t *sample, size_t pitch,
                       size_t rows) {
    pt_pair pair = pair_at(tally, lane);
    for (; rows--; sample += pitch) {
        uint32_t bits;
        memcpy(&bits, sample, sizeof bits);
        if (tally->type == PT_F64)
            add_double(tally, lane, &pair, *(const double *)sample);
        else if (!pt_f32_is_denormal(bits))
            add_double(tally, lane, &pair, pt_bits_float(bits));
        else if (long_sum(tally, lane))
            pt_long_add_f32(tally->longs[lane], bits);
    }
    set_pair(tally, lane, pair);
}

/* Each of these adds DEPTH rows to `count` lanes. A float lane that cannot take them exactly is
 * left as it was, and marked in `refused`; `*any` says whether there is one. */
#define ADDER(name)                                                                                \
    PT_INLINE void name##_body(void *low, void *high, const void *const rows[DEPTH], size_t count, \
                               void *refused, bool *any) {                                         \
        name##_loop(low, high, rows[0], rows[1], rows[2], rows[3], rows[4], rows[5], rows[6],      \
                    rows[7], count, refused, any);                                                 \
    }                                                                                              \
    PT_VECTORIZE(name,                                                                             \
                 (void *low, void *high, const void *const rows[DEPTH], size_t count,              \
                  void *refused, bool *any),                                                       \
                 (low, high, rows, count, refused, any))

/* NOLINTBEGIN(bugprone-macro-parentheses): types cannot be put in parentheses */
#define ADDER_LOOP(name, lane, sample)                                                             \
    PT_INLINE void name##_loop(lane *restrict low, lane *restrict high __attribute__((unused)),    \
                               const sample *a, const sample *b, const sample *c, const sample *d, \
                               const sample *e, const sample *f, const sample *g, const sample *h, \
                               size_t count, sample *restrict refused __attribute__((unused)),     \
                               bool *any __attribute__((unused)))

#define SUM_OF(F) (F(a[i]) + F(b[i]) + F(c[i]) + F(d[i]) + F(e[i]) + F(f[i]) + F(g[i]) + F(h[i]))

#define NARROW_ADDER(name, sample, wide)                                                           \
    ADDER_LOOP(name, uint64_t, sample) {                                                           \
        for (size_t i = 0; i < count; i++)                                                         \
            low[i] += (wide)SUM_OF((wide));                                                        \
    }                                                                                              \
    ADDER(name)

#define WIDE_ADDER(name, HIGH_HALF)                                                                \
    ADDER_LOOP(name, uint64_t, uint64_t) {                                                         \
        for (size_t i = 0; i < count; i++) {                                                       \
            low[i] += SUM_OF(pt_low_half);                                                         \
            high[i] += SUM_OF(HIGH_HALF);                                                          \
        }                                                                                          \
    }                                                                                              \
    ADDER(name)
/* NOLINTEND(bugprone-macro-parentheses) */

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
    uint32_t all = 0;
    for (size_t i = 0; i < count; i++) {
        pt_run run = pt_run_join(pt_run_join(RUN_OF(a, b), RUN_OF(c, d)),
                                 pt_run_join(RUN_OF(e, f), RUN_OF(g, h)));
        pt_pair old = {high[i], low[i]}, next = old;
        uint32_t failed = pt_pair_try(&next, run.sum) != 0;
        failed |= !pt_run_is_exact(run);
        high[i] = failed ? old.high : next.high;
        low[i] = failed ? old.low : next.low;
        refused[i] = failed;
        all |= failed;
    }
    *any = all;
}
ADDER(add_f32)

ADDER_LOOP(add_f64, double, uint64_t) {
    uint64_t all = 0;
    for (size_t i = 0; i < count; i++) {
        pt_pair old = {high[i], low[i]}, next = old;
        const uint64_t values[DEPTH] = {a[i], b[i], c[i], d[i], e[i], f[i], g[i], h[i]};
        uint64_t failed = 0;
#pragma GCC unroll 8
        for (int k = 0; k < DEPTH; k++)
            failed |= pt_double_bits(pt_pair_try(&next, pt_bits_double(values[k])));
        failed <<= 1;
        high[i] = failed ? old.high : next.high;
        low[i] = failed ? old.low : next.low;
        refused[i] = failed;
        all |= failed;
    }
    *any = all;
}
ADDER(add_f64)

static __typeof__(add_u8) *const adders[PT_TYPE_COUNT] = {
    [PT_U8] = add_u8,   [PT_I8] = add_i8,   [PT_U16] = add_u16, [PT_I16] = add_i16,
    [PT_U32] = add_u32, [PT_I32] = add_i32, [PT_U64] = add_u64, [PT_I64] = add_i64,
    [PT_F32] = add_f32, [PT_F64] = add_f64,
};

void pt_tally_add(pt_tally *tally, size_t first, const void *matrix, size_t pitch, uint64_t rows,
                  size_t columns) {
    size_t bytes = pt_type_size(tally->type), tile = TILE_BYTES / bytes;
    _Alignas(64) union {
        uint32_t narrow[TILE_BYTES / sizeof(uint32_t)];
        uint64_t wide[TILE_BYTES / sizeof(uint64_t)];
    } refused;
    for (uint64_t y = 0; y < rows; y += DEPTH)
        for (size_t x = 0; x < columns; x += tile) {
            const uint8_t *corner = (const uint8_t *)matrix + y * pitch + x * bytes;
            size_t depth = pt_min(DEPTH, rows - y), count = pt_min(tile, columns - x);
            const void *starts[DEPTH];
            for (size_t k = 0; k < DEPTH; k++)
                starts[k] = k < depth ? (const void *)(corner + k * pitch) : zeros;
            size_t lane = first + x;
            bool any = false;
            adders[tally->type]((uint64_t *)tally->low + lane,
                                tally->high ? (uint64_t *)tally->high + lane : NULL, starts, count,
                                &refused, &any);
            for (size_t i = 0; any && i < count; i++)
                if (bytes == 4 ? refused.narrow[i] : refused.wide[i])
                    add_column(tally, lane + i, corner + i * bytes, pitch, depth);
        }
}

static void move_integers(uint64_t *to, size_t period, uint64_t *from, size_t count) {
    for (size_t lane = 0; lane < period; lane++) {
        uint64_t sum = 0;
        for (size_t i = lane; i < count; i += period)
            sum += from[i];
        to[lane] += sum;
    }
    memset(from, 0, count * sizeof *from);
}

void pt_tally_move(pt_tally *to, size_t period, pt_tally *from, size_t from_first, size_t count) {
    if (!to->longs) {
        move_integers(to->low, period, (uint64_t *)from->low + from_first, count);
        if (to->high)
            move_integers(to->high, period, (uint64_t *)from->high + from_first, count);
        return;
    }
    for (size_t lane = 0; lane < period; lane++) {
        pt_pair sum = pair_at(to, lane);
        for (size_t i = from_first + lane; i < from_first + count; i += period) {
            pt_pair other = pair_at(from, i);
            add_double(to, lane, &sum, other.high);
            if (other.low != 0)
                add_double(to, lane, &sum, other.low);
            set_pair(from, i, (pt_pair){0, 0});
            if (from->longs[i] && long_sum(to, lane)) {
                pt_long_add_long(to->longs[lane], to->type == PT_F32, from->longs[i]);
                pt_free(from->longs[i]);
                from->longs[i] = NULL;
            }
        }
        set_pair(to, lane, sum);
    }
}

void pt_tally_get(pt_tally *tally, uint64_t *sums, size_t count) {
    const uint64_t *low = tally->low, *high = tally->high;
    if (!high) {
        memcpy(sums, low, count * sizeof *sums);
    } else if (!tally->longs) {
        bool fit = true;
        for (size_t i = 0; i < count; i++) {
            sums[i] = pt_halves_total(high[i], low[i]);
            fit &= pt_halves_fit(high[i], low[i], tally->type == PT_I64);
        }
        if (!fit)
            tally->overflowed = true;
    } else {
        for (size_t i = 0; i < count; i++)
            sums[i] = pt_double_bits(pair_at(tally, i).high + pair_at(tally, i).low);
        for (size_t i = 0; tally->has_longs && i < count; i++)
            if (tally->longs[i]) {
                pt_long_add_pair(tally->longs[i], tally->type == PT_F32, pair_at(tally, i));
                set_pair(tally, i, (pt_pair){0, 0});
                sums[i] = pt_long_round(tally->longs[i], tally->type == PT_F32);
            }
    }
}
