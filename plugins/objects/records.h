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

/* Where the key's number is, or would go. Labels mostly come in order, so their low bits alone
 * choose the first slot: that keeps neighbours together, and free of collisions. */
static inline uint32_t *pt_records_slot(const pt_records *records, uint64_t key) {
    size_t last = ((size_t)1 << records->slot_bits) - 1, at = key & last;
    while (records->slots[at] &&
           pt_record_key(pt_record_at(records, records->slots[at] - 1)) != key)
        at = (at + (key * 0x9e3779b97f4a7c15U >> (64 - records->slot_bits) | 1)) & last;
    return &records->slots[at];
}

/* Makes a record of zeros for a new key, which may move the others. Returns its number, from 1, or
 * 0 on failure. */
uint32_t pt_records_add(pt_records *records, uint64_t key, pt_error **error);

/* The same for a key that may have a record already. */
static inline uint32_t pt_records_find(pt_records *records, uint64_t key, pt_error **error) {
    uint32_t number = records->slots ? *pt_records_slot(records, key) : 0;
    return number ? number : pt_records_add(records, key, error);
}

/* Keeps the memory. */
void pt_records_clear(pt_records *records);
void pt_records_free(pt_records *records);

#endif
