/* A row of exact running sums in host memory, one a lane. Threads may work on different lanes. */
#ifndef PT_PRIMITIVES_SUMS_TALLY_H
#define PT_PRIMITIVES_SUMS_TALLY_H

#include <pixtally/format.h>

#include <stdatomic.h>

typedef struct pt_tally {
    pt_type type;
    size_t lanes;
    /* Integers: the sum, or its halves. Floats: a pair of doubles. */
    void *high, *low;
    /* Floats: each lane's long sum, if it has needed one. */
    uint32_t **longs;
    atomic_bool has_longs;
    atomic_bool overflowed, out_of_memory;
} pt_tally;

/* `count` tallies of zero. NULL on failure. */
pt_tally *pt_tallies_new(size_t count, pt_type type, size_t lanes, pt_error **error);
void pt_tallies_free(pt_tally **tallies, size_t count);

/* Adds each column of a matrix to a lane, from `first` on. */
void pt_tally_add(pt_tally *tally, size_t first, const void *matrix, size_t pitch, uint64_t rows,
                  size_t columns);

/* Adds packed pixels to the lanes of their channels. The other lanes are zero, and serve as
 * scratch: the pixels are cut into pieces of that length, which are added as if one above the
 * other. */
void pt_tally_add_pixels(pt_tally *tally, const void *pixels, size_t samples, size_t channels);

/* Moves the sums of `count` lanes, from `first` on, into the first `period` lanes of `to`, in
 * turn. The two may be one tally. */
void pt_tally_move(pt_tally *to, size_t period, pt_tally *from, size_t first, size_t count);

/* Stores the 64-bit results of the first `count` lanes. */
void pt_tally_get(pt_tally *tally, uint64_t *sums, size_t count);

/* Sets the first `count` lanes to zero; the others are so already. */
void pt_tally_clear(pt_tally *tally, size_t count);

#endif
