/* An image's outermost pixels, and the border that they show. The rules of queue.h apply. */
#ifndef PT_SCANS_TRIM_RIM_H
#define PT_SCANS_TRIM_RIM_H

#include "primitives/thumbnail/cells.h"
#include "shared/trim.h"

typedef enum trim_side { TRIM_LEFT, TRIM_TOP, TRIM_RIGHT, TRIM_BOTTOM, TRIM_SIDES } trim_side;

#define TRIM_MOST_SAMPLES 2048

/* Evenly spread pixels of each side. A missing pixel is NaN. It starts as zeros. */
typedef struct trim_rim {
    size_t counts[TRIM_SIDES];
    float samples[TRIM_SIDES][4][TRIM_MOST_SAMPLES];
} trim_rim;

/* Bands come narrowed, and from top to bottom. */
void trim_rim_add(trim_rim *rim, const pt_cells *cells, const pt_band *band);

/* Returns a bit for each side that is the border's even colour, or is missing like it. Pure. */
uint32_t trim_rim_find_border(const trim_rim *rim, uint32_t colors, double white,
                              pt_border_rule *rule);

#endif
