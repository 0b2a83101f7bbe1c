/* Tells the pixels along a smoothed edge from real changes.
 *
 * Such a pixel lies on a slope: few neighbours are like it, some are darker and some lighter, and
 * the darkest or the lightest belongs to an area that is flat in both images. Both of its values
 * must also be mixtures of its neighbours, so that a foreign colour on an edge still counts. */
#include "jobs/compare/antialias.h"

#include <math.h>

#include "base/sizes.h"

enum { FLAT_NEIGHBORS = 3, FLAT_IN_BOTH = 3, RING = 8, CHUNK_BYTES = 4096 };

typedef struct search {
    const compare_bands *bands;
    uint64_t first, flat_top;
    /* For each pixel from row `flat_top` on, bit 0 says that it is flat in the expected image and
     * bit 1 in the actual one. */
    uint8_t *flats;
} search;

/* Where each neighbour lies from a pixel, in pixels of packed rows. */
typedef struct ring {
    ptrdiff_t steps[RING];
    int count;
} ring;

static ring neighbors_of(const pt_format *format, uint64_t x, uint64_t y) {
    ring around = {.count = 0};
    for (int i = 0; i < 9; i++) {
        /* Before the first row or column, this wraps to far beyond the last. */
        if (i != 4 && x + i % 3 - 1 < format->width && y + i / 3 - 1 < format->height)
            around.steps[around.count++] = (i / 3 - 1) * (ptrdiff_t)format->width + i % 3 - 1;
    }
    return around;
}

static bool is_flat(const compare_bands *bands, int side, uint64_t x, uint64_t y) {
    ptrdiff_t bytes = (ptrdiff_t)pt_format_pixel_bytes(&bands->format);
    const uint8_t *pixel = compare_band_row(bands, side, y) + x * bytes;
    ring around = neighbors_of(&bands->format, x, y);
    int alike = around.count < RING; /* the image's border may hide one more */
    for (int i = 0; i < around.count; i++)
        alike += memcmp(pixel, pixel + around.steps[i] * bytes, bytes) == 0;
    return alike >= FLAT_NEIGHBORS;
}

/* As is_flat, away from the border and in vector loops. Each byte gets a bit for each neighbour
 * that has the same byte; a pixel keeps those that all of its bytes have. */
PT_INLINE void find_flats_inside(const uint8_t *row, ptrdiff_t pitch, ptrdiff_t bytes, size_t count,
                                 uint8_t bit, uint8_t *restrict flats) {
    uint8_t same[CHUNK_BYTES] = {0};
    for (size_t x = 0, pixels; x < count; x += pixels) {
        pixels = pt_min(count - x, CHUNK_BYTES / bytes);
        const uint8_t *at = row + x * bytes;
        for (ptrdiff_t i = 0; i < (ptrdiff_t)pixels * bytes; i++) {
            uint8_t bits = 0;
            for (int k = 0; k < 9; k++)
                if (k != 4)
                    bits |= at[i] == at[i + (k / 3 - 1) * pitch + (k % 3 - 1) * bytes]
                                ? 1 << (k - k / 5)
                                : 0;
            same[i] = bits;
        }
        for (size_t i = 0; i < pixels; i++) {
            uint8_t bits = UINT8_MAX;
            for (ptrdiff_t b = 0; b < bytes; b++)
                bits &= same[i * bytes + b];
            for (int k = 1; k < FLAT_NEIGHBORS; k++)
                bits &= (uint8_t)(bits - 1);
            flats[x + i] |= bits ? bit : 0;
        }
    }
}

PT_INLINE void find_flats_body(const compare_bands *bands, int side, uint64_t y, uint8_t *flats) {
    ptrdiff_t bytes = (ptrdiff_t)pt_format_pixel_bytes(&bands->format),
              pitch = (ptrdiff_t)bands->pitch;
    const uint8_t *row = compare_band_row(bands, side, y) + bytes;
    size_t count = bands->format.width - 2;
    if (bytes == 1)
        find_flats_inside(row, pitch, 1, count, 1 << side, flats + 1);
    else if (bytes == 3)
        find_flats_inside(row, pitch, 3, count, 1 << side, flats + 1);
    else if (bytes == 4)
        find_flats_inside(row, pitch, 4, count, 1 << side, flats + 1);
    else
        find_flats_inside(row, pitch, bytes, count, 1 << side, flats + 1);
}
PT_VECTORIZE(find_flats, (const compare_bands *bands, int side, uint64_t y, uint8_t *flats),
             (bands, side, y, flats))

static uint8_t *flats_of_row(const search *work, uint64_t y) {
    return work->flats + (y - work->flat_top) * work->bands->format.width;
}

static void find_flat_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const search *work = user;
    const pt_format *format = &work->bands->format;
    for (uint64_t y = work->flat_top + first; y < work->flat_top + end; y++) {
        uint8_t *flats = memset(flats_of_row(work, y), 0, format->width);
        bool has_inside = y > 0 && y + 1 < format->height && format->width > 2 &&
                          pt_format_pixel_bytes(format) <= CHUNK_BYTES;
        for (int side = 0; side < COMPARE_SIDES; side++) {
            if (has_inside)
                find_flats(work->bands, side, y, flats);
            for (uint64_t x = 0; x < format->width; x += has_inside ? format->width - 1 : 1)
                flats[x] |= is_flat(work->bands, side, x, y) << side;
        }
    }
}

/* A pixel of both images, with its neighbours. */
typedef struct spot {
    const pt_format *format;
    ptrdiff_t bytes;
    const uint8_t *pixels[COMPARE_SIDES];
    const uint8_t *flat;
    const ring *around;
} spot;

/* Only its order matters. Green counts double, and opacity as one more colour. */
PT_INLINE double brightness(pt_type type, const pt_format *format, const uint8_t *pixel) {
    double sum = format->color == PT_RGB ? pt_sample_load(pixel, type, 1) : 0;
    for (uint32_t c = 0; c < format->channels; c++)
        sum += pt_sample_load(pixel, type, c);
    return sum;
}

PT_INLINE bool is_on_slope(pt_type type, const spot *at, int side) {
    if (*at->flat >> side & 1)
        return false;
    double own = brightness(type, at->format, at->pixels[side]), low = own, high = own;
    ptrdiff_t darkest = 0, lightest = 0;
    for (int i = 0; i < at->around->count; i++) {
        ptrdiff_t step = at->around->steps[i];
        double value = brightness(type, at->format, at->pixels[side] + step * at->bytes);
        darkest = value < low ? step : darkest;
        lightest = value > high ? step : lightest;
        low = value < low ? value : low;
        high = value > high ? value : high;
    }
    return darkest && lightest &&
           (at->flat[darkest] == FLAT_IN_BOTH || at->flat[lightest] == FLAT_IN_BOTH);
}

PT_INLINE bool are_mixtures(pt_type type, const spot *at) {
    for (uint32_t c = 0; c < at->format->channels; c++) {
        double low = INFINITY, high = -INFINITY;
        for (int side = 0; side < COMPARE_SIDES; side++) {
            for (int i = 0; i < at->around->count; i++) {
                double value =
                    pt_sample_load(at->pixels[side] + at->around->steps[i] * at->bytes, type, c);
                low = value < low ? value : low;
                high = value > high ? value : high;
            }
        }
        for (int side = 0; side < COMPARE_SIDES; side++) {
            double own = pt_sample_load(at->pixels[side], type, c);
            if (!(own >= low && own <= high))
                return false;
        }
    }
    return true;
}

PT_INLINE bool is_antialiased(pt_type type, const spot *at) {
    return (is_on_slope(type, at, COMPARE_EXPECTED) || is_on_slope(type, at, COMPARE_ACTUAL)) &&
           are_mixtures(type, at);
}

/* Most pixels are flat themselves or far from anything flat, which needs no samples to tell. */
PT_INLINE bool borders_on_flat(const uint8_t *flat, const ring *around) {
    bool any = false;
    if (*flat == FLAT_IN_BOTH)
        return false;
    for (int i = 0; i < around->count; i++)
        any |= flat[around->steps[i]] == FLAT_IN_BOTH;
    return any;
}

static void forgive_row(const search *work, uint64_t y) {
    const compare_bands *bands = work->bands;
    const pt_format *format = &bands->format;
    size_t width = format->width, bytes = pt_format_pixel_bytes(format);
    uint8_t *marks = compare_band_marks(bands, y);
    const uint8_t *flats = flats_of_row(work, y);
    const ring rings[] = {neighbors_of(format, 1, y), neighbors_of(format, 0, y),
                          neighbors_of(format, width - 1, y)};
    for (size_t x = compare_find_mark(marks, 0, width, COMPARE_MARK_DIFFERENT); x < width; x++) {
        const ring *around = &rings[x == 0 ? 1 : x + 1 == width ? 2 : 0];
        if (marks[x] != COMPARE_MARK_DIFFERENT || !borders_on_flat(flats + x, around))
            continue;
        spot at = {
            format,
            (ptrdiff_t)bytes,
            {compare_band_row(bands, 0, y) + x * bytes, compare_band_row(bands, 1, y) + x * bytes},
            flats + x,
            around};
        if (format->type == PT_U8 ? is_antialiased(PT_U8, &at) : is_antialiased(format->type, &at))
            marks[x] = COMPARE_MARK_FORGIVEN;
    }
}

static void forgive_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const search *work = user;
    for (size_t i = first; i < end; i++)
        forgive_row(work, work->first + i);
}

bool compare_forgive_antialiasing(pt_context *context, const compare_bands *bands, uint64_t first,
                                  uint64_t end, pt_error **error) {
    search work = {bands, first, first - (first > 0), NULL};
    uint64_t flat_rows = pt_min(end + 1, bands->format.height) - work.flat_top;
    work.flats = pt_alloc(flat_rows, bands->format.width, error);
    if (!work.flats)
        return false;
    pt_parallel_ranges(context, flat_rows, 8 * bands->pitch, find_flat_rows, &work);
    pt_parallel_ranges(context, end - first, 8 * bands->pitch, forgive_rows, &work);
    pt_free(work.flats);
    return true;
}
