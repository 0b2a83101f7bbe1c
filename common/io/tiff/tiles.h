/* Cuts a page into tiles as its rows come. Each tile is also pooled into a quarter of one of the
 * next level, so a whole pyramid takes one pass and one row of tiles for each level. */
#ifndef PT_IO_TIFF_TILES_H
#define PT_IO_TIFF_TILES_H

#include "io/tiff/plan.h"

typedef struct pt_tiff_tiles pt_tiff_tiles;

/* All but the meaning must outlive it. */
pt_tiff_tiles *pt_tiff_tiles_new(const pt_tiff_plan *plan, const pt_meaning *meaning,
                                 pt_tiff_container *container, pt_tiff_images *images,
                                 pt_error **error);

/* When the last row has been written, the container has every tile. */
bool pt_tiff_tiles_write(pt_tiff_tiles *tiles, const uint8_t *pixels, size_t pitch, uint64_t rows,
                         pt_error **error);
void pt_tiff_tiles_free(pt_tiff_tiles **tiles);

#endif
