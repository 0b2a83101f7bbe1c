/* Rows of running sums for a whole frame: in one buffer if the budget and the device allow, and
 * otherwise in a store, from which a few rows at a time are fetched. The rules of queue.h apply. */
#ifndef PT_POOL_ACCUMULATOR_H
#define PT_POOL_ACCUMULATOR_H

#include <pixtally/store.h>

typedef struct pt_accumulator {
    size_t row_bytes;
    uint64_t rows_at_once; /* the most that may be fetched together */
    uint64_t rows_stored;  /* those below have not been written yet */
    uint64_t reserved;
    pt_buffer *buffer;
    pt_store *store;
} pt_accumulator;

/* All rows start as zeros. */
pt_accumulator pt_accumulator_new(pt_queue *queue, size_t row_bytes, uint64_t rows);
void pt_accumulator_free(pt_queue *queue, pt_accumulator *sums);

/* Brings rows into `buffer`, and returns their offset there in bytes. */
size_t pt_accumulator_fetch(pt_queue *queue, const pt_accumulator *sums, uint64_t top,
                            uint64_t rows);

/* Keeps the changes to the rows last fetched. The first time, rows come from top to bottom. */
void pt_accumulator_keep(pt_queue *queue, pt_accumulator *sums, uint64_t top, uint64_t rows);

#endif
