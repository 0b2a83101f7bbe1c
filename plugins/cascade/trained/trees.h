/* Running trees on the pixels of a cell at once. */
#ifndef PT_CASCADE_TRAINED_TREES_H
#define PT_CASCADE_TRAINED_TREES_H

#include "cascade/trained/tile.h"

/* Adds the leaves that the pixels reach to their scores. A feature's bytes for the cell lie at its
 * place from `features` on. */
void trained_add_trees(const trained_walk *walks, size_t count, const int8_t *features,
                       int16_t scores[CELL_PIXELS]);

/* trained_byte for the pixels of `count` cells. Each cell's bytes go `place` past its own pointer.
 */
void trained_store_bytes(const trained_feature *feature, const int16_t *measured, size_t count,
                         int8_t *const *cells, size_t place);

#endif
