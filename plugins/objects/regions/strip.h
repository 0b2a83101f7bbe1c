/* The host labels a mask in strips of rows, each by itself. What is connected within a strip is a
 * piece; pieces are numbered in raster order, and joined into objects afterwards. */
#ifndef PT_PLUGINS_OBJECTS_STRIP_H
#define PT_PLUGINS_OBJECTS_STRIP_H

#include "objects/regions/bits.h"

typedef struct pt_strip {
    uint64_t top;
    uint32_t rows;
    uint32_t first_piece, piece_count; /* the first counts through the whole image */

    /* NULL while the strip is not loaded: */
    uint32_t *row_runs; /* the first run of each row, and then the number of runs */
    pt_row_run *runs;
    uint32_t *pieces;         /* of each run, from 0 */
    struct pt_relief *relief; /* if the pieces are basins */

    uint64_t reserved; /* of the memory budget, if it stays loaded */
    pt_error *error;
} pt_strip;

/* Loads the runs of the set bits, or of the others, and leaves `pieces` uninitialised. */
bool pt_strip_find_runs(pt_strip *strip, const pt_bits *bits, bool inverts);

/* For a strip that has its runs. */
void pt_strip_find_pieces(pt_strip *strip, bool joins_corners);

/* Unites the pieces that touch across the seam. */
void pt_strip_join(const pt_strip *upper, const pt_strip *lower, bool joins_corners,
                   uint32_t *parents);

void pt_strip_free_runs(pt_strip *strip);

#endif
