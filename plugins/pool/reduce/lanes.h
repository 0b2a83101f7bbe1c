/* How one reduction of one sample type is accumulated, and the C loops that do it.
 *
 * Each sample has a lane in one or two planes, which start as zero.
 * The second holds the high halves of 64-bit integers, or counts floats. */
#ifndef PT_POOL_LANES_H
#define PT_POOL_LANES_H

#include "pool/reduce/pool.h"
#include "primitives/gaps/gaps.h"

/* The loops that depend on the type of lane alone. */
typedef struct pt_lane_loops {
    size_t bytes;
    const char *opencl_type;
    /* to[i] joins from[i]. */
    void (*join)(void *to, const void *from, size_t count);
    /* Joins each run of `size` pixels into one. */
    void (*join_runs)(void *to, const void *from, size_t runs, size_t size, size_t channels);
} pt_lane_loops;

extern const pt_lane_loops pt_ranks8, pt_ranks16, pt_ranks32, pt_ranks64, pt_sums32, pt_sums64,
    pt_doubles;

typedef struct pt_reducer pt_reducer;

typedef struct pt_sample_loops {
    const pt_lane_loops *lane;
    unsigned planes;
    /* Adds row `a` and then row `b`. */
    void (*add)(void *first, void *second, const void *a, const void *b, size_t count,
                uint64_t flip);
    /* Turns lanes into samples. Integer means are over `terms[i]`, given as lanes. */
    void (*finish)(void *samples, const void *first, const void *second, const void *terms,
                   size_t count, uint64_t flip);
} pt_sample_loops;

/* For samples with weights, in the planes of shared/pool_weighted.h, `plane` bytes apart. */
typedef struct pt_weighted_loops {
    const pt_lane_loops *lane;
    unsigned planes;
    void (*add)(void *lanes, size_t plane, const void *samples, const void *weights, size_t count,
                uint64_t flip, bool skips_nan);
    /* Turns lanes into results and their statuses, for pt_gaps_settle. */
    void (*finish)(void *samples, uint8_t *statuses, const void *lanes, size_t plane, size_t count,
                   uint64_t flip);
} pt_weighted_loops;

struct pt_reducer {
    const pt_sample_loops *loops;
    const pt_weighted_loops *weighted;
    pt_gaps gaps;
    size_t sample_bytes;
    bool is_float, is_sum;
    uint64_t flip;  /* see shared/pool.h */
    uint64_t blank; /* a sample that changes no lane */
};

/* For reducing up to `terms` samples to one. */
pt_reducer pt_reducer_for(pt_reduction reduction, const pt_format *format,
                          const pt_meaning *meaning, uint64_t terms);

/* For a reducer that lacks only these. */
const pt_weighted_loops *pt_weighted_loops_for(const pt_reducer *reducer, uint64_t terms);

/* Turns the lanes of sums over `terms` samples into 64-bit values. The planes are `plane` bytes
 * apart. False if a value does not fit. */
bool pt_reducer_totals(const pt_reducer *reducer, uint64_t *totals, const void *lanes, size_t plane,
                       size_t count, uint64_t terms);

/* The same for weighted lanes, where each sample weighed 1 or 0. */
bool pt_weighted_totals(const pt_reducer *reducer, uint64_t *totals, uint8_t *statuses,
                        const void *lanes, size_t plane, size_t count);

/* Makes `count` weighted lanes from plain ones that have had `terms` samples each, as if those had
 * weighed in full. In both, the planes are `count` lanes apart. */
void pt_weighted_from_plain(const pt_reducer *reducer, void *weighted, const void *plain,
                            size_t count, uint64_t terms, bool skips_nan);

/* Whether the lanes may be those of a wide mean, which cannot be made from plain ones. */
bool pt_weighs_from_the_start(const pt_reducer *reducer);

#endif
