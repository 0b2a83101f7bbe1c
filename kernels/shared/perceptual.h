/* The tests of a perceptual comparison, on one tile of two images.
 *
 * The work is a series of stages. Each computes one pixel of some planes from earlier planes, so a
 * stage is a vector loop in C and one launch on a device. Planes are indexed flatly, and near their
 * sides hold values that mean nothing; only the tile's core is right in the end. */
#ifndef PT_SHARED_PERCEPTUAL_H
#define PT_SHARED_PERCEPTUAL_H

#include "shared/portable.h"

#define PT_TILE_SIDE 64
#define PT_TILE_HALO 8
#define PT_TILE_CORE (PT_TILE_SIDE - 2 * PT_TILE_HALO)
#define PT_TILE_PIXELS (PT_TILE_SIDE * PT_TILE_SIDE)

/* A pixel this near to one that fails a test counts as seen, so that a whole glyph is marked. */
#define PT_SEEN_REACH 2
/* Five across and five down: up to a pixel each way, in halves. */
#define PT_SHIFTS 25
#define PT_LIMIT_UNIT 16

/* In 1 / PT_LIMIT_UNIT. The first is in levels, and the others in 256ths of the local contrast. */
typedef struct pt_perceptual_limits {
    int32_t flat, envelope, chroma, shape;
} pt_perceptual_limits;

/* In each struct, an index of 2 is the image's and one of 3 the channel's. */
typedef struct pt_tile_pair {
    uint8_t rgb[2][3][PT_TILE_PIXELS];
} pt_tile_pair;

typedef struct pt_tile_planes {
    uint8_t ycc[2][3][PT_TILE_PIXELS];
    uint8_t blurred[2][3][PT_TILE_PIXELS];
    uint8_t contrast[3][PT_TILE_PIXELS];
    uint8_t low[2][PT_TILE_PIXELS], high[2][PT_TILE_PIXELS];
    uint16_t sums[2][PT_TILE_PIXELS];
    uint8_t softened[2][PT_TILE_PIXELS];
    uint16_t apart[PT_TILE_PIXELS], widest[PT_TILE_PIXELS], shape_limit[PT_TILE_PIXELS];
    uint8_t failed[PT_TILE_PIXELS];
    uint8_t unmatched[PT_TILE_PIXELS]; /* no shift so far has explained the difference */
} pt_tile_planes;

/* `variant` is the channel or the shift, in stages that run once for each. */
#define PT_STAGE(name)                                                                             \
    PT_SHARED void pt_stage_##name(                                                                \
        PT_GLOBAL const pt_tile_pair *pair PT_UNUSED, PT_GLOBAL pt_tile_planes *planes,            \
        PT_GLOBAL uint8_t *seen PT_UNUSED, const pt_perceptual_limits *limits PT_UNUSED,           \
        int variant PT_UNUSED, int i)
#define PT_UNUSED __attribute__((unused))

/* Each stage, and how many rows and columns it leaves out on each side. */
/* clang-format off */
#define PT_STAGES(X) \
    X(convert, 0, 0) X(contrast_across, 0, 6) X(contrast_down, 6, 6) X(flat_across, 4, 6) \
    X(flat_down, 6, 6) X(blur_across, 2, 5) X(blur_down, 5, 5) X(envelopes, 6, 6) X(soften, 3, 2) \
    X(shift, 4, 3) X(shape_across, 4, 6) X(shape_down, 6, 6) X(spread, 8, 8) X(edges, 8, 8)
/* clang-format on */

#define PT_STAGE_NUMBER(name, rows, columns) PT_STAGE_##name,
enum { PT_STAGES(PT_STAGE_NUMBER) };

PT_SHARED uint8_t pt_darker(uint8_t a, uint8_t b) {
    return a < b ? a : b;
}

PT_SHARED uint8_t pt_lighter(uint8_t a, uint8_t b) {
    return a > b ? a : b;
}

/* By how much `a` is above `b`, or 0. Oclgrind cannot run what the compiler makes of the C form. */
PT_SHARED uint8_t pt_excess(uint8_t a, uint8_t b) {
#ifdef __OPENCL_VERSION__
    return sub_sat(a, b);
#else
    return (uint8_t)(pt_lighter(a, b) - b);
#endif
}

/* These take `reach` values on each side of `at`, `step` apart. */
PT_SHARED uint8_t pt_darkest(PT_GLOBAL const uint8_t *at, int reach, int step) {
    uint8_t found = *at;
    for (int k = 1; k <= reach; k++)
        found = pt_darker(found, pt_darker(at[-k * step], at[k * step]));
    return found;
}

PT_SHARED uint8_t pt_lightest(PT_GLOBAL const uint8_t *at, int reach, int step) {
    uint8_t found = *at;
    for (int k = 1; k <= reach; k++)
        found = pt_lighter(found, pt_lighter(at[-k * step], at[k * step]));
    return found;
}

PT_SHARED uint16_t pt_largest(PT_GLOBAL const uint16_t *at, int reach, int step) {
    uint16_t found = *at;
    for (int k = -reach; k <= reach; k++)
        found = at[k * step] > found ? at[k * step] : found;
    return found;
}

PT_SHARED uint8_t pt_darkest_of_9(PT_GLOBAL const uint8_t *at) {
    return pt_darker(pt_darkest(at, 1, 1), pt_darker(pt_darkest(at - PT_TILE_SIDE, 1, 1),
                                                     pt_darkest(at + PT_TILE_SIDE, 1, 1)));
}

PT_SHARED uint8_t pt_lightest_of_9(PT_GLOBAL const uint8_t *at) {
    return pt_lighter(pt_lightest(at, 1, 1), pt_lighter(pt_lightest(at - PT_TILE_SIDE, 1, 1),
                                                        pt_lightest(at + PT_TILE_SIDE, 1, 1)));
}

PT_STAGE(convert) {
    for (int side = 0; side < 2; side++) {
        uint8_t red = pair->rgb[side][0][i], blue = pair->rgb[side][2][i];
        uint8_t luma = (uint16_t)(77 * red + 150 * pair->rgb[side][1][i] + 29 * blue + 128) >> 8;
        planes->ycc[side][0][i] = luma;
        planes->ycc[side][1][i] = (uint8_t)((blue - luma + 256) >> 1);
        planes->ycc[side][2][i] = (uint8_t)((red - luma + 256) >> 1);
    }
    planes->failed[i] = 0;
}

/* The local contrast is the range of both images over 13 x 13 pixels. */
PT_STAGE(contrast_across) {
    PT_GLOBAL const uint8_t *a = &planes->ycc[0][variant][i], *b = &planes->ycc[1][variant][i];
    planes->low[0][i] = pt_darker(pt_darkest(a, 6, 1), pt_darkest(b, 6, 1));
    planes->high[0][i] = pt_lighter(pt_lightest(a, 6, 1), pt_lightest(b, 6, 1));
}

PT_STAGE(contrast_down) {
    planes->contrast[variant][i] = pt_lightest(&planes->high[0][i], 6, PT_TILE_SIDE) -
                                   pt_darkest(&planes->low[0][i], 6, PT_TILE_SIDE);
}

/* The flat test: over 5 x 5 pixels, all of one image lies above all of the other. */
PT_STAGE(flat_across) {
    for (int side = 0; side < 2; side++) {
        planes->low[side][i] = pt_darkest(&pair->rgb[side][variant][i], 2, 1);
        planes->high[side][i] = pt_lightest(&pair->rgb[side][variant][i], 2, 1);
    }
}

PT_STAGE(flat_down) {
    uint8_t gap = 0;
    for (int side = 0; side < 2; side++)
        gap = pt_lighter(gap, pt_excess(pt_darkest(&planes->low[side][i], 2, PT_TILE_SIDE),
                                        pt_lightest(&planes->high[1 - side][i], 2, PT_TILE_SIDE)));
    planes->failed[i] |= gap * PT_LIMIT_UNIT > limits->flat;
}

/* Luma is blurred by 1 4 6 4 1, and chroma, which LCD anti-aliasing fringes, by a box of 7. */
#define PT_BINOMIAL(at, step)                                                                      \
    ((at)[-2 * (step)] + (at)[2 * (step)] + 4 * ((at)[-(step)] + (at)[step]) + 6 * *(at))
#define PT_BOX(at, step)                                                                           \
    ((at)[-3 * (step)] + (at)[-2 * (step)] + (at)[-(step)] + *(at) + (at)[step] +                  \
     (at)[2 * (step)] + (at)[3 * (step)])

PT_STAGE(blur_across) {
    for (int side = 0; side < 2; side++) {
        PT_GLOBAL const uint8_t *at = &planes->ycc[side][variant][i];
        planes->sums[side][i] = (uint16_t)(variant ? PT_BOX(at, 1) : PT_BINOMIAL(at, 1));
    }
}

PT_STAGE(blur_down) {
    for (int side = 0; side < 2; side++) {
        PT_GLOBAL const uint16_t *at = &planes->sums[side][i];
        planes->blurred[side][variant][i] =
            (uint8_t)(variant ? (uint16_t)(PT_BOX(at, PT_TILE_SIDE) + 24) / 49
                              : (uint16_t)(PT_BINOMIAL(at, PT_TILE_SIDE) + 128) >> 8);
    }
}

/* How far either pixel lies outside the other image's 3 x 3 range. */
PT_SHARED uint8_t pt_outside(PT_GLOBAL const uint8_t *a, PT_GLOBAL const uint8_t *b) {
    return pt_lighter(
        pt_lighter(pt_excess(*a, pt_lightest_of_9(b)), pt_excess(pt_darkest_of_9(b), *a)),
        pt_lighter(pt_excess(*b, pt_lightest_of_9(a)), pt_excess(pt_darkest_of_9(a), *b)));
}

/* The envelope test on luma, and the chroma test. The first also sets the shape test up. */
PT_STAGE(envelopes) {
    int32_t contrast = planes->contrast[0][i];
    int32_t chroma_contrast = pt_lighter(planes->contrast[1][i], planes->contrast[2][i]);
    int32_t outside = pt_outside(&planes->blurred[0][variant][i], &planes->blurred[1][variant][i]);
    planes->failed[i] |= outside * 256 * PT_LIMIT_UNIT >
                         (variant ? limits->chroma * (chroma_contrast + contrast / 4 + 32)
                                  : limits->envelope * (contrast + 20));
    if (variant)
        return;
    int32_t limit = limits->shape * (contrast + 20) >> 8, x = i & (PT_TILE_SIDE - 1);
    planes->shape_limit[i] = (uint16_t)(limit < 0xffff ? limit : 0xffff);
    planes->unmatched[i] = (x >= PT_TILE_HALO - PT_SEEN_REACH) &
                           (x < PT_TILE_SIDE - PT_TILE_HALO + PT_SEEN_REACH) & !planes->failed[i];
}

PT_SHARED uint16_t pt_soft_sum(PT_GLOBAL const uint8_t *at) {
    return (uint16_t)(at[-1] + 6 * at[0] + at[1]);
}

/* The shape test: no small shift makes the two agree over 7 x 5 pixels, when blurred by 1 6 1. */
PT_STAGE(soften) {
    for (int side = 0; side < 2; side++) {
        PT_GLOBAL const uint8_t *at = &planes->ycc[side][0][i];
        planes->softened[side][i] =
            (uint8_t)((uint16_t)(pt_soft_sum(at - PT_TILE_SIDE) + 6 * pt_soft_sum(at) +
                                 pt_soft_sum(at + PT_TILE_SIDE) + 32) >>
                      6);
    }
}

/* The value `dx` and `dy` quarters of a pixel away, in sixteenths of a level. */
PT_SHARED uint16_t pt_moved(PT_GLOBAL const uint8_t *at, int dx, int dy) {
    int across = dx < 0 ? -1 : 1, down = dy < 0 ? -PT_TILE_SIDE : PT_TILE_SIDE;
    uint16_t x = (uint16_t)(dx < 0 ? -dx : dx), y = (uint16_t)(dy < 0 ? -dy : dy);
    return (uint16_t)((4 - x) * (4 - y) * at[0] + x * (4 - y) * at[across] +
                      (4 - x) * y * at[down] + x * y * at[across + down]);
}

/* Each image moves half of the way, so both are blurred alike. Variant 0 is no shift. */
PT_STAGE(shift) {
    int dx = (variant + 2) % 5 - 2, dy = (variant / 5 + 2) % 5 - 2;
    uint16_t a = pt_moved(&planes->softened[0][i], dx, dy);
    uint16_t b = pt_moved(&planes->softened[1][i], -dx, -dy);
    planes->apart[i] = (uint16_t)(a > b ? a - b : b - a);
}

PT_STAGE(shape_across) {
    planes->widest[i] = pt_largest(&planes->apart[i], 3, 1);
}

PT_STAGE(shape_down) {
    planes->unmatched[i] &=
        pt_largest(&planes->widest[i], 2, PT_TILE_SIDE) > planes->shape_limit[i];
}

PT_STAGE(spread) {
    uint8_t any = 0;
    for (int y = -PT_SEEN_REACH; y <= PT_SEEN_REACH; y++)
        any |= pt_lightest(&planes->failed[i + y * PT_TILE_SIDE], PT_SEEN_REACH, 1) |
               pt_lightest(&planes->unmatched[i + y * PT_TILE_SIDE], PT_SEEN_REACH, 1);
    seen[i] = any;
}

/* No test: it follows `convert` to find the pixels that lie on an edge in either image. */
PT_STAGE(edges) {
    PT_GLOBAL const uint8_t *a = &planes->ycc[0][0][i], *b = &planes->ycc[1][0][i];
    seen[i] = pt_lighter(pt_lightest_of_9(a) - pt_darkest_of_9(a),
                         pt_lightest_of_9(b) - pt_darkest_of_9(b)) > 32;
}

#endif
