/* Parting touching objects, as a watershed on the distance to the background does.
 *
 * Each pixel climbs to its highest neighbour, with ties going to the first in raster order, and the
 * pixels that reach one peak are a basin. That needs only a strip at a time. Basins are then united
 * across their saddles, from the highest down, except where a saddle is a real neck. */
#ifndef PT_PLUGINS_OBJECTS_BASINS_H
#define PT_PLUGINS_OBJECTS_BASINS_H

#include "objects/regions/distance.h"
#include "objects/regions/strip.h"

/* Where two pieces touch. Heights are squared distances. */
typedef struct pt_saddle {
    uint32_t a, b, height;
} pt_saddle;

typedef struct pt_landscape {
    uint32_t *peaks; /* of each piece */
    pt_saddle *saddles;
    size_t saddle_count;
    size_t settled; /* how many were left when repeats were last dropped */
} pt_landscape;

/* For a strip that has its runs: cuts them where basins meet, makes those its pieces, and gives it
 * a relief. */
bool pt_basins_find(pt_strip *strip, const pt_distances *distances, bool joins_corners);
void pt_basins_free_relief(pt_strip *strip);

/* Adds the next strip's relief to that of the image, and unites the basins that cross the seam.
 * `upper` is NULL for the first. */
bool pt_basins_add(pt_landscape *whole, const pt_strip *upper, const pt_strip *lower,
                   bool joins_corners, uint32_t *parents, pt_error **error);

/* After the last strip. */
void pt_basins_unite(pt_landscape *whole, uint32_t piece_count, uint32_t *parents);

void pt_landscape_free(pt_landscape *landscape);

#endif
