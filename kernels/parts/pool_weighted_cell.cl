/* What some weighted samples of one channel have come to. The build defines what pool_cell.cl
 * needs, and PLANES. */
#include "parts/unrolled.cl"
#include "shared/pool_weighted.h"

typedef struct {
    LANE planes[PLANES];
    LANE is_visible;
} weighted_cell;

#define NO_SAMPLES ((weighted_cell){{0}, 0})

/* What is visible displaces what is not. */
static inline void join_weighted(weighted_cell *sum, weighted_cell other) {
    if (sum->is_visible > other.is_visible)
        return;
    if (sum->is_visible < other.is_visible)
        *sum = NO_SAMPLES;
    sum->is_visible = other.is_visible;
    EACH(p, PLANES) {
        LANE own = sum->planes[p];
        sum->planes[p] = IS_SUM ? own + other.planes[p] : max(own, other.planes[p]);
    }
}

static inline void join_weighted_sample(weighted_cell *sum, BITS sample, BITS weight,
                                        bool is_visible, BITS flip, bool skips_nan) {
    weighted_cell one = {{0}, is_visible};
#if IS_FLOAT && IS_SUM
    double value = BITS_BYTES == 8 ? as_double((ulong)sample) : as_float((uint)sample);
    double real = BITS_BYTES == 8 ? pt_f64_weight(weight) : as_float((uint)weight);
    one.planes[0] = pt_weighted_term(value, real, skips_nan);
    one.planes[1] = pt_weighted_count(value, real, skips_nan);
#elif PLANES == PT_WIDE_PLANES
    pt_wide_pieces((BITS)(sample ^ flip), weight, one.planes);
#else
    BITS rank = !IS_FLOAT         ? sample ^ flip
                : BITS_BYTES == 8 ? pt_rank_of_f64(sample, flip)
                                  : pt_rank_of_f32(sample, flip);
    one.planes[0] = IS_SUM ? (LANE)rank * weight : weight ? rank : 0;
    one.planes[1] = weight;
#endif
    join_weighted(sum, one);
}

/* Where only true alpha makes gaps, a block that is all transparent keeps its hidden colours. */
static inline void join_in_block(weighted_cell *sum, const pt_gaps *gaps, BITS sample, BITS weight,
                                 BITS flip) {
    bool is_hidden = gaps->flags == PT_GAPS_ALPHA && !weight;
    join_weighted_sample(sum, sample, is_hidden ? gaps->full : weight, !is_hidden, flip, true);
}

static inline BITS result_of(weighted_cell all, BITS flip, uchar *status) {
    LANE value = all.planes[0], weight = all.planes[1];
    *status = weight != 0;
#if IS_FLOAT && IS_SUM
    double count = pt_weight_of_numbers(weight);
    return BITS_BYTES == 8 ? pt_f64_mean(value, count) : pt_f32_mean(value, count);
#elif PLANES == PT_WIDE_PLANES
    return pt_wide_mean(all.planes, flip, status);
#elif IS_SUM
    if (sizeof(LANE) == 8)
        return pt_weighted_mean(value, weight, flip, status);
    uint mean = pt_rounded_quotient32(value, weight + !weight);
    *status = PT_MEAN_STATUS(mean, value, weight);
    return mean ^ flip;
#elif IS_FLOAT
    return BITS_BYTES == 8 ? pt_f64_of_rank(value, flip) : pt_f32_of_rank(value, flip);
#else
    return value ^ flip;
#endif
}

static inline void join_weighted_column(weighted_cell *sum, const pt_gaps *gaps,
                                        global const uchar *top, ulong pitch, uint rows,
                                        uint channel, BITS flip) {
#pragma unroll 4
    for (uint y = 0; y < rows; y++) {
        global const BITS *pixel = (global const BITS *)(top + y * pitch);
        join_in_block(sum, gaps, pixel[channel], pt_weight_at(gaps, pixel, channel), flip);
    }
}

/* One channel of the block whose first pixel is at `corner`, in the order of pool_block. */
static inline BITS weighted_block(const pt_gaps *gaps, global const uchar *corner, ulong pitch,
                                  uint columns, uint rows, uint channel, BITS flip, uchar *status) {
    weighted_cell sum = NO_SAMPLES;
    for (uint x = 0; x < columns; x++, corner += gaps->channels * BITS_BYTES) {
        weighted_cell column = NO_SAMPLES;
        join_weighted_column(&column, gaps, corner, pitch, rows, channel, flip);
        join_weighted(&sum, column);
    }
    return result_of(sum, flip, status);
}
