/* Records of 64-bit words, found by a key that is not 0, in the order in which they were made. */
#ifndef PT_PLUGINS_OBJECTS_RECORDS_H
#define PT_PLUGINS_OBJECTS_RECORDS_H

#include <pixtally/error.h>

/* It starts as zeros but for `words`. */
typedef struct pt_records {
    size_t words; /* in a record, not counting the key before it */
    uint64_t *data;
    uint32_t count;
    uint32_t *slots; /* a hash table of numbers from 1 */
    unsigned slot_bits;
} pt_records;

static inline uint64_t *pt_record_at(const pt_records *records, size_t index) {
    return records->data + index * (records->words + 1) + 1;
}

static inline uint64_t pt_record_key(const uint64_t *record) {
    return record[-1];
}

/* The number, from 1, of the key's record, which is made of zeros if there was none. 0 on failure.
 * Making one may move the others. */
uint32_t pt_records_find(pt_records *records, uint64_t key, pt_error **error);

/* Keeps the memory. */
void pt_records_clear(pt_records *records);
void pt_records_free(pt_records *records);

#endif
