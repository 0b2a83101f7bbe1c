/* Contrast-limited adaptive equalization, from the histograms of an image's tiles. */
#ifndef PT_CLAHE_CLAHE_H
#define PT_CLAHE_CLAHE_H

#include "primitives/histogram/histogram.h"
#include "primitives/remap/remap.h"
#include "shared/clahe.h"

typedef struct pt_clahe {
    pt_tones tones;
    pt_clahe_rule rule;
    pt_buffer *table; /* the caller frees it */
} pt_clahe;

#define PT_CLAHE_MAX_TILES 1024 /* along a side */

/* So that the table's indices fit 32 bits. */
#define PT_CLAHE_MAX_ENTRIES ((uint64_t)1 << 27)

/* If either side is no multiple of the grid, both are padded. */
pt_tiling pt_clahe_tiling(const pt_format *format, uint32_t columns, uint32_t rows);

/* Makes the table where the counts are, and uses them up. With one bin a value it has one entry a
 * bin; otherwise levels are interpolated inside a bin, and reach up to `white`. */
pt_clahe pt_clahe_make(pt_histogram *tiles, double clip_limit, double white);

void pt_clahe_apply(const pt_clahe *clahe, const pt_tone_target *target, const pt_band *in,
                    const pt_band *mask, const pt_band *out);

#endif
