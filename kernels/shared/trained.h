/* A trained cascade's arithmetic: from samples to levels, planes and features. */
#ifndef PT_SHARED_TRAINED_H
#define PT_SHARED_TRAINED_H

#include "shared/any_sample.h"
#include "shared/luma.h"

/* Planes hold levels of 12 bits, so that a weighted sum of nine fits into 16. */
#define TRAINED_TOP_LEVEL 4095
#define TRAINED_DARK_LEVEL 1792
#define TRAINED_MIDDLE_LEVEL 2048
#define TRAINED_LIGHT_LEVEL 2304

#define TRAINED_DEPTH 4
#define TRAINED_LEAVES 16
#define TRAINED_MAX_STAGES 32

/* Channels by name follow those by number. */
#define TRAINED_LUMA 256
#define TRAINED_RED_GREEN 257
#define TRAINED_BLUE_GREEN 258

typedef enum trained_plane_kind {
    TRAINED_CHANNEL,
    TRAINED_BLUR,
    TRAINED_MIN,
    TRAINED_MAX,
    TRAINED_DISTANCE,
} trained_plane_kind;

typedef enum trained_feature_kind {
    TRAINED_LEVEL,
    TRAINED_DIFFERENCE,
    TRAINED_BETWEEN,
    TRAINED_SLOPE,
    TRAINED_VALLEY,
    TRAINED_RIDGE,
    TRAINED_DARK_LINE,
    TRAINED_LIGHT_LINE,
} trained_feature_kind;

/* How an image's pixels are read. Types are numbered as in pt_type. */
typedef struct trained_input {
    uint32_t type, channels, colors;
    uint32_t whole_pixels; /* no-data counts only where every colour has it */
    float nodata;          /* NaN if there is none */
} trained_input;

/* How one channel of one image becomes levels: `origin` lands on `base`. */
typedef struct trained_source {
    uint32_t channel;
    float origin, gain, base;
} trained_source;

/* A channel's value at pixel `x`, or NaN if that is no-data, fully transparent or not finite. */
PT_SHARED float trained_amount(trained_input input, PT_GLOBAL const void *row, size_t x,
                               uint32_t channel) {
    size_t at = x * input.channels;
    float amount;
    uint32_t missing;
    if (channel >= TRAINED_LUMA && input.colors == 3) {
        float red = pt_sample_load_float(row, input.type, at);
        float green = pt_sample_load_float(row, input.type, at + 1);
        float blue = pt_sample_load_float(row, input.type, at + 2);
        amount = channel == TRAINED_LUMA ? pt_luma_float(red, green, blue)
                                         : (channel == TRAINED_RED_GREEN ? red : blue) - green;
        missing = (red == input.nodata) & (green == input.nodata) & (blue == input.nodata);
    } else {
        amount =
            pt_sample_load_float(row, input.type, at + (channel >= TRAINED_LUMA ? 0 : channel));
        missing = amount == input.nodata;
        if (input.colors > 1 && input.whole_pixels)
            for (uint32_t color = 0; color < input.colors; color++)
                missing &= pt_sample_load_float(row, input.type, at + color) == input.nodata;
    }
    if (input.channels > input.colors)
        missing |= pt_sample_load_float(row, input.type, at + input.colors) == 0;
    missing |= (pt_float_bits(amount) & 0x7f800000U) == 0x7f800000U;
    return pt_bits_float(missing ? PT_NAN_BITS : pt_float_bits(amount));
}

/* What is missing looks like the background. */
PT_SHARED int16_t trained_level(trained_source source, float amount) {
    float level = (amount - source.origin) * source.gain + source.base;
    level = amount == amount ? level : source.base;
    level = level > 0 ? level : 0;
    level = level < TRAINED_TOP_LEVEL ? level : TRAINED_TOP_LEVEL;
    return (int16_t)(int32_t)(level + 0.5F);
}

/* Past an edge the image is mirrored, with the edge pixel repeated. */
PT_SHARED int64_t trained_mirror(int64_t at, int64_t size) {
    while (at < 0 || at >= size)
        at = at < 0 ? -1 - at : 2 * size - 1 - at;
    return at;
}

PT_SHARED int16_t trained_min(int16_t a, int16_t b) {
    return a < b ? a : b;
}

PT_SHARED int16_t trained_max(int16_t a, int16_t b) {
    return a > b ? a : b;
}

PT_SHARED int16_t trained_gap(int16_t a, int16_t b) {
    return trained_max((int16_t)(a - b), (int16_t)(b - a));
}

/* A 3 x 3 window is combined along one axis by this, and along the other by the next. */
PT_SHARED int16_t trained_combine(uint32_t kind, int16_t a, int16_t b, int16_t c) {
    return kind == TRAINED_BLUR  ? (int16_t)(a + b + b + c)
           : kind == TRAINED_MIN ? trained_min(trained_min(a, b), c)
                                 : trained_max(trained_max(a, b), c);
}

PT_SHARED int16_t trained_complete(uint32_t kind, int16_t a, int16_t b, int16_t c) {
    return kind == TRAINED_BLUR ? (int16_t)((uint16_t)(a + b + b + c + 8) >> 4)
                                : trained_combine(kind, a, b, c);
}

PT_SHARED int16_t trained_distance(int16_t a, int16_t b) {
    return trained_min((int16_t)(4 * trained_gap(a, b)), TRAINED_TOP_LEVEL);
}

/* Rounded towards zero. Below 2^24 a correctly rounded float division gives just that, and C can
 * vectorise it. */
PT_SHARED int16_t trained_quotient(int32_t dividend, int32_t divisor) {
#ifdef __OPENCL_VERSION__
    return (int16_t)(dividend / divisor);
#else
    return (int16_t)(int32_t)((float)dividend / (float)divisor);
#endif
}

/* A feature for planes of one layout. Distances are in samples, from the pixel in plane 0. */
typedef struct trained_probe {
    int32_t planes[3];
    int32_t ways[4]; /* a step to the right, down, and along both diagonals */
    int16_t offset;
    uint8_t shift, kind;
} trained_probe;

PT_SHARED int16_t trained_along(uint32_t kind, PT_GLOBAL const int16_t *at, int32_t way) {
    if (kind == TRAINED_SLOPE)
        return trained_gap(at[way], at[-way]);
    int16_t near = (int16_t)(at[way] + at[-way] - 2 * at[0]);
    if (kind == TRAINED_VALLEY || kind == TRAINED_RIDGE)
        return near;
    return (int16_t)(near + at[2 * way] + at[-2 * way] + 3 * at[0] - 5 * TRAINED_MIDDLE_LEVEL);
}

/* The result is within 2^14 of zero, and so is an offset, so their difference fits. */
PT_SHARED int16_t trained_measure(uint32_t kind, const trained_probe *probe,
                                  PT_GLOBAL const int16_t *pixel) {
    PT_GLOBAL const int16_t *at = pixel + probe->planes[0];
    if (kind == TRAINED_LEVEL)
        return *at;
    if (kind == TRAINED_DIFFERENCE)
        return (int16_t)(*at - pixel[probe->planes[1]]);
    if (kind == TRAINED_BETWEEN) {
        int16_t low = pixel[probe->planes[1]], high = pixel[probe->planes[2]];
        return trained_quotient(64 * (int16_t)(2 * *at - low - high),
                                (int16_t)(trained_gap(low, high) + 32));
    }
    int16_t a = trained_along(kind, at, probe->ways[0]),
            b = trained_along(kind, at, probe->ways[1]);
    int16_t c = trained_along(kind, at, probe->ways[2]),
            d = trained_along(kind, at, probe->ways[3]);
    int16_t extreme = kind == TRAINED_RIDGE || kind == TRAINED_DARK_LINE
                          ? trained_min(trained_min(a, b), trained_min(c, d))
                          : trained_max(trained_max(a, b), trained_max(c, d));
    if (kind != TRAINED_DARK_LINE && kind != TRAINED_LIGHT_LINE)
        return extreme;
    return (int16_t)((int16_t)(extreme + 5 * TRAINED_MIDDLE_LEVEL - 5 * pixel[probe->planes[1]]) >>
                     1);
}

/* Trees compare bytes, of which a vector holds twice as many. */
PT_SHARED int8_t trained_byte(int16_t measured, int16_t offset, uint8_t shift) {
    int16_t scaled = (int16_t)((int16_t)(measured - offset) >> (shift & 7));
    return (int8_t)trained_min(trained_max(scaled, -128), 127);
}

/* A tree for features in one layout. Node i leads to node 2i, or to 2i + 1 if its feature is above
 * its threshold. The root is node 1. */
typedef struct trained_walk {
    uint32_t places[TRAINED_LEAVES]; /* of the features, in bytes */
    int8_t thresholds[TRAINED_LEAVES];
    int8_t leaves[TRAINED_LEAVES];
} trained_walk;

/* A score below `reject` or above `accept` settles a pixel. After the last stage one of them does.
 */
typedef struct trained_exits {
    int32_t reject, accept;
} trained_exits;

/* For a device: a rectangle of an image and its planes, each of which has a margin all round. */
typedef struct trained_slice {
    int64_t x, top, width, height; /* its place in the image, and the image's size */
    int64_t input_top;
    uint32_t columns, rows;
    uint32_t left, above, pitch, plane_step;
} trained_slice;

/* For a device: the features that one launch measures, and the stages that it runs on them. */
typedef struct trained_round {
    uint32_t index;
    uint32_t first_probe, probe_count;
    uint32_t first_stage, end_stage;
    uint32_t presence;        /* where the plane of pixels that are present starts, or 0 */
    uint32_t runs_every_tree; /* even on a pixel that is decided */
} trained_round;

/* A work-item makes this many levels of a row at once, in this many rows. */
#define TRAINED_RUN 8
#define TRAINED_RUN_ROWS 4
/* The first round takes blocks of pixels that are this wide. */
#define TRAINED_BLOCK_COLUMNS 32

typedef struct trained_stage {
    uint32_t first_tree, end_tree;
    trained_exits exits;
} trained_stage;

#endif
