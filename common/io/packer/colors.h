/* Finding out what a frame's pixels leave unused: colours, channels and bits. */
#ifndef PT_IO_COLORS_H
#define PT_IO_COLORS_H

#include "io/packer/packing.h"

enum { PT_COLOR_SLOTS = 4096 };

/* A palette in which colours are found quickly. Starts zeroed. */
typedef struct pt_color_table {
    pt_palette palette;
    uint16_t slots[PT_COLOR_SLOTS]; /* an index plus 1, or 0 */
} pt_color_table;

/* The colour's index, or -1. */
int pt_color_table_find(const pt_color_table *table, const uint8_t color[4]);

/* Appends a colour. One that is there already is still found at its first place. */
void pt_color_table_append(pt_color_table *table, const uint8_t color[4]);

/* Each of these stays true while all pixels allow it. Set those that matter. */
typedef struct pt_color_census {
    pt_format format; /* u8 or u16; grey or RGB, with or without alpha */
    bool is_gray, is_opaque;
    bool is_narrow; /* 8 bits hold each sample; set it for u8 */
    bool has_few;   /* the table has all colours, in 8 bits */
    pt_color_table table;
} pt_color_census;

void pt_color_census_add(pt_color_census *census, const uint8_t *row);

/* Stores the `codes` entry of each pixel's colour, all of which are in the census's table. */
void pt_color_census_encode(const pt_color_census *census, const uint8_t *codes, uint8_t *to,
                            const uint8_t *row);

/* Whether all bytes are 0 or 255. */
bool pt_row_is_bilevel(const uint8_t *row, size_t bytes);

#endif
