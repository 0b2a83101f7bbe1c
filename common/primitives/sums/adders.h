/* The vector loops behind a tally, one for each sample type. */
#ifndef PT_PRIMITIVES_SUMS_ADDERS_H
#define PT_PRIMITIVES_SUMS_ADDERS_H

#include <pixtally/format.h>

/* Rows are added this many at a time, so that lanes are seldom loaded and stored. */
#define PT_DEPTH 8

typedef struct pt_rows {
    const void *starts[PT_DEPTH]; /* from `count` on, rows of zeros */
    size_t count;
    size_t ahead; /* how many bytes on the data lies that will be wanted soon */
} pt_rows;

#define PT_ATTEMPT_LANES 1024

/* Floats are added on trust. This has each lane's pair from before, and a `rest` that is not zero
 * where the new pair is wrong. */
typedef struct pt_attempt {
    _Alignas(64) double high[PT_ATTEMPT_LANES + 8];
    double low[PT_ATTEMPT_LANES + 8], rest[PT_ATTEMPT_LANES + 8];
    bool failed;
} pt_attempt;

typedef void (*pt_adder)(void *low, void *high, const pt_rows *rows, size_t lanes,
                         pt_attempt *attempt);

extern const pt_adder pt_adders[PT_TYPE_COUNT];

#define PT_PERIOD 12

/* Adds packed pixels to one sum for each channel, where the channels divide PT_PERIOD. */
typedef void (*pt_pixel_adder)(uint64_t *sums, const void *pixels, size_t samples, size_t channels);

/* NULL for samples of more than 16 bits. */
extern const pt_pixel_adder pt_pixel_adders[PT_TYPE_COUNT];

#endif
