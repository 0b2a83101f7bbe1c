/* Text that is put together piece by piece, and checked once at the end. */
#ifndef PT_IO_DRAFT_H
#define PT_IO_DRAFT_H

#include "io/metadata/fields.h"

/* Starts zeroed. */
typedef struct pt_draft {
    pt_bytes bytes;
    pt_error *error;
} pt_draft;

void pt_draft_add(pt_draft *draft, const void *data, size_t bytes);
void pt_draft_print(pt_draft *draft, const char *format, ...) PT_PRINTF(2, 3);

/* Makes it a text field, and clears the draft. */
bool pt_draft_to_field(pt_draft *draft, pt_fields *fields, uint32_t key, pt_error **error);

/* Reports any failure, and clears the draft. */
bool pt_draft_end(pt_draft *draft, pt_error **error);

#endif
