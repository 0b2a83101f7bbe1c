/* Sharing a pass across among the CPU's threads. A tile is a few rows of a strip of results. Its
 * column sums are transposed, so that a vector holds one sum from each row and all lanes take the
 * same weight, whatever the number of channels. */
#ifndef PT_GEOMETRY_RESIZE_TILES_H
#define PT_GEOMETRY_RESIZE_TILES_H

#include "geometry/resize/back_ends.h"

#define PT_RESIZE_VECTOR_BYTES 32

typedef struct pt_resize_tile {
    const pt_resize_work *work;
    uint32_t top, rows;   /* of the output */
    uint32_t first, end;  /* its columns */
    uint32_t input_first; /* the first column that those need */
    size_t sums, results; /* how many planes lie side by side, in what it reads and makes */
    /* Two aligned areas, each with room for a vector for every sum and two for every result, and
     * for a pixel and 64 vectors more. */
    void *scratch[2];
} pt_resize_tile;

/* Calls `make` for each tile of the work's part. */
void pt_resize_by_tiles(pt_queue *queue, const pt_resize_work *work, uint32_t tile_rows,
                        void (*make)(const pt_resize_tile *tile));

#endif
