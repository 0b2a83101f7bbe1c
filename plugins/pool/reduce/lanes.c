#include "pool/reduce/lanes.h"

#include "base/simd.h"
#include "shared/pool.h"

/* Types cannot be put in parentheses. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */

#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define PLUS(a, b) ((a) + (b))

#define LANE_LOOPS(name, lane, opencl_type, JOIN)                                                  \
    PT_INLINE void name##_join_body(lane *restrict to, const lane *restrict from, size_t count) {  \
        for (size_t i = 0; i < count; i++)                                                         \
            to[i] = JOIN(to[i], from[i]);                                                          \
    }                                                                                              \
    PT_VECTORIZE(name##_join, (void *to, const void *from, size_t count), (to, from, count))       \
    static void name##_join_runs(void *to, const void *from, size_t runs, size_t size,             \
                                 size_t channels) {                                                \
        const lane *run = from;                                                                    \
        for (lane *result = to; runs--; run += size * channels)                                    \
            for (size_t c = 0; c < channels; c++) {                                                \
                lane all = 0;                                                                      \
                for (size_t i = c; i < size * channels; i += channels)                             \
                    all = JOIN(all, run[i]);                                                       \
                *result++ = all;                                                                   \
            }                                                                                      \
    }                                                                                              \
    const pt_lane_loops pt_##name = {sizeof(lane), opencl_type, name##_join, name##_join_runs};

LANE_LOOPS(ranks8, uint8_t, "uchar", LARGER)
LANE_LOOPS(ranks16, uint16_t, "ushort", LARGER)
LANE_LOOPS(ranks32, uint32_t, "uint", LARGER)
LANE_LOOPS(ranks64, uint64_t, "ulong", LARGER)
LANE_LOOPS(sums32, uint32_t, "uint", PLUS)
LANE_LOOPS(sums64, uint64_t, "ulong", PLUS)
LANE_LOOPS(doubles, double, "double", PLUS)

/* Samples of 64 bits, and sums that need 64, are too rare to compile for each vector unit. */
#define PLAIN(name, parameters, arguments)                                                         \
    static void name parameters {                                                                  \
        name##_body arguments;                                                                     \
    }

/* ADD and RESULT work on lane `i` of the planes `first` and `second`. */
#define SAMPLE_LOOPS(name, DEFINE, bits, lane, lane_loops, planes, ADD, RESULT)                    \
    PT_INLINE void name##_add_body(lane *restrict first, lane *restrict second,                    \
                                   const bits *restrict a, const bits *restrict b, size_t count,   \
                                   bits flip) {                                                    \
        (void)second, (void)flip;                                                                  \
        for (size_t i = 0; i < count; i++) {                                                       \
            ADD(a[i]);                                                                             \
            ADD(b[i]);                                                                             \
        }                                                                                          \
    }                                                                                              \
    DEFINE(name##_add,                                                                             \
           (void *first, void *second, const void *a, const void *b, size_t count, uint64_t flip), \
           (first, second, a, b, count, flip))                                                     \
    PT_INLINE void name##_finish_body(bits *restrict samples, const lane *first,                   \
                                      const lane *second, const lane *terms, size_t count,         \
                                      bits flip) {                                                 \
        (void)second, (void)terms, (void)flip;                                                     \
        for (size_t i = 0; i < count; i++)                                                         \
            samples[i] = RESULT;                                                                   \
    }                                                                                              \
    DEFINE(name##_finish,                                                                          \
           (void *samples, const void *first, const void *second, const void *terms, size_t count, \
            uint64_t flip),                                                                        \
           (samples, first, second, terms, count, flip))                                           \
    static const pt_sample_loops name = {&pt_##lane_loops, planes, name##_add, name##_finish};

#define KEEP_LARGER(rank)                                                                          \
    do {                                                                                           \
        __typeof__(flip) candidate = (rank);                                                       \
        first[i] = LARGER(first[i], candidate);                                                    \
    } while (0)
#define RANK(value) KEEP_LARGER((value) ^ flip)
#define RANK_F32(value) KEEP_LARGER(pt_rank_of_f32(value, flip))
#define RANK_F64(value) KEEP_LARGER(pt_rank_of_f64(value, flip))
#define SUM(value) first[i] += (__typeof__(flip))((value) ^ flip)
#define SUM_HALVES(value)                                                                          \
    first[i] += pt_low_half(value), second[i] += pt_high_half((value) ^ flip, false)
#define SUM_DOUBLE(value) first[i] += pt_term_of(value), second[i] += pt_count_of(value)
#define SUM_F32(value) SUM_DOUBLE(pt_bits_float(value))
#define SUM_F64(value) SUM_DOUBLE(pt_bits_double(value))

#define QUOTIENT (pt_rounded_quotient(first[i], terms[i]) ^ flip)

/* Vector units cannot divide integers. Doubles round the same way, as the operands are small:
 * adding 2^52 leaves the nearest whole number in the low bits. */
#define SMALL_QUOTIENT                                                                             \
    (pt_double_bits((double)(int32_t)first[i] / (int32_t)terms[i] + 0x1p52) ^ flip)

SAMPLE_LOOPS(max8, PT_VECTORIZE, uint8_t, uint8_t, ranks8, 1, RANK, first[i] ^ flip)
SAMPLE_LOOPS(max16, PT_VECTORIZE, uint16_t, uint16_t, ranks16, 1, RANK, first[i] ^ flip)
SAMPLE_LOOPS(max32, PT_VECTORIZE, uint32_t, uint32_t, ranks32, 1, RANK, first[i] ^ flip)
SAMPLE_LOOPS(max64, PLAIN, uint64_t, uint64_t, ranks64, 1, RANK, first[i] ^ flip)
SAMPLE_LOOPS(max_f32, PT_VECTORIZE, uint32_t, uint32_t, ranks32, 1, RANK_F32,
             pt_f32_of_rank(first[i], flip))
SAMPLE_LOOPS(max_f64, PT_VECTORIZE, uint64_t, uint64_t, ranks64, 1, RANK_F64,
             pt_f64_of_rank(first[i], flip))
SAMPLE_LOOPS(short_sum8, PT_VECTORIZE, uint8_t, uint32_t, sums32, 1, SUM, SMALL_QUOTIENT)
SAMPLE_LOOPS(short_sum16, PT_VECTORIZE, uint16_t, uint32_t, sums32, 1, SUM, SMALL_QUOTIENT)
SAMPLE_LOOPS(sum8, PLAIN, uint8_t, uint64_t, sums64, 1, SUM, QUOTIENT)
SAMPLE_LOOPS(sum16, PLAIN, uint16_t, uint64_t, sums64, 1, SUM, QUOTIENT)
SAMPLE_LOOPS(sum32, PLAIN, uint32_t, uint64_t, sums64, 1, SUM, QUOTIENT)
SAMPLE_LOOPS(sum64, PLAIN, uint64_t, uint64_t, sums64, 2, SUM_HALVES,
             pt_halves_quotient(second[i], first[i], terms[i]) ^ flip)
SAMPLE_LOOPS(sum_f32, PT_VECTORIZE, uint32_t, double, doubles, 2, SUM_F32,
             pt_f32_mean(first[i], second[i]))
SAMPLE_LOOPS(sum_f64, PLAIN, uint64_t, double, doubles, 2, SUM_F64,
             pt_f64_mean(first[i], second[i]))

/* NOLINTEND(bugprone-macro-parentheses) */

static const pt_sample_loops *loops_for(const pt_reducer *reducer, uint64_t terms) {
    static const pt_sample_loops *const ranks[] = {[1] = &max8, &max16, [4] = &max32, [8] = &max64};
    static const pt_sample_loops *const sums[] = {[1] = &sum8, &sum16, [4] = &sum32, [8] = &sum64};
    size_t bytes = reducer->sample_bytes;
    if (reducer->is_float && reducer->is_sum)
        return bytes == 4 ? &sum_f32 : &sum_f64;
    if (reducer->is_float)
        return bytes == 4 ? &max_f32 : &max_f64;
    if (reducer->is_sum && bytes <= 2 && terms <= (uint64_t)1 << (31 - 8 * bytes))
        return bytes == 1 ? &short_sum8 : &short_sum16;
    return reducer->is_sum ? sums[bytes] : ranks[bytes];
}

pt_reducer pt_reducer_for(pt_reduction reduction, const pt_format *format,
                          const pt_meaning *meaning, uint64_t terms) {
    pt_type type = format->type;
    pt_reducer reducer = {
        .gaps = pt_gaps_of(format, meaning),
        .sample_bytes = pt_type_size(type),
        .is_float = pt_type_is_float(type),
        .is_sum = reduction == PT_REDUCE_SUM || reduction == PT_REDUCE_MEAN,
    };
    uint64_t sign = (uint64_t)1 << (8 * reducer.sample_bytes - 1);
    reducer.loops = loops_for(&reducer, terms);
    if (reduction == PT_REDUCE_MEAN && format->alpha)
        pt_gaps_weigh_by_alpha(&reducer.gaps, type);
    reducer.weighted = pt_weighted_loops_for(&reducer, terms);
    reducer.flip = reduction == PT_REDUCE_MIN ? sign | (sign - 1) : 0;
    if (reducer.is_float) {
        reducer.blank = type == PT_F32 ? PT_NAN_BITS : PT_NAN64_BITS;
    } else {
        reducer.flip ^= pt_type_is_signed(type) ? sign : 0;
        reducer.blank = reducer.flip;
    }
    return reducer;
}

bool pt_reducer_totals(const pt_reducer *reducer, uint64_t *totals, const void *lanes, size_t plane,
                       size_t count, uint64_t terms) {
    const uint64_t *first = lanes, flip = reducer->flip;
    size_t second = plane / sizeof *first;
    bool fit = true;
    if (reducer->is_float) {
        const double *sums = lanes;
        for (size_t i = 0; i < count; i++)
            totals[i] = pt_f64_total(sums[i], sums[second + i], (double)terms);
    } else if (reducer->loops == &sum64) {
        for (size_t i = 0; i < count; i++) {
            uint64_t high = pt_sum_of_ranks(first[second + i], terms, flip >> 32);
            totals[i] = pt_halves_total(high, first[i]);
            fit &= pt_halves_fit(high, first[i], flip != 0);
        }
    } else if (reducer->loops->lane == &pt_sums64) {
        for (size_t i = 0; i < count; i++)
            totals[i] = pt_sum_of_ranks(first[i], terms, flip);
    } else {
        for (size_t i = 0; i < count; i++)
            totals[i] = pt_sum_of_ranks(((const uint32_t *)lanes)[i], terms, flip);
    }
    return fit;
}
