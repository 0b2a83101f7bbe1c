#include "gegl/registration.h"

#include <math.h>
#include <string.h>

/* Two patches are compared by the means of up to CELLS x CELLS cells, of TAPS x TAPS pixels each.
 */
enum { CELLS = 12, FEWEST_CELLS = 4, TAPS = 4 };
enum { ANGLES = 1440, PROBES = 8, MOST_CANDIDATES = 64 };

#define LEAST_CORRELATION 0.9

/* x' = xx x + xy y + x0, and likewise for y. */
typedef struct motion {
    double xx, xy, x0, yx, yy, y0;
} motion;

typedef struct image_pair {
    const pt_gray_image *before, *after;
} image_pair;

static GeglRectangle box_of(const pt_gray_image *image) {
    return (GeglRectangle){0, 0, image->width, image->height};
}

static const uint16_t *pixel(const pt_gray_image *image, int x, int y) {
    return image->levels + (size_t)y * image->width + x;
}

pt_gray_image pt_gray_image_read(GeglBuffer *buffer) {
    const GeglRectangle *box = gegl_buffer_get_extent(buffer);
    pt_gray_image image = {box->width, box->height,
                           g_new(uint16_t, (size_t)box->width * box->height)};
    if (image.levels)
        gegl_buffer_get(buffer, box, 1,
                        babl_format_with_space("Y' u16", gegl_buffer_get_format(buffer)),
                        image.levels, GEGL_AUTO_ROWSTRIDE, GEGL_ABYSS_NONE);
    return image;
}

static bool lies_at(const pt_gray_image *part, const pt_gray_image *whole, int x, int y) {
    for (int row = 0; row < part->height; row++)
        if (memcmp(pixel(part, 0, row), pixel(whole, x, y + row),
                   part->width * sizeof *part->levels) != 0)
            return false;
    return true;
}

static bool same_size(const pt_gray_image *a, const pt_gray_image *b) {
    return a->width == b->width && a->height == b->height;
}

bool pt_gray_images_equal(const pt_gray_image *a, const pt_gray_image *b) {
    return same_size(a, b) && lies_at(a, b, 0, 0);
}

static bool may_lie_at(const pt_gray_image *part, const pt_gray_image *whole, int x, int y) {
    for (int i = 0; i < PROBES * PROBES; i++) {
        int across = (part->width - 1) * (i % PROBES) / (PROBES - 1);
        int down = (part->height - 1) * (i / PROBES) / (PROBES - 1);
        if (*pixel(part, across, down) != *pixel(whole, x + across, y + down))
            return false;
    }
    return true;
}

/* It gives up on a picture that is too flat to tell. */
static bool find_part(const pt_gray_image *part, const pt_gray_image *whole, int *x, int *y) {
    int candidates = 0;
    for (*y = 0; *y + part->height <= whole->height; ++*y)
        for (*x = 0; *x + part->width <= whole->width && candidates < MOST_CANDIDATES; ++*x) {
            if (!may_lie_at(part, whole, *x, *y))
                continue;
            if (lies_at(part, whole, *x, *y))
                return true;
            candidates++;
        }
    return false;
}

static bool find_shift(image_pair images, motion *found) {
    int x, y, sign = -1;
    if (!find_part(images.after, images.before, &x, &y)) {
        sign = 1;
        if (!find_part(images.before, images.after, &x, &y))
            return false;
    }
    *found = (motion){1, 0, sign * x, 0, 1, sign * y};
    return true;
}

/* The bounds of the moved box. */
static GeglRectangle move_box(const motion *by, const GeglRectangle *box) {
    double x = box->x + box->width / 2.0, y = box->y + box->height / 2.0;
    double across = (fabs(by->xx) * box->width + fabs(by->xy) * box->height) / 2;
    double down = (fabs(by->yx) * box->width + fabs(by->yy) * box->height) / 2;
    double centre_x = by->xx * x + by->xy * y + by->x0, centre_y = by->yx * x + by->yy * y + by->y0;
    double limit = G_MAXINT / 8;
    int left = (int)CLAMP(floor(centre_x - across), -limit, limit);
    int top = (int)CLAMP(floor(centre_y - down), -limit, limit);
    return (GeglRectangle){left, top, (int)CLAMP(ceil(centre_x + across), -limit, limit) - left,
                           (int)CLAMP(ceil(centre_y + down), -limit, limit) - top};
}

/* Sums one cell in both pictures. False if it has left the second. */
static bool sum_cell(image_pair images, const motion *by, const GeglRectangle *patch, int cells,
                     int cell, double sums[2]) {
    for (int tap = 0; tap < TAPS * TAPS; tap++) {
        int column = cell % cells * TAPS + tap % TAPS, row = cell / cells * TAPS + tap / TAPS;
        double x = patch->x + patch->width * (column + 0.5) / (cells * TAPS);
        double y = patch->y + patch->height * (row + 0.5) / (cells * TAPS);
        double new_x = by->xx * x + by->xy * y + by->x0, new_y = by->yx * x + by->yy * y + by->y0;
        if (new_x < 0 || new_y < 0 || new_x >= images.after->width || new_y >= images.after->height)
            return false;
        sums[0] += *pixel(images.before, (int)x, (int)y);
        sums[1] += *pixel(images.after, (int)new_x, (int)new_y);
    }
    return true;
}

/* Pearson's, without its sign. It is NaN if most of the patch has left the picture. */
static double correlate(image_pair images, const motion *by, const GeglRectangle *patch) {
    GeglRectangle moved = move_box(by, patch);
    int side = MIN(MIN(patch->width, patch->height), MIN(moved.width, moved.height));
    int cells = CLAMP(side / 2, FEWEST_CELLS, CELLS);
    double count = 0, a = 0, b = 0, aa = 0, bb = 0, ab = 0;
    for (int cell = 0; cell < cells * cells; cell++) {
        double sums[2] = {0};
        if (!sum_cell(images, by, patch, cells, cell, sums))
            continue;
        count++;
        a += sums[0];
        b += sums[1];
        aa += sums[0] * sums[0];
        bb += sums[1] * sums[1];
        ab += sums[0] * sums[1];
    }
    if (2 * count < cells * cells)
        return NAN;
    double spread = (count * aa - a * a) * (count * bb - b * b);
    return spread > 0 ? fabs(count * ab - a * b) / sqrt(spread) : a == b;
}

bool pt_boxes_stayed(const GArray *boxes, const pt_gray_image *before, const pt_gray_image *after) {
    GeglRectangle whole = box_of(before), patch;
    if (!same_size(before, after))
        return false;
    for (guint i = 0; i < boxes->len; i++)
        if (gegl_rectangle_intersect(&patch, PT_BOX(boxes, i), &whole) &&
            correlate((image_pair){before, after}, &(motion){.xx = 1, .yy = 1}, &patch) <
                LEAST_CORRELATION)
            return false;
    return true;
}

/* The worst correlation of the whole picture and of each box that is still large enough to tell. */
static double rate(image_pair images, const motion *by, const GArray *boxes) {
    GeglRectangle whole = box_of(images.before), patch;
    double worst = correlate(images, by, &whole);
    for (guint i = 0; i < boxes->len && worst >= LEAST_CORRELATION; i++) {
        if (!gegl_rectangle_intersect(&patch, PT_BOX(boxes, i), &whole))
            continue;
        GeglRectangle moved = move_box(by, &patch);
        if (MIN(moved.width, moved.height) > 3 * FEWEST_CELLS)
            worst = fmin(worst, correlate(images, by, &patch));
    }
    return worst;
}

/* One of the eight ways to lay the old picture over all of the new one, or after those, a rotation.
 * All take the centre to the centre. */
static motion candidate(image_pair images, int number) {
    const pt_gray_image *before = images.before, *after = images.after;
    double across = number & 1 ? -after->width : after->width;
    double down = number & 2 ? -after->height : after->height;
    double angle = 2 * G_PI * (number - 8) / ANGLES;
    motion by = {.xx = cos(angle), .xy = -sin(angle), .yx = sin(angle), .yy = cos(angle)};
    if (number < 4)
        by = (motion){.xx = across / before->width, .yy = down / before->height};
    else if (number < 8)
        by = (motion){.xy = across / before->height, .yx = down / before->width};
    by.x0 = (after->width - by.xx * before->width - by.xy * before->height) / 2;
    by.y0 = (after->height - by.yx * before->width - by.yy * before->height) / 2;
    return by;
}

static bool find_turn(image_pair images, const GArray *boxes, motion *found) {
    double best = LEAST_CORRELATION;
    for (int number = 0; number < 8 + ANGLES; number++) {
        motion by = candidate(images, number);
        double rating = rate(images, &by, boxes);
        if (rating > best) {
            best = rating;
            *found = by;
        }
    }
    return best > LEAST_CORRELATION;
}

bool pt_boxes_follow(GArray *boxes, const pt_gray_image *before, const pt_gray_image *after) {
    image_pair images = {before, after};
    motion by;
    if (!before->levels || !after->levels ||
        (!find_shift(images, &by) && !find_turn(images, boxes, &by)))
        return false;
    for (guint i = 0; i < boxes->len; i++)
        *PT_BOX(boxes, i) = move_box(&by, PT_BOX(boxes, i));
    return true;
}
