/* What is gathered about an object. */
#ifndef PT_SHARED_MEASURES_H
#define PT_SHARED_MEASURES_H

#include "shared/portable.h"

/* The places in an object's record. Those before PT_FIRST_EXTREME are sums, and the rest maxima, of
 * which PT_LEFT and PT_TOP hold the complement in 32 bits. So a record starts as zeros. */
#define PT_STRAIGHT_STEPS 0
#define PT_DIAGONAL_STEPS 1
#define PT_BENT_STEPS 2
#define PT_AREA 3
#define PT_X_SUM 4
#define PT_Y_SUM 5
#define PT_FIRST_EXTREME 6
#define PT_LEFT 6
#define PT_TOP 7
#define PT_RIGHT 8
#define PT_BOTTOM 9
#define PT_SHAPE_FIELDS 10

/* On a device, each channel adds these to the record. PT_LEAST is a complement too, and signed
 * samples count from the lowest. Each field is a low and a high word. */
#define PT_COUNTED 0
#define PT_SUM 1
#define PT_SQUARES 2
#define PT_LEAST 3
#define PT_GREATEST 4
#define PT_CHANNEL_FIELDS 5
#define PT_DEVICE_CHANNELS 4

/* A work-item takes a tile of this size. */
#define PT_TILE_WIDTH 16
#define PT_TILE_HEIGHT 8

/* For each bit's place, counts the four bits there. A count of 4 comes out as 0 in both. */
PT_SHARED void pt_count_four(const uint64_t bits[4], uint64_t *ones, uint64_t *twos) {
    uint64_t first = bits[0] ^ bits[1], second = bits[2] ^ bits[3];
    *ones = first ^ second;
    *twos = (bits[0] & bits[1]) ^ (bits[2] & bits[3]) ^ (first & second);
}

/* The perimeter of Benkrid and Crookes, which scikit-image uses. A pixel is on the outline if one
 * at its sides is not of its object. Its step follows from how many at its sides, and how many at
 * its corners, are on the same outline. Each bit stands for one pixel. */
PT_SHARED void pt_outline_steps(uint64_t outline, const uint64_t sides[4],
                                const uint64_t corners[4], uint64_t steps[3]) {
    uint64_t side_ones, side_twos, corner_ones, corner_twos;
    pt_count_four(sides, &side_ones, &side_twos);
    pt_count_four(corners, &corner_ones, &corner_twos);
    uint64_t no_side = ~(sides[0] | sides[1] | sides[2] | sides[3]);
    uint64_t one_side = side_ones & ~side_twos, three_corners = corner_ones & corner_twos;
    uint64_t four_corners = corners[0] & corners[1] & corners[2] & corners[3];
    steps[PT_STRAIGHT_STEPS] = outline & side_twos & ~three_corners & ~four_corners;
    steps[PT_DIAGONAL_STEPS] =
        outline & ((no_side & corner_twos & ~corner_ones) | (one_side & three_corners));
    steps[PT_BENT_STEPS] = outline & one_side & (corner_ones ^ corner_twos);
}

#endif
