#include "objects/records.h"

#include <pixtally/host.h>
#include <string.h>

enum { FIRST_SLOT_BITS = 8 };

static bool add_slots(pt_records *records, pt_error **error) {
    unsigned bits = records->slots ? records->slot_bits + 1 : FIRST_SLOT_BITS;
    uint32_t *slots = pt_alloc_zeroed((size_t)1 << bits, sizeof *slots, error);
    if (!slots)
        return false;
    pt_free(records->slots);
    records->slots = slots;
    records->slot_bits = bits;
    for (uint32_t i = 0; i < records->count; i++)
        *pt_records_slot(records, pt_record_key(pt_record_at(records, i))) = i + 1;
    return true;
}

uint32_t pt_records_add(pt_records *records, uint64_t key, pt_error **error) {
    if (records->count == UINT32_MAX)
        return pt_fail(error, PT_ERROR_LIMIT, "there are more objects than 32 bits can number");
    if (3 * (uint64_t)records->count >> records->slot_bits || !records->slots)
        if (!add_slots(records, error))
            return 0;
    size_t bytes = (records->words + 1) * sizeof *records->data;
    uint64_t *data = pt_resize(records->data, (size_t)records->count + 1, bytes, error);
    if (!data)
        return 0;
    records->data = data;
    data += records->count * (records->words + 1);
    memset(data, 0, bytes);
    *data = key;
    return *pt_records_slot(records, key) = ++records->count;
}

void pt_records_clear(pt_records *records) {
    if (records->count)
        memset(records->slots, 0, sizeof *records->slots << records->slot_bits);
    records->count = 0;
}

void pt_records_free(pt_records *records) {
    pt_free(records->data);
    pt_free(records->slots);
    *records = (pt_records){.words = records->words};
}
