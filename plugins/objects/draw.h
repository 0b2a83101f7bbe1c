/* Pictures of labels, to check them by eye: RGB of 8 bits, painted by the host. */
#ifndef PT_PLUGINS_OBJECTS_DRAW_H
#define PT_PLUGINS_OBJECTS_DRAW_H

#include "objects/regions/regions.h"

/* How PT_ORIGINAL is shown under the outlines: for each of red, green and blue, the levels that
 * become black and full. */
typedef struct pt_backdrop {
    double low[3], high[3];
} pt_backdrop;

pt_backdrop pt_backdrop_find(pt_step *step);

/* Without a backdrop, objects are filled on black. */
void pt_draw_objects(pt_regions *regions, const pt_backdrop *backdrop, const pt_band *output);

#endif
