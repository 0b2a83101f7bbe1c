/* The planes of a piece of an image, in host memory, and the features of its cells. A cell is the
 * few pixels that a vector holds. Undecided pixels lie along edges, so a cell is not a single row.
 */
#ifndef PT_CASCADE_TRAINED_TILE_H
#define PT_CASCADE_TRAINED_TILE_H

#include <pixtally/context.h>

#include "cascade/trained/fit.h"

#define CELL_COLUMNS 16
#define CELL_ROWS 2
#define CELL_PIXELS 32

#define TILE_COLUMNS 256
#define TILE_ROWS 128
#define CELLS_ACROSS (TILE_COLUMNS / CELL_COLUMNS)
#define TILE_CELLS (TILE_COLUMNS * TILE_ROWS / CELL_PIXELS)

/* Where a tile lies in its image. */
typedef struct trained_area {
    uint64_t x, top;
    size_t columns, rows;
} trained_area;

/* Rows of an image in host memory. */
typedef struct trained_rows {
    const char *pixels;
    size_t pitch;
    uint64_t top, count;
} trained_rows;

typedef struct trained_tile {
    const trained_model *model;
    size_t pitch, plane_step;
    int16_t *memory;
    int16_t *origin; /* the first pixel in plane 0 */
    trained_area area;
    uint8_t present[TILE_ROWS][TILE_COLUMNS]; /* 0 or 1, if the fit has gaps */
} trained_tile;

/* For as many tiles at once as the threads and the memory budget allow. */
unsigned trained_tile_workers(pt_context *context, const trained_model *model, size_t other_bytes);

/* For tiles of up to this many rows. The caller frees `memory`. */
bool trained_tile_open(trained_tile *tile, const trained_model *model, uint64_t rows,
                       pt_error **error);

/* Tiles cover `rows` rows from `top` on, in raster order. */
size_t trained_tile_count(uint64_t width, uint64_t rows);
trained_area trained_tile_area(uint64_t width, uint64_t top, uint64_t rows, size_t index);

/* Makes the source planes. `input` has the model's reach around the area, where the image has. */
void trained_tile_load(trained_tile *tile, const trained_fit *fit, const trained_rows *input,
                       trained_area area);

/* Makes the planes that this stage is the first to need. */
void trained_tile_derive(const trained_tile *tile, uint32_t stage);

/* Measures one feature for runs of CELL_COLUMNS pixels, which start this far from the origin. */
void trained_tile_measure(const trained_tile *tile, const trained_probe *probe,
                          const size_t *starts, size_t count, int16_t *measured);

#endif
