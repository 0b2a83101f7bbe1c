/* How one reduction of one sample type is accumulated, and the C loops that do it.
 *
 * Each sample has a lane in one or two planes, which start as zero.
 * The second holds the high halves of 64-bit integers, or counts floats. */
#ifndef PT_POOL_LANES_H
#define PT_POOL_LANES_H

#include "pool/reduce/pool.h"

/* The loops that depend on the type of lane alone. */
typedef struct pt_lane_loops {
    size_t bytes;
    const char *opencl_type;
    /* to[i] joins from[i]. */
    void (*join)(void *to, const void *from, size_t count);
    /* Joins each run of `size` pixels into one. */
    void (*join_runs)(void *to, const void *from, size_t runs, size_t size, size_t channels);
    /* Where the last channel of `marks` is not zero, the others of `to` are taken from `from`. */
    void (*take_marked)(void *to, const void *from, const void *marks, size_t pixels,
                        size_t channels);
} pt_lane_loops;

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

struct pt_reducer {
    const pt_sample_loops *loops;
    size_t sample_bytes;
    bool is_float, is_sum;
    uint64_t flip;  /* see shared/pool.h */
    uint64_t blank; /* a sample that changes no lane */
    uint64_t mark;  /* one that makes a lane non-zero, and adds 1 to a sum */
};

/* For reducing up to `terms` samples to one. */
pt_reducer pt_reducer_for(pt_reduction reduction, pt_type type, uint64_t terms);

/* Turns the lanes of sums over `terms` samples into 64-bit values. The planes are `plane` bytes
 * apart. False if a value does not fit. */
bool pt_reducer_totals(const pt_reducer *reducer, uint64_t *totals, const void *lanes, size_t plane,
                       size_t count, uint64_t terms);

#endif
