/* What some samples of one channel have come to. The build defines BITS, the unsigned type of a
 * sample, and its size BITS_BYTES; LANE, the type that is accumulated; IS_FLOAT and IS_SUM. */
#include "shared/pool.h"

#define HAS_EXTRA (IS_SUM && (IS_FLOAT || BITS_BYTES == 8))

typedef struct {
    LANE value;
    LANE extra; /* of a sum: the high halves of 64-bit integers, or how many floats were numbers */
    LANE count;
    LANE visible;
} cell;

#if BITS_BYTES == 8
#define FLOAT_OF as_double
#define RANK_OF_FLOAT pt_rank_of_f64
#define FLOAT_OF_RANK pt_f64_of_rank
#define FLOAT_MEAN pt_f64_mean
#else
#define FLOAT_OF as_float
#define RANK_OF_FLOAT pt_rank_of_f32
#define FLOAT_OF_RANK pt_f32_of_rank
#define FLOAT_MEAN pt_f32_mean
#endif

static inline bool is_visible(BITS alpha) {
    return (BITS)(alpha << IS_FLOAT) != 0;
}

#define EMPTY_CELL(visible) ((cell){0, 0, 0, visible})

/* What is visible displaces what is not. */
static inline void join(cell *sum, cell other) {
    if (sum->visible > other.visible)
        return;
    if (sum->visible < other.visible)
        *sum = EMPTY_CELL(true);
#if IS_SUM
    sum->value += other.value;
    sum->extra += other.extra;
    sum->count += other.count;
#else
    sum->value = max(sum->value, other.value);
#endif
}

static inline void join_sample(cell *sum, BITS sample, BITS flip, bool visible) {
    cell one = {0, 0, 1, visible};
#if IS_FLOAT && IS_SUM
    one.value = pt_term_of(FLOAT_OF(sample));
    one.extra = pt_count_of(FLOAT_OF(sample));
#elif IS_FLOAT
    one.value = RANK_OF_FLOAT(sample, flip);
#elif HAS_EXTRA
    one.value = pt_low_half(sample);
    one.extra = pt_high_half(sample ^ flip, false);
#else
    one.value = (BITS)(sample ^ flip);
#endif
    join(sum, one);
}

static inline BITS sample_of(cell all, BITS flip) {
#if IS_FLOAT && IS_SUM
    return FLOAT_MEAN(all.value, all.extra);
#elif IS_FLOAT
    return FLOAT_OF_RANK(all.value, flip);
#elif HAS_EXTRA
    return pt_halves_quotient(all.extra, all.value, all.count) ^ flip;
#elif IS_SUM
    return (sizeof(LANE) == 4 ? pt_rounded_quotient32(all.value, all.count)
                              : pt_rounded_quotient(all.value, all.count)) ^
           flip;
#else
    return all.value ^ flip;
#endif
}

/* Adds `rows` samples, top to bottom. Their alpha is `to_alpha` samples on; 0 means that they have
 * none. */
static inline void join_column(cell *sum, global const uchar *first, ulong pitch, uint rows,
                               uint to_alpha, BITS flip) {
#pragma unroll 4
    for (uint y = 0; y < rows; y++) {
        global const BITS *sample = (global const BITS *)(first + y * pitch);
        join_sample(sum, *sample, flip, !to_alpha || is_visible(sample[to_alpha]));
    }
}

/* One channel of a block: down each column, then from left to right. Float means depend on it. */
static inline BITS pool_block(global const uchar *first, ulong pitch, uint columns, uint rows,
                              uint channels, uint to_alpha, BITS flip) {
    cell sum = EMPTY_CELL(false);
    for (uint x = 0; x < columns; x++, first += channels * BITS_BYTES) {
        cell column = EMPTY_CELL(false);
        join_column(&column, first, pitch, rows, to_alpha, flip);
        join(&sum, column);
    }
    return sample_of(sum, flip);
}
