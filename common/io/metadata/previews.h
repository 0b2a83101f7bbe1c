/* The small copies of a picture that its metadata may hold. */
#ifndef PT_IO_PREVIEWS_H
#define PT_IO_PREVIEWS_H

#include "io/metadata/metadata.h"

/* Everything else stays, and maker notes stay in place, since they hold offsets. */
void pt_previews_remove(pt_metadata *metadata);

/* Where the first JPEG among these bytes starts, or `bytes` if there is none. */
size_t pt_find_jpeg(const uint8_t *data, size_t bytes);

#endif
