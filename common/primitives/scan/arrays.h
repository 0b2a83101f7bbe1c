/* What scan and compaction share: checks on arrays and counts, and how the work is divided. */
#ifndef PT_SCAN_ARRAYS_H
#define PT_SCAN_ARRAYS_H

#include <pixtally/kernel.h>
#include <pixtally/scan.h>

#include <pthread.h>

/* Both fail the queue unless the buffer holds that much, aligned. `what` names it. */
bool pt_array_check(pt_queue *queue, const char *what, const pt_buffer *buffer, size_t offset,
                    uint64_t count, size_t size);
bool pt_count_check(pt_queue *queue, pt_count count);

/* On the C back end. */
void *pt_array_host(pt_array array);
uint64_t pt_count_host(pt_count count);

/* A kernel takes an array as a pointer and an index, and a count as COUNT(name). */
#define PT_ARRAY_ARGUMENTS(array)                                                                  \
    PT_BUFFER((array).buffer), PT_VALUE(uint64_t, (array).offset / pt_type_size((array).type))
#define PT_COUNT_ARGUMENTS(count)                                                                  \
    PT_VALUE(uint64_t, (count).most), PT_BUFFER((count).buffer),                                   \
        PT_VALUE(uint64_t, (count).offset / sizeof(uint64_t))

/* A work-group for each share of `most` values, in tiles of `per_item` values a work-item. */
pt_grid pt_share_grid(const pt_queue *queue, uint64_t most, size_t per_item);

/* Hands a running total from each task of a pt_parallel_for to the next, so that threads go through
 * the data once, each part staying in the cache between its total and its use. */
typedef struct pt_relay {
    pthread_mutex_t lock;
    pthread_cond_t moved;
    _Atomic size_t turn;
    uint64_t total;
} pt_relay;

#define PT_RELAY_START                                                                             \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, 0 }

/* Each task calls it once. Returns the sum of the earlier tasks' amounts. */
uint64_t pt_relay_pass(pt_relay *relay, size_t task, uint64_t amount);

/* Returns the sum of all amounts. */
uint64_t pt_relay_end(pt_relay *relay);

#endif
