/* The perceptual tests of compare, against their definitions on the whole image. */
#include <stdlib.h>

#include "base/sizes.h"
#include "harness.h"
#include "jobs/compare/perceptual.h"

enum { PAD = 8 };

/* An image's channel with its edges repeated. Near its own sides a result means nothing. */
typedef struct plane {
    int width, height;
    int *values;
} plane;

#define EACH_PIXEL(p)                                                                              \
    for (int y = 0; y < (p).height; y++)                                                           \
        for (int x = 0; x < (p).width; x++)

static int *at(plane p, int x, int y) {
    return &p.values[CLAMP(y, 0, p.height - 1) * p.width + CLAMP(x, 0, p.width - 1)];
}

static plane plane_like(check *t, plane p) {
    return (plane){p.width, p.height, check_alloc(t, (size_t)p.width * p.height, sizeof(int))};
}

/* The greatest value in a window, or with a `sign` of -1 the least. */
static int extreme(plane p, int x, int y, int across, int down, int sign) {
    int found = sign * *at(p, x, y);
    for (int dy = -down; dy <= down; dy++)
        for (int dx = -across; dx <= across; dx++)
            found = MAX(found, sign * *at(p, x + dx, y + dy));
    return sign * found;
}

static plane blur(check *t, plane p, const int *weights, int reach) {
    plane made = plane_like(t, p);
    EACH_PIXEL(p) {
        int sum = 0, total = 0;
        for (int dy = -reach; dy <= reach; dy++)
            for (int dx = -reach; dx <= reach; dx++) {
                sum += weights[abs(dx)] * weights[abs(dy)] * *at(p, x + dx, y + dy);
                total += weights[abs(dx)] * weights[abs(dy)];
            }
        *at(made, x, y) = (int)lround((double)sum / total);
    }
    return made;
}

/* R, G, B, Y, Cb and Cr; then the last three blurred, and Y softened. */
enum { LUMA = 3, BLURRED = 6, SOFT = 9, PLANES };

static void split(check *t, const picture *image, int backdrop, plane *planes) {
    const pt_format *format = &image->format;
    for (int k = 0; k < BLURRED; k++)
        planes[k] = plane_like(
            t, (plane){(int)format->width + 2 * PAD, (int)format->height + 2 * PAD, NULL});
    EACH_PIXEL(planes[0]) {
        int ix = CLAMP(x - PAD, 0, (int)format->width - 1),
            iy = CLAMP(y - PAD, 0, (int)format->height - 1), rgb[3];
        int alpha = format->alpha ? (int)picture_get(image, ix, iy, format->channels - 1) : 255;
        for (int c = 0; c < 3; c++) {
            double value = picture_get(image, ix, iy, format->channels < 3 ? 0 : c);
            *at(planes[c], x, y) = rgb[c] =
                (int)lround((value * alpha + backdrop * (255 - alpha)) / 255);
        }
        int luma = *at(planes[LUMA], x, y) = (77 * rgb[0] + 150 * rgb[1] + 29 * rgb[2] + 128) / 256;
        *at(planes[LUMA + 1], x, y) = (rgb[2] - luma + 256) / 2;
        *at(planes[LUMA + 2], x, y) = (rgb[0] - luma + 256) / 2;
    }
    planes[BLURRED] = blur(t, planes[LUMA], (int[]){6, 4, 1}, 2);
    for (int k = 1; k < 3; k++)
        planes[BLURRED + k] = blur(t, planes[LUMA + k], (int[]){1, 1, 1, 1}, 3);
    planes[SOFT] = blur(t, planes[LUMA], (int[]){6, 1}, 1);
}

static int range(plane a, plane b, int x, int y) {
    return MAX(extreme(a, x, y, 6, 6, 1), extreme(b, x, y, 6, 6, 1)) -
           MIN(extreme(a, x, y, 6, 6, -1), extreme(b, x, y, 6, 6, -1));
}

static int outside(plane a, plane b, int x, int y) {
    return MAX(*at(a, x, y) - extreme(b, x, y, 1, 1, 1), extreme(b, x, y, 1, 1, -1) - *at(a, x, y));
}

static double bilinear(plane p, double x, double y) {
    int left = (int)floor(x), top = (int)floor(y);
    double u = x - left, v = y - top;
    return (1 - v) * ((1 - u) * *at(p, left, top) + u * *at(p, left + 1, top)) +
           v * ((1 - u) * *at(p, left, top + 1) + u * *at(p, left + 1, top + 1));
}

static bool no_shift_helps(plane a, plane b, int x, int y, double limit) {
    for (int shift = 0; shift < 25; shift++) {
        int column = shift % 5 - 2, row = shift / 5 - 2;
        double sx = column / 4.0, sy = row / 4.0;
        bool exceeds = false;
        for (int wy = y - 2; !exceeds && wy <= y + 2; wy++)
            for (int wx = x - 3; !exceeds && wx <= x + 3; wx++)
                exceeds =
                    fabs(bilinear(a, wx + sx, wy + sy) - bilinear(b, wx - sx, wy - sy)) > limit;
        if (!exceeds)
            return false;
    }
    return true;
}

static bool fails(const plane *a, const plane *b, int x, int y, pt_perceptual_limits limits) {
    int contrast = range(a[LUMA], b[LUMA], x, y), quarter = contrast / 4;
    int chroma = MAX(range(a[LUMA + 1], b[LUMA + 1], x, y), range(a[LUMA + 2], b[LUMA + 2], x, y));
    for (int c = 0; c < 3; c++) {
        int gap = MAX(extreme(a[c], x, y, 2, 2, -1) - extreme(b[c], x, y, 2, 2, 1),
                      extreme(b[c], x, y, 2, 2, -1) - extreme(a[c], x, y, 2, 2, 1));
        int beyond = MAX(outside(a[BLURRED + c], b[BLURRED + c], x, y),
                         outside(b[BLURRED + c], a[BLURRED + c], x, y));
        double limit =
            c ? limits.chroma * (chroma + quarter + 32) : limits.envelope * (contrast + 20);
        if (gap > limits.flat / 16.0 || beyond > limit / 16 / 256)
            return true;
    }
    return no_shift_helps(a[SOFT], b[SOFT], x, y, limits.shape / 16.0 * (contrast + 20) / 256);
}

static void recall_naively(check *t, const picture *images, pt_perceptual_limits limits,
                           const picture *marks) {
    for (int backdrop = 0; backdrop <= 255 * images->format.alpha; backdrop += 255) {
        plane a[PLANES], b[PLANES];
        split(t, &images[0], backdrop, a);
        split(t, &images[1], backdrop, b);
        plane failed = plane_like(t, a[0]);
        EACH_PIXEL(failed) {
            *at(failed, x, y) = fails(a, b, x, y, limits);
        }
        for (int y = 0; y < (int)marks->format.height; y++)
            for (int x = 0; x < (int)marks->format.width; x++)
                if (picture_get(marks, x, y, 0) == COMPARE_MARK_FORGIVEN &&
                    extreme(failed, x + PAD, y + PAD, 2, 2, 1))
                    picture_set(marks, x, y, 0, COMPARE_MARK_DIFFERENT);
    }
}

/* Blocks and strokes, some of which move or change colour in the second image. */
static void draw(check *t, const picture *images) {
    const pt_format *format = &images->format;
    for (uint64_t n = 0; n < 4 + format->width * format->height / 80; n++) {
        uint64_t left = random_between(t, 0, format->width - 1),
                 top = random_between(t, 0, format->height - 1);
        uint64_t width = random_between(t, 1, n % 2 ? 2 : 16),
                 height = random_between(t, 1, n % 3 ? 2 : 16);
        uint64_t move = n % 7 < 2 ? random_between(t, 1, 2) : 0,
                 tinge = n % 5 == 0 ? random_between(t, 1, 40) : 0;
        for (uint32_t c = 0; c < format->channels; c++) {
            uint64_t value = random_between(t, 0, 215);
            for (uint64_t side = 0; side < 2; side++)
                for (uint64_t y = top; y < pt_min(top + height, format->height); y++)
                    for (uint64_t x = left + side * move;
                         x < pt_min(left + side * move + width, format->width); x++)
                        picture_set(&images[side], x, y, c,
                                    (double)(value + (c == n % format->channels) * side * tinge));
        }
    }
}

CHECK(perceptual_tests_match_oracle) {
    static const uint64_t sizes[][2] = {{45, 30}, {1, 1}, {110, 3}, {2, 100}, {101, 55}, {49, 49}};
    uint64_t kept[2] = {0};
    for (unsigned round = 0; round < (t->small ? 1 : PT_COUNT(sizes) * t->effort); round++) {
        const uint64_t *size = sizes[round % PT_COUNT(sizes)];
        pt_format format = pt_format_make(size[0], size[1], (round + 2) % 4 + 1, PT_U8);
        picture images[] = {picture_new(t, format), picture_new(t, format)};
        picture marks = picture_new(t, pt_format_make(size[0], size[1], 1, PT_U8)),
                expected = picture_new(t, marks.format);
        check_case(t, "round %u", round);
        draw(t, images);
        compare_bands bands = {format,
                               {images[0].pixels, images[1].pixels},
                               marks.pixels,
                               pt_format_row_bytes(&format),
                               0};
        compare_sight sight = {
            compare_shading_of(&(compare_form){format, PT_U8}, COMPARE_FULL_RANGE),
            compare_limits(round % 3, 0.6 + random_unit(t) / 2)};
        /* Equal pixels are offered too, so that every test is held to its definition everywhere. */
        memset(marks.pixels, COMPARE_MARK_FORGIVEN, size[0] * size[1]);
        memset(expected.pixels, COMPARE_MARK_FORGIVEN, size[0] * size[1]);
        recall_naively(t, images, sight.limits, &expected);
        for (uint64_t first = 0, end; first < format.height; first = end) {
            end =
                t->small || round % 2 ? format.height : random_between(t, first + 1, format.height);
            EXPECT(compare_recall_seen(t->context, &sight, &bands, first, end, NULL));
        }
        check_same(t, &marks, &expected);
        for (size_t i = 0; i < size[0] * size[1]; i++)
            kept[bands.marks[i] == COMPARE_MARK_FORGIVEN]++;
        check_clean_up(t);
    }
    EXPECT(kept[0] && kept[1]);
}
