/* Telling the pixels that are present from no-data and full transparency, in images of the common
 * types with up to four channels. These functions are pure. */
#ifndef PT_PRIMITIVES_WHITE_PRESENCE_H
#define PT_PRIMITIVES_WHITE_PRESENCE_H

#include <pixtally/meaning.h>

#include "shared/any_sample.h"
#include "shared/presence.h"

/* Bands have no-data sample by sample, so `bands` has a bit for each band that the caller reads. */
pt_presence pt_presence_of(const pt_format *format, const pt_meaning *meaning, uint32_t bands);

/* Stores 1 for each pixel that is present, and 0 for any other. */
void pt_presence_flags(uint8_t *flags, const void *pixels, size_t count, const pt_format *format,
                       pt_presence rule);

#endif
