/* Working through an image in square cells, whose side is 1 << shift. It takes the common types
 * with up to four channels. The rules of queue.h apply. */
#ifndef PT_PRIMITIVES_THUMBNAIL_CELLS_H
#define PT_PRIMITIVES_THUMBNAIL_CELLS_H

#include <pixtally/plugin.h>

#include "primitives/tones/span.h"

typedef struct pt_cells {
    pt_tones tones; /* which pixels count */
    uint32_t shift, colors;
    size_t across, down;
} pt_cells;

/* The least shift that gives no more cells than this, up to cells of 512 pixels a side. Pure. */
uint32_t pt_cells_shift(const pt_format *format, uint64_t most_cells);

/* For the step's input, once it is narrowed. */
pt_cells pt_cells_of(const pt_step *step, uint32_t shift);

/* `count` pixels of row `y`, which begin at the left edge of cell number `cell`. */
typedef void (*pt_cells_visitor)(void *user, const pt_span *span, size_t count, size_t cell,
                                 uint64_t y);

/* On the C back end. The rows of one cell come from top to bottom, on one thread. */
void pt_cells_visit(const pt_cells *cells, const pt_band *band, pt_cells_visitor visitor,
                    void *user);

/* On a device, with a kernel as in parts/cell_pixels.cl and its last two arguments. */
void pt_cells_launch(const pt_cells *cells, const pt_band *band, const pt_program *program,
                     const char *name, pt_argument setting, pt_buffer *results);

#endif
