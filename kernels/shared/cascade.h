/* A pixel cascade ready to run: a program, followed in memory by its stages and then its taps.
 * It reads planes of samples whose edges are already repeated, so a tap is one fixed offset. */
#ifndef PT_SHARED_CASCADE_H
#define PT_SHARED_CASCADE_H

#include "shared/presence.h"

#define CASCADE_MAX_ROUNDS 28
#define CASCADE_MAX_PLANES 5

/* The source of a plane is a channel's number, or this. */
#define CASCADE_SOURCE_LUMA 255

/* A work-item that takes several pixels takes four, a warp apart. */
#define CASCADE_LANES 4
#define CASCADE_LANE_STEP 32
#define CASCADE_TILE_WIDTH (CASCADE_LANES * CASCADE_LANE_STEP)

/* A tile lists its survivors once there are no more than this for each work-item. */
#define CASCADE_LISTED_PER_ITEM 8

/* How a stage sums. Its weights and threshold are int32_t, int32_t and int64_t, or floats' bits. */
#define CASCADE_NARROW 0
#define CASCADE_WIDE 1
#define CASCADE_FLOAT 2

typedef struct cascade_tap {
    int32_t offset;
    uint32_t weight;
} cascade_tap;

typedef struct cascade_stage {
    uint32_t first;
    uint16_t count;
    uint8_t kind;
    uint8_t continues; /* its first taps are those of the stage before, whose sum it may reuse */
    int64_t threshold;
} cascade_stage;

typedef struct cascade_program {
    uint32_t stage_count;
    uint32_t tap_count;
    uint32_t counted_from; /* survivors are counted after this stage and each later one */
    uint32_t round_count;  /* a round is the stages between two compactions */
    uint32_t round_ends[CASCADE_MAX_ROUNDS];
} cascade_program;

/* A slice of the image, and the layout of its planes on a device. They take turns row by row. */
typedef struct cascade_slice {
    uint32_t width, rows;
    uint32_t input_top;  /* the slice's first row, in the input band */
    uint32_t input_rows; /* of that band */
    uint32_t channels;
    uint32_t planes;
    uint32_t sources[2];  /* a byte for each plane */
    uint32_t left, above; /* the margins; the same on the other sides */
    uint32_t columns;     /* that planes have between their margins */
    pt_presence presence; /* a pixel that is missing enters no stage */
} cascade_slice;

PT_SHARED PT_GLOBAL const cascade_stage *cascade_stages(PT_GLOBAL const cascade_program *program) {
    return (PT_GLOBAL const cascade_stage *)(program + 1);
}

PT_SHARED PT_GLOBAL const cascade_tap *cascade_taps(PT_GLOBAL const cascade_program *program) {
    return (PT_GLOBAL const cascade_tap *)(cascade_stages(program) + program->stage_count);
}

PT_SHARED uint32_t cascade_pitch(cascade_slice slice) {
    return slice.columns + 2 * slice.left;
}

/* Where a pixel is in the first plane. */
PT_SHARED uint32_t cascade_place(cascade_slice slice, uint32_t x, uint32_t y) {
    return (y + slice.above) * slice.planes * cascade_pitch(slice) + slice.left + x;
}

/* Sums of 32 bits travel as their bits, whichever their kind. */
PT_SHARED uint32_t cascade_add_float(uint32_t sum, uint32_t weight, float sample) {
    return pt_float_bits(pt_bits_float(sum) + pt_bits_float(weight) * sample);
}

PT_SHARED bool cascade_passes(uint32_t kind, uint32_t sum, int64_t threshold) {
    return kind == CASCADE_FLOAT ? pt_bits_float(sum) > pt_bits_float((uint32_t)threshold)
                                 : (int32_t)sum > (int32_t)threshold;
}

#endif
