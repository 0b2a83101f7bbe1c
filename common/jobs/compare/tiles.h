/* Cutting bands into the tiles of a perceptual comparison. */
#ifndef PT_JOBS_COMPARE_TILES_H
#define PT_JOBS_COMPARE_TILES_H

#include "jobs/compare/rows.h"
#include "shared/perceptual.h"

/* Rows `first` to `end` of bands that have PT_TILE_HALO more each way, where the image has them. */
typedef struct compare_tiling {
    const compare_bands *bands;
    const compare_shading *shading;
    uint64_t first, end;
} compare_tiling;

size_t compare_tile_count(const compare_tiling *tiling);
compare_box compare_tile_core(const compare_tiling *tiling, size_t index);
bool compare_tile_has(const compare_tiling *tiling, compare_box core, compare_mark mark);

/* Fills in a tile as it looks over a grey `backdrop`, repeating the image's edges. Returns whether
 * any of that shows through. */
bool compare_tile_load(const compare_tiling *tiling, compare_box core, uint8_t backdrop,
                       pt_tile_pair *pair);

/* Where a tile's planes have the first pixel of the core's row `y`. */
static inline size_t compare_tile_row(compare_box core, uint64_t y) {
    return (y - core.top + PT_TILE_HALO) * PT_TILE_SIDE + PT_TILE_HALO;
}

#endif
