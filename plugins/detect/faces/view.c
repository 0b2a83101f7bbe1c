#include "detect/faces/view.h"

#include <math.h>
#include <pixtally/host.h>
#include <stdatomic.h>

#include "base/simd.h"
#include "base/sizes.h"

enum { OUTSIDE = 128, FRACTION_BITS = 24, WEIGHT_BITS = 8 };

static double sine_of(int degrees) {
    static const double sines[] = {0,        0.173648, 0.342020, 0.5,      0.642788,
                                   0.766044, 0.866025, 0.939693, 0.984808, 1};
    int tens = (degrees / 10 % 36 + 36) % 36, in_half = tens % 18;
    double size = sines[in_half <= 9 ? in_half : 18 - in_half];
    return tens < 18 ? size : -size;
}

double pt_pose_sine(pt_pose pose) {
    return sine_of(pose.degrees);
}

double pt_pose_cosine(pt_pose pose) {
    return sine_of(pose.degrees + 90);
}

pt_point pt_view_locate(const pt_view *view, pt_point point) {
    double sine = pt_pose_sine(view->pose), cosine = pt_pose_cosine(view->pose);
    double across =
        (point.x - view->width / 2.0) * (view->pose.mirrored ? -view->shrink : view->shrink);
    double down = (point.y - view->height / 2.0) * view->shrink;
    return (pt_point){view->centre.x + across * cosine - down * sine,
                      view->centre.y + across * sine + down * cosine};
}

typedef struct fixed_point {
    int64_t x, y;
} fixed_point;

/* Here whole numbers are the centres of pixels. */
static fixed_point locate_fixed(const pt_view *view, double x, double y) {
    pt_point point = pt_view_locate(view, (pt_point){x, y});
    return (fixed_point){llrint((point.x - 0.5) * (1 << FRACTION_BITS)),
                         llrint((point.y - 0.5) * (1 << FRACTION_BITS))};
}

/* The result has 2 x WEIGHT_BITS of fraction. */
PT_INLINE uint32_t sample_at(pt_gray picture, int64_t x, int64_t y) {
    const uint32_t one = 1 << WEIGHT_BITS;
    uint64_t column = (uint64_t)x >> FRACTION_BITS, row = (uint64_t)y >> FRACTION_BITS;
    if (column >= picture.width - 1 || row >= picture.height - 1)
        return OUTSIDE * one * one;
    const uint8_t *above = picture.pixels + row * picture.pitch + column,
                  *below = above + picture.pitch;
    uint32_t right = (uint32_t)x >> (FRACTION_BITS - WEIGHT_BITS) & (one - 1);
    uint32_t down = (uint32_t)y >> (FRACTION_BITS - WEIGHT_BITS) & (one - 1);
    return (above[0] * (one - right) + above[1] * right) * (one - down) +
           (below[0] * (one - right) + below[1] * right) * down;
}

PT_INLINE void draw_rows(const pt_view *view, pt_gray picture, uint32_t samples, size_t top,
                         size_t end, uint8_t *pixels) {
    double part = 1.0 / samples;
    fixed_point origin = locate_fixed(view, part / 2, part / 2);
    fixed_point right = locate_fixed(view, part * 1.5, part / 2),
                below = locate_fixed(view, part / 2, part * 1.5);
    fixed_point across = {right.x - origin.x, right.y - origin.y},
                down = {below.x - origin.x, below.y - origin.y};
    uint32_t whole = samples * samples << 2 * WEIGHT_BITS, width = view->width;
    for (size_t y = top; y < end; y++) {
        fixed_point at = locate_fixed(view, part / 2, (double)y + part / 2);
        for (size_t x = 0; x < width; x++) {
            uint32_t sum = whole / 2;
            for (uint32_t i = 0; i < samples; i++, at.x += across.x, at.y += across.y)
                for (uint32_t j = 0; j < samples; j++)
                    sum += sample_at(picture, at.x + j * down.x, at.y + j * down.y);
            pixels[y * width + x] = (uint8_t)(sum / whole);
        }
    }
}

void pt_view_draw(const pt_view *view, const pt_gray *picture, uint32_t samples, size_t top,
                  size_t end, uint8_t *pixels) {
    if (samples <= 1) /* a constant, so that the loops and the division go */
        draw_rows(view, *picture, 1, top, end, pixels);
    else
        draw_rows(view, *picture, samples, top, end, pixels);
}

/* One pixel in CLIPPED may saturate at each end. A narrower range than LEAST_RANGE is noise. */
enum { LEVELS = 256, CLIPPED = 1000, LEAST_RANGE = 16 };

typedef struct stretch_job {
    const pt_gray *picture;
    _Atomic uint64_t counts[LEVELS];
    uint8_t levels[LEVELS];
} stretch_job;

static void count_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    stretch_job *job = user;
    pt_gray picture = *job->picture;
    uint64_t counts[LEVELS] = {0};
    for (size_t y = first; y < end; y++)
        for (size_t x = 0; x < picture.width; x++)
            counts[picture.pixels[y * picture.pitch + x]]++;
    for (size_t level = 0; level < LEVELS; level++)
        job->counts[level] += counts[level];
}

static void map_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const stretch_job *job = user;
    pt_gray picture = *job->picture;
    for (size_t y = first; y < end; y++) {
        uint8_t *row = picture.pixels + y * picture.pitch;
        for (size_t x = 0; x < picture.width; x++)
            row[x] = job->levels[row[x]];
    }
}

void pt_gray_stretch(pt_context *context, const pt_gray *picture) {
    stretch_job job = {.picture = picture};
    pt_parallel_ranges(context, picture->height, 4 * (size_t)picture->width, count_rows, &job);
    uint64_t clipped = ((uint64_t)picture->width * picture->height - job.counts[0]) / CLIPPED;
    uint64_t low = 0, high = LEVELS - 1;
    for (uint64_t above = job.counts[high]; high > LEAST_RANGE && above <= clipped;)
        above += job.counts[--high];
    for (uint64_t below = job.counts[1]; low + LEAST_RANGE < high && below <= clipped;)
        below += job.counts[++low + 1];
    for (uint64_t level = 0; level < LEVELS; level++)
        job.levels[level] =
            (uint8_t)(((pt_clamp(level, low, high) - low) * UINT8_MAX + (high - low) / 2) /
                      (high - low));
    pt_parallel_ranges(context, picture->height, 4 * (size_t)picture->width, map_rows, &job);
}
