/* The arithmetic of Haar and LBP detection, and the tables that the host hands to its kernels. */
#ifndef PT_SHARED_WINDOWS_H
#define PT_SHARED_WINDOWS_H

#include "shared/portable.h"

/* A tap of the resizing is a source position in 256ths of a pixel. */
#define PT_TAP_BITS 8
#define PT_TAP_ONE 256U

PT_SHARED uint32_t pt_tap_blend(uint32_t near, uint32_t far, uint32_t tap) {
    return near * (PT_TAP_ONE - tap % PT_TAP_ONE) + far * (tap % PT_TAP_ONE);
}

/* From a value blended along both axes. */
PT_SHARED uint8_t pt_tap_round(uint32_t blended) {
    return (uint8_t)((blended + 32768) >> 16);
}

/* Where a table row keeps a column. With a step of 2 the even columns come first, so that
 * neighbouring windows read neighbouring words. */
PT_SHARED uint32_t pt_table_column(uint32_t column, uint32_t step, uint32_t columns) {
    return step == 1 ? column : (column & 1) * ((columns + 1) / 2) + column / 2;
}

/* A window that stage 0 rejects makes the scan skip the next, which then rejects nothing. So a
 * window is skipped if it follows an odd run of rejections. For 32 windows in a row, this gives the
 * skipped ones among those not rejected, and in bit 32 whether the one after them is. */
PT_SHARED uint64_t pt_skipped_windows(uint32_t rejected, uint32_t first_is_skipped) {
    const uint64_t even = 0x5555555555555555UL;
    uint64_t runs = rejected & ~first_is_skipped, starts = runs & ~(runs << 1);
    uint64_t after_odd = ((runs + (starts & even)) & ~even) | ((runs + (starts & ~even)) & even);
    return (after_odd & ~runs) | first_is_skipped;
}

/* (float)(1 / sqrt((double)spread)) for 0 < spread < 2^52, with all three roundings, in integers.
 */
PT_SHARED float pt_inverse_root_emulated(uint64_t spread) {
    int exponent = 0; /* the root is 2^exponent times one from 1 up to 2 */
    while (spread >> (2 * exponent + 2))
        exponent++;

    uint64_t digits = spread << (62 - 2 * exponent), root = 0, rest = 0;
    for (int bit = 0; bit < 53; bit++, digits <<= 2) {
        rest = rest << 2 | digits >> 62;
        uint64_t trial = root << 2 | 1, fits = rest >= trial;
        rest -= fits ? trial : 0;
        root = root << 1 | fits;
    }
    root += rest > root;

    /* 2^105 / root. Neither a root nor a quotient can fall on a tie. */
    uint64_t quotient = 0;
    rest = (uint64_t)1 << 52;
    for (int bit = 0; bit <= 53; bit++, rest <<= 1) {
        uint64_t fits = rest >= root;
        rest -= fits ? root : 0;
        quotient = quotient << 1 | fits;
    }
    quotient += rest > root;

    uint64_t mantissa = (quotient + ((1U << 28) - 1) + (quotient >> 29 & 1)) >> 29;
    return pt_bits_float((uint32_t)mantissa + ((uint32_t)(125 - exponent) << 23));
}

/* Where a rectangle's corners are, its sum is the first, less the next two, plus the last. */
typedef struct pt_haar_node {
    uint16_t corners[12]; /* bytes from the window's first word */
    float weights[3];
    float threshold;
    int64_t gain;     /* what going left adds to the stage's sum */
    uint32_t next[2]; /* left and right: a node, or 0 */
    uint32_t unused[2];
} pt_haar_node;

typedef struct pt_lbp_node {
    uint16_t columns[4], rows[4]; /* bytes, likewise */
    uint32_t subset[8];
    int64_t gain;
    uint32_t next[2];
} pt_lbp_node;

/* Tree t has its root in node t. */
typedef struct pt_device_stage {
    uint32_t first_tree, tree_count;
    int64_t threshold; /* for the sum of gains */
} pt_device_stage;

/* A tile is this many windows across: one word of a mask. */
#define PT_TILE_COLUMNS 32

/* A work-group resizes a block of this many pixels. */
#define PT_BLOCK_COLUMNS 128
#define PT_BLOCK_ROWS 32

/* Some rows of one layer, and their place in the atlas that holds all scales. */
typedef struct pt_piece {
    uint32_t first_tile, first_block;
    uint32_t left, top, width, height; /* pixels of the atlas */
    uint32_t x_taps, y_taps;           /* where its taps start */
    uint32_t step, columns, rows;      /* windows */
    uint32_t layer, first_row;         /* for the host */
} pt_piece;

typedef struct pt_window_tiling {
    uint32_t piece_count, atlas_pitch;
    uint32_t width, height; /* of a window */
    uint32_t rows;          /* windows down a tile */
    uint32_t pitch[2];      /* words in a row of the table, for steps 1 and 2 */
    uint32_t stage_count, node_count;
    uint32_t has_trees, has_tilted;
    float flat_from; /* a window whose factor reaches this has too little contrast */
} pt_window_tiling;

#endif
