/* Tells the pixels along a smoothed edge from real changes.
 *
 * Such a pixel lies on a slope: few neighbours are like it, some are darker and some lighter, and
 * the darkest or the lightest belongs to an area that is flat in both images. Both of its values
 * must also be mixtures of its neighbours, so that a foreign colour on an edge still counts. */
#include <math.h>
#include <string.h>

#include "jobs/compare/rows.h"
#include "jobs/compare/samples.h"

enum { FLAT_NEIGHBORS = 3 };

typedef struct place {
    uint64_t x, y;
} place;

typedef struct ring {
    place places[8];
    int count;
} ring;

static ring neighbors_of(const pt_format *format, place center) {
    ring around = {.count = 0};
    for (int i = 0; i < 9; i++) {
        /* Before the first row or column, this wraps to far beyond the last. */
        place at = {center.x + i % 3 - 1, center.y + i / 3 - 1};
        if (i != 4 && at.x < format->width && at.y < format->height)
            around.places[around.count++] = at;
    }
    return around;
}

static double sample_at(const compare_bands *bands, int side, place at, uint32_t channel) {
    return compare_sample(bands->format.type, compare_band_row(bands, side, at.y),
                          at.x * bands->format.channels + channel);
}

/* Only its order matters. Green counts double, and opacity as one more colour. */
static double brightness(const compare_bands *bands, int side, place at) {
    double sum = bands->format.color == PT_RGB ? sample_at(bands, side, at, 1) : 0;
    for (uint32_t c = 0; c < bands->format.channels; c++)
        sum += sample_at(bands, side, at, c);
    return sum;
}

static bool is_flat(const compare_bands *bands, int side, place center) {
    size_t bytes = pt_format_pixel_bytes(&bands->format);
    const uint8_t *pixel = compare_band_row(bands, side, center.y) + center.x * bytes;
    ring around = neighbors_of(&bands->format, center);
    int alike = around.count < 8; /* the image's border may hide one more */
    for (const place *at = around.places; at < around.places + around.count; at++)
        alike += memcmp(pixel, compare_band_row(bands, side, at->y) + at->x * bytes, bytes) == 0;
    return alike >= FLAT_NEIGHBORS;
}

static bool is_on_slope(const compare_bands *bands, int side, place center, const ring *around) {
    double own = brightness(bands, side, center), low = own, high = own;
    place ends[2] = {center, center};
    for (const place *at = around->places; at < around->places + around->count; at++) {
        double value = brightness(bands, side, *at);
        if (value < low) {
            low = value;
            ends[0] = *at;
        } else if (value > high) {
            high = value;
            ends[1] = *at;
        }
    }
    if (!(low < own && own < high) || is_flat(bands, side, center))
        return false;
    for (int end = 0; end < 2; end++)
        if (is_flat(bands, COMPARE_EXPECTED, ends[end]) &&
            is_flat(bands, COMPARE_ACTUAL, ends[end]))
            return true;
    return false;
}

static bool is_mixture(const compare_bands *bands, int side, place center, const ring *around) {
    for (uint32_t c = 0; c < bands->format.channels; c++) {
        double low = INFINITY, high = -INFINITY, own = sample_at(bands, side, center, c);
        for (int i = 0; i < COMPARE_SIDES * around->count; i++) {
            double value =
                sample_at(bands, i % COMPARE_SIDES, around->places[i / COMPARE_SIDES], c);
            low = fmin(low, value);
            high = fmax(high, value);
        }
        if (!(own >= low && own <= high))
            return false;
    }
    return true;
}

bool compare_is_antialiased(const compare_bands *bands, uint64_t x, uint64_t y) {
    place center = {x, y};
    ring around = neighbors_of(&bands->format, center);
    return (is_on_slope(bands, COMPARE_EXPECTED, center, &around) ||
            is_on_slope(bands, COMPARE_ACTUAL, center, &around)) &&
           is_mixture(bands, COMPARE_EXPECTED, center, &around) &&
           is_mixture(bands, COMPARE_ACTUAL, center, &around);
}
