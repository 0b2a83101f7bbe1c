/* Tone curves as tables: plane after plane, one sample of the output's type for each bin. */
#ifndef PT_LOOKUP_LOOKUP_H
#define PT_LOOKUP_LOOKUP_H

#include "primitives/histogram/histogram.h"
#include "primitives/remap/remap.h"

/* Replaces the levels of the pixels that count, as remap.h says. Without a table, the rule has one
 * bin, which is spread over the output's range. */
void pt_lookup(const pt_tones *tones, const pt_tone_target *target, const pt_buffer *table,
               const pt_band *in, const pt_band *mask, const pt_band *out);

/* A new table of the given levels, which `type` must be able to hold. The caller frees it. */
pt_buffer *pt_table_from_levels(pt_queue *queue, pt_type type, const float *levels, size_t count);

/* A new table that levels the histogram, made where the counts are. Only 16-bit samples can have a
 * `white` of their own. The caller frees it. */
pt_buffer *pt_table_to_equalize(pt_histogram *histogram, double white);

#endif
