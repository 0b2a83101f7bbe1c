/* The C loops for samples with weights. */
#include "base/simd.h"
#include "pool/reduce/lanes.h"
#include "pool/reduce/rows.h"
#include "shared/pool_weighted.h"

/* Types cannot be put in parentheses. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */

/* ADD takes `sample` and `weight` into lane `i` of `values` and `totals`, the two planes. FINISH
 * sets samples[i] and statuses[i] from the lanes `value` and `weight`. */
#define WEIGHTED_LOOPS(name, bits, lane, lane_loops, ADD, FINISH)                                  \
    PT_INLINE void name##_add_to(lane *restrict values, lane *restrict totals,                     \
                                 const bits *restrict samples, const bits *restrict weights,       \
                                 size_t count, bits flip, bool skips_nan) {                        \
        (void)flip, (void)skips_nan;                                                               \
        for (size_t i = 0; i < count; i++) {                                                       \
            bits sample = samples[i], weight = weights[i];                                         \
            ADD;                                                                                   \
        }                                                                                          \
    }                                                                                              \
    PT_INLINE void name##_add_body(lane *lanes, size_t plane, const bits *samples,                 \
                                   const bits *weights, size_t count, bits flip, bool skips_nan) { \
        name##_add_to(lanes, lanes + plane / sizeof(lane), samples, weights, count, flip,          \
                      skips_nan);                                                                  \
    }                                                                                              \
    PT_VECTORIZE(name##_add,                                                                       \
                 (void *lanes, size_t plane, const void *samples, const void *weights,             \
                  size_t count, uint64_t flip, bool skips_nan),                                    \
                 (lanes, plane, samples, weights, count, flip, skips_nan))                         \
    PT_INLINE void name##_finish_body(bits *restrict samples, uint8_t *restrict statuses,          \
                                      const lane *lanes, size_t plane, size_t count, bits flip) {  \
        (void)flip;                                                                                \
        for (size_t i = 0; i < count; i++) {                                                       \
            lane value = lanes[i], weight = lanes[plane / sizeof(lane) + i];                       \
            FINISH;                                                                                \
        }                                                                                          \
    }                                                                                              \
    PT_VECTORIZE(name##_finish,                                                                    \
                 (void *samples, uint8_t *statuses, const void *lanes, size_t plane, size_t count, \
                  uint64_t flip),                                                                  \
                 (samples, statuses, lanes, plane, count, flip))                                   \
    static const pt_weighted_loops name = {&lane_loops, 2, name##_add, name##_finish};

#define KEEP_LARGER(rank)                                                                          \
    __typeof__(flip) candidate = (rank) & (weight ? (__typeof__(flip))-1 : 0);                     \
    values[i] = values[i] > candidate ? values[i] : candidate;                                     \
    totals[i] |= weight
#define SUM(lane) values[i] += (lane)(__typeof__(flip))(sample ^ flip) * weight, totals[i] += weight
#define SUM_DOUBLES(value, real_weight)                                                            \
    values[i] += pt_weighted_term(value, real_weight, skips_nan);                                  \
    totals[i] += pt_weighted_count(value, real_weight, skips_nan)

#define RESULT(bits) samples[i] = (bits), statuses[i] = weight != 0
#define QUOTIENT samples[i] = pt_weighted_mean(value, weight, flip, statuses + i)

/* Vector units divide doubles, but not integers; lanes.c says why they round alike. */
#define SMALL_QUOTIENT                                                                             \
    uint32_t mean = pt_double_bits((double)(int32_t)value / (int32_t)(weight + !weight) + 0x1p52); \
    samples[i] = mean ^ flip, statuses[i] = PT_MEAN_STATUS(mean, value, weight)

WEIGHTED_LOOPS(max8, uint8_t, uint8_t, pt_ranks8, KEEP_LARGER(sample ^ flip), RESULT(value ^ flip))
WEIGHTED_LOOPS(max16, uint16_t, uint16_t, pt_ranks16, KEEP_LARGER(sample ^ flip),
               RESULT(value ^ flip))
WEIGHTED_LOOPS(max32, uint32_t, uint32_t, pt_ranks32, KEEP_LARGER(sample ^ flip),
               RESULT(value ^ flip))
WEIGHTED_LOOPS(max64, uint64_t, uint64_t, pt_ranks64, KEEP_LARGER(sample ^ flip),
               RESULT(value ^ flip))
WEIGHTED_LOOPS(max_f32, uint32_t, uint32_t, pt_ranks32, KEEP_LARGER(pt_rank_of_f32(sample, flip)),
               RESULT(pt_f32_of_rank(value, flip)))
WEIGHTED_LOOPS(max_f64, uint64_t, uint64_t, pt_ranks64, KEEP_LARGER(pt_rank_of_f64(sample, flip)),
               RESULT(pt_f64_of_rank(value, flip)))
WEIGHTED_LOOPS(short_sum8, uint8_t, uint32_t, pt_sums32, SUM(uint32_t), SMALL_QUOTIENT)
WEIGHTED_LOOPS(short_sum16, uint16_t, uint32_t, pt_sums32, SUM(uint32_t), SMALL_QUOTIENT)
WEIGHTED_LOOPS(sum8, uint8_t, uint64_t, pt_sums64, SUM(uint64_t), QUOTIENT)
WEIGHTED_LOOPS(sum16, uint16_t, uint64_t, pt_sums64, SUM(uint64_t), QUOTIENT)
WEIGHTED_LOOPS(sum32, uint32_t, uint64_t, pt_sums64, SUM(uint64_t), QUOTIENT)
WEIGHTED_LOOPS(sum_f32, uint32_t, double, pt_doubles,
               SUM_DOUBLES(pt_bits_float(sample), pt_bits_float(weight)),
               RESULT(pt_f32_mean(value, pt_weight_of_numbers(weight))))
WEIGHTED_LOOPS(sum_f64, uint64_t, double, pt_doubles,
               SUM_DOUBLES(pt_bits_double(sample), pt_f64_weight(weight)),
               RESULT(pt_f64_mean(value, pt_weight_of_numbers(weight))))

#define WIDE_LOOPS(name, bits)                                                                     \
    static void name##_add(void *lanes, size_t plane, const void *samples, const void *weights,    \
                           size_t count, uint64_t flip, bool skips_nan) {                          \
        (void)skips_nan;                                                                           \
        for (size_t i = 0; i < count; i++) {                                                       \
            uint64_t pieces[PT_WIDE_PLANES];                                                       \
            pt_wide_pieces(((const bits *)samples)[i] ^ flip, ((const bits *)weights)[i], pieces); \
            for (size_t p = 0; p < PT_WIDE_PLANES; p++)                                            \
                ((uint64_t *)lanes)[p * plane / sizeof *pieces + i] += pieces[p];                  \
        }                                                                                          \
    }                                                                                              \
    static void name##_finish(void *results, uint8_t *statuses, const void *lanes, size_t plane,   \
                              size_t count, uint64_t flip) {                                       \
        bits *samples = results;                                                                   \
        for (size_t i = 0; i < count; i++) {                                                       \
            uint64_t sums[PT_WIDE_PLANES];                                                         \
            for (size_t p = 0; p < PT_WIDE_PLANES; p++)                                            \
                sums[p] = ((const uint64_t *)lanes)[p * plane / sizeof *sums + i];                 \
            samples[i] = pt_wide_mean(sums, flip, statuses + i);                                   \
        }                                                                                          \
    }                                                                                              \
    static const pt_weighted_loops name = {&pt_sums64, PT_WIDE_PLANES, name##_add, name##_finish};

WIDE_LOOPS(wide32, uint32_t)
WIDE_LOOPS(wide64, uint64_t)

/* NOLINTEND(bugprone-macro-parentheses) */

const pt_weighted_loops *pt_weighted_loops_for(const pt_reducer *reducer, uint64_t terms) {
    static const pt_weighted_loops *const ranks[] = {
        [1] = &max8, &max16, [4] = &max32, [8] = &max64};
    size_t bytes = reducer->sample_bytes;
    if (reducer->is_float && reducer->is_sum)
        return bytes == 4 ? &sum_f32 : &sum_f64;
    if (reducer->is_float)
        return bytes == 4 ? &max_f32 : &max_f64;
    if (!reducer->is_sum)
        return ranks[bytes];
    size_t product_bits = 8 * bytes * (reducer->gaps.full > 1 ? 2 : 1);
    if (product_bits > 32)
        return bytes == 4 ? &wide32 : &wide64;
    if (product_bits <= 16 && terms <= (uint64_t)1 << (31 - product_bits))
        return bytes == 1 ? &short_sum8 : &short_sum16;
    return bytes == 1 ? &sum8 : bytes == 2 ? &sum16 : &sum32;
}

static uint64_t sum_at(const pt_lane_loops *lane, const void *lanes, size_t index) {
    return lane == &pt_sums32 ? ((const uint32_t *)lanes)[index] : ((const uint64_t *)lanes)[index];
}

bool pt_weighted_totals(const pt_reducer *reducer, uint64_t *totals, uint8_t *statuses,
                        const void *lanes, size_t plane, size_t count) {
    const pt_lane_loops *lane = reducer->weighted->lane;
    bool is_wide = reducer->weighted->planes == PT_WIDE_PLANES, fit = true;
    size_t second = plane / lane->bytes, weights = is_wide ? PT_WIDE_WEIGHT * second : second;
    const double *reals = lanes;
    for (size_t i = 0; i < count && reducer->is_float; i++) {
        totals[i] = pt_canonical_bits(reals[i]);
        statuses[i] = reals[weights + i] != 0;
    }
    for (size_t i = 0; i < count && !reducer->is_float; i++) {
        uint64_t low = sum_at(lane, lanes, i), terms = sum_at(lane, lanes, weights + i);
        statuses[i] = terms != 0;
        if (!is_wide) {
            totals[i] = pt_sum_of_ranks(low, terms, reducer->flip);
            continue;
        }
        uint64_t high =
            pt_sum_of_ranks(sum_at(lane, lanes, second + i), terms, reducer->flip >> 32);
        totals[i] = pt_halves_total(high, low);
        fit &= pt_halves_fit(high, low, reducer->flip != 0);
    }
    return fit;
}

bool pt_weighs_from_the_start(const pt_reducer *reducer) {
    return reducer->gaps.flags & PT_GAPS_ALPHA && reducer->weighted->planes == PT_WIDE_PLANES;
}

static void floats_from_plain(double *weighted, const double *plain, size_t count, double terms,
                              bool skips_nan) {
    for (size_t i = 0; i < count; i++) {
        double numbers = plain[count + i];
        weighted[i] = skips_nan || numbers == terms ? plain[i] : NAN;
        weighted[count + i] = !skips_nan ? terms : numbers + (terms - numbers) * PT_NAN_WEIGHT;
    }
}

void pt_weighted_from_plain(const pt_reducer *reducer, void *weighted, const void *plain,
                            size_t count, uint64_t terms, bool skips_nan) {
    const pt_lane_loops *from = reducer->loops->lane, *to = reducer->weighted->lane;
    size_t plane = count * to->bytes, planes = reducer->weighted->planes;
    uint8_t *weights =
        (uint8_t *)weighted + (planes == PT_WIDE_PLANES ? PT_WIDE_WEIGHT : 1) * plane;
    if (to == &pt_doubles) {
        floats_from_plain(weighted, plain, count, (double)terms, skips_nan);
        return;
    }
    uint64_t full = reducer->is_sum ? reducer->gaps.full : 1;
    memset(weighted, 0, planes * plane);
    pt_fill_samples(weights, reducer->is_sum ? terms * full : terms != 0, to->bytes, count);
    if (full == 1)
        memcpy(weighted, plain, reducer->loops->planes * plane);
    for (size_t i = 0; i < count && full > 1; i++)
        if (to == &pt_sums32)
            ((uint32_t *)weighted)[i] = sum_at(from, plain, i) * full;
        else
            ((uint64_t *)weighted)[i] = sum_at(from, plain, i) * full;
}
