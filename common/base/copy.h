/* Copying host rows. */
#ifndef PT_BASE_COPY_H
#define PT_BASE_COPY_H

#include <stdbool.h>
#include <stddef.h>

#include "base/sizes.h"

/* An output this large leaves the caches anyway, so it need not be read before it is written. */
#define PT_UNCACHED_BYTES (16 * PT_MIB)

typedef struct pt_row_copy {
    void *to;
    size_t to_pitch;
    const void *from;
    size_t from_pitch, row_bytes;
    bool past_cache; /* for data that this processor will not read next */
} pt_row_copy;

/* A pt_range_task for a pt_row_copy. */
void pt_copy_row_range(void *copy, size_t first, size_t end, unsigned worker);

#endif
