/* The stages on one CPU thread: neighbours a vector at a time, then the few survivors by list. */
#ifndef PT_CASCADE_SIEVE_H
#define PT_CASCADE_SIEVE_H

#include <pixtally/error.h>

#include "shared/cascade.h"

#define CASCADE_BLOCK 32

typedef struct cascade_sieve {
    const cascade_program *program;
    bool float_samples; /* otherwise int32_t */
    bool compacts;
    uint32_t *words;     /* a bit for each place that is in the running */
    uint64_t *survivors; /* of each stage, over all runs */
    uint32_t *samples;   /* for the caller's planes */
    uint32_t *places, *sums;
} cascade_sieve;

/* One for each of `count` threads, for runs of up to `places`, a multiple of CASCADE_BLOCK, over
 * `samples`. Free them all with one pt_free. */
cascade_sieve *cascade_sieves_new(cascade_sieve like, unsigned count, size_t places, size_t samples,
                                  pt_error **error);

/* Marks `count` places from `first` on as survivors, and the rest of `span` places as rejected.
 * `first` is a multiple of CASCADE_BLOCK. */
void cascade_sieve_enter(const cascade_sieve *sieve, size_t first, size_t count, size_t span);

/* Clears the bit of each place from `origin` on that fails a stage from `stage` on. `count` is a
 * multiple of CASCADE_BLOCK. */
void cascade_sieve_run(const cascade_sieve *sieve, const uint32_t *origin, size_t count,
                       uint32_t stage);

/* Adds up what `count` sieves have counted. */
void cascade_sieves_tally(const cascade_sieve *sieves, unsigned count, uint64_t *survivors);

#endif
