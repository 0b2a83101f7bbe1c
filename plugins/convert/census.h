/* Finding out whether a conversion to integers keeps the picture. */
#ifndef PT_PLUGINS_CONVERT_CENSUS_H
#define PT_PLUGINS_CONVERT_CENSUS_H

#include "primitives/convert/convert.h"

/* Adds the band's samples, or as many as it takes to close the census. Waits for the queue. */
void pt_census_take(pt_queue *queue, const pt_conversion *rule, const pt_band *band,
                    pt_census *census);

/* Whether samples that differ all come out the same. */
bool pt_census_collapses(const pt_census *census);

#endif
