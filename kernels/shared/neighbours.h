/* What runs of neighbours in a row say about noise. Levels are bins of a histogram, and -1 stands
 * for a pixel that does not count or lies past the row's end. */
#ifndef PT_SHARED_NEIGHBOURS_H
#define PT_SHARED_NEIGHBOURS_H

#include "shared/portable.h"

/* The places of the totals. A streak is three neighbours that all lie beyond a limit. */
#define PT_PAIRS 0
#define PT_SQUARED_STEPS 1
#define PT_DARK_STREAKS 2
#define PT_DARK_LEVELS 3
#define PT_LIGHT_STREAKS 4
#define PT_LIGHT_LEVELS 5
#define PT_NEIGHBOUR_TOTALS 6

PT_SHARED void pt_add_pair(uint64_t *totals, int32_t left, int32_t right) {
    uint32_t counts = (left | right) >= 0, step = (uint32_t)(left - right);
    totals[PT_PAIRS] += counts;
    totals[PT_SQUARED_STEPS] += step * step & -counts;
}

PT_SHARED void pt_add_streak(uint64_t *totals, int32_t left, int32_t middle, int32_t right,
                             int32_t dark_below, int32_t light_above) {
    uint32_t dark = ((left | middle | right) >= 0) & (left < dark_below) & (middle < dark_below) &
                    (right < dark_below);
    uint32_t light = (left > light_above) & (middle > light_above) & (right > light_above);
    totals[PT_DARK_STREAKS] += dark;
    totals[PT_DARK_LEVELS] += (uint32_t)middle & -dark;
    totals[PT_LIGHT_STREAKS] += light;
    totals[PT_LIGHT_LEVELS] += (uint32_t)middle & -light;
}

#endif
