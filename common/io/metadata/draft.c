#include "io/metadata/draft.h"

#include <stdarg.h>
#include <stdio.h>

void pt_draft_add(pt_draft *draft, const void *data, size_t bytes) {
    if (!draft->error)
        pt_bytes_append(&draft->bytes, data, bytes, &draft->error);
}

void pt_draft_print(pt_draft *draft, const char *format, ...) {
    va_list values;
    va_start(values, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, values);
    va_end(values);
    uint8_t *to = draft->error ? NULL : pt_bytes_extend(&draft->bytes, length, &draft->error);
    if (!to)
        return;
    va_start(values, format);
    vsnprintf((char *)to, length + 1, format, values);
    va_end(values);
}

bool pt_draft_to_field(pt_draft *draft, pt_fields *fields, uint32_t key, pt_error **error) {
    if (!draft->error && draft->bytes.size)
        pt_fields_set_text(fields, key, (const char *)draft->bytes.data, &draft->error);
    return pt_draft_end(draft, error);
}

bool pt_draft_end(pt_draft *draft, pt_error **error) {
    pt_bytes_clear(&draft->bytes);
    return pt_error_move(error, &draft->error);
}
