#include "jobs/compare/rows.h"

#include <math.h>
#include <string.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "jobs/compare/samples.h"

enum { CHUNK_PIXELS = 1024, CHUNK_SAMPLES = PT_MAX_CHANNELS + 1 };

/* Some consecutive samples of both sides. */
typedef struct chunk {
    const void *a, *b;
    size_t count;
    double tolerance;
    double largest, squares;
    uint8_t over[CHUNK_SAMPLES]; /* 1 where they differ by more than the tolerance */
} chunk;

/* `gap` is the unsigned type of the sample's width. A chunk's squares fit in `sum`. */
#define MEASURE_INTEGERS(sample, gap, square, sum)                                                 \
    do {                                                                                           \
        const sample *a = part->a, *b = part->b;                                                   \
        gap largest = 0,                                                                           \
            limit = part->tolerance < (double)(gap)-1 ? (gap)part->tolerance : (gap)-1;            \
        sum squares = 0;                                                                           \
        for (size_t i = 0; i < count; i++) {                                                       \
            gap apart = (gap)(a[i] > b[i] ? a[i] : b[i]) - (gap)(a[i] > b[i] ? b[i] : a[i]);       \
            largest = apart > largest ? apart : largest;                                           \
            squares += (square)apart * (square)apart;                                              \
            over[i] = apart > limit;                                                               \
        }                                                                                          \
        part->largest = (double)largest;                                                           \
        part->squares = (double)squares;                                                           \
    } while (0)

/* NaN equals NaN, and is infinitely far from any number. */
#define MEASURE_FLOATS(sample)                                                                     \
    do {                                                                                           \
        const sample *a = part->a, *b = part->b;                                                   \
        double largest = 0, squares = 0, limit = part->tolerance;                                  \
        for (size_t i = 0; i < count; i++) {                                                       \
            double apart = fabs((double)a[i] - b[i]);                                              \
            if (isnan(apart))                                                                      \
                apart = isnan(a[i]) == isnan(b[i]) ? 0 : INFINITY;                                 \
            largest = apart > largest ? apart : largest;                                           \
            squares += apart * apart;                                                              \
            over[i] = apart > limit;                                                               \
        }                                                                                          \
        part->largest = largest;                                                                   \
        part->squares = squares;                                                                   \
    } while (0)

PT_INLINE void measure(pt_type type, chunk *part, uint8_t *restrict over) {
    size_t count = part->count;
    switch (type) {
    case PT_U8:
        MEASURE_INTEGERS(uint8_t, uint8_t, uint16_t, uint32_t);
        break;
    case PT_I8:
        MEASURE_INTEGERS(int8_t, uint8_t, uint16_t, uint32_t);
        break;
    case PT_U16:
        MEASURE_INTEGERS(uint16_t, uint16_t, uint32_t, uint64_t);
        break;
    case PT_I16:
        MEASURE_INTEGERS(int16_t, uint16_t, uint32_t, uint64_t);
        break;
    case PT_U32:
        MEASURE_INTEGERS(uint32_t, uint32_t, double, double);
        break;
    case PT_I32:
        MEASURE_INTEGERS(int32_t, uint32_t, double, double);
        break;
    case PT_U64:
        MEASURE_INTEGERS(uint64_t, uint64_t, double, double);
        break;
    case PT_I64:
        MEASURE_INTEGERS(int64_t, uint64_t, double, double);
        break;
    case PT_F32:
        MEASURE_FLOATS(float);
        break;
    case PT_F64:
        MEASURE_FLOATS(double);
        break;
    }
}

PT_INLINE uint32_t mark_pixels(const uint8_t *restrict over, size_t pixels, uint32_t channels,
                               uint8_t *restrict marks) {
    uint32_t marked = 0;
    for (size_t x = 0; x < pixels; x++) {
        uint8_t any = 0;
        for (uint32_t c = 0; c < channels; c++)
            any |= over[x * channels + c];
        marked += marks[x] = any;
    }
    return marked;
}

PT_INLINE void compare_chunk_body(const pt_format *format, chunk *part, uint8_t *marks,
                                  compare_tally *tally) {
    measure(format->type, part, part->over);
    tally->largest = fmax(tally->largest, part->largest);
    tally->squares += part->squares;
    uint32_t channels = format->channels;
    size_t pixels = part->count / channels;
    if (part->largest >= part->tolerance)
        tally->differing += channels == 1   ? mark_pixels(part->over, pixels, 1, marks)
                            : channels == 3 ? mark_pixels(part->over, pixels, 3, marks)
                            : channels == 4 ? mark_pixels(part->over, pixels, 4, marks)
                                            : mark_pixels(part->over, pixels, channels, marks);
}
PT_VECTORIZE(compare_chunk,
             (const pt_format *format, chunk *part, uint8_t *marks, compare_tally *tally),
             (format, part, marks, tally))

static void compare_span(double tolerance, const compare_bands *bands, uint64_t y, size_t x,
                         size_t end, uint8_t *marks, compare_tally *tally) {
    const pt_format *format = &bands->format;
    size_t pixel_bytes = pt_format_pixel_bytes(format);
    size_t most = pt_min(CHUNK_PIXELS, CHUNK_SAMPLES / format->channels);
    chunk part;
    part.tolerance = tolerance;
    tally->pixels += end - x;
    for (size_t pixels; x < end; x += pixels) {
        pixels = pt_min(end - x, most);
        part.a = compare_band_row(bands, COMPARE_EXPECTED, y) + x * pixel_bytes;
        part.b = compare_band_row(bands, COMPARE_ACTUAL, y) + x * pixel_bytes;
        part.count = pixels * format->channels;
        if (part.a != part.b && memcmp(part.a, part.b, pixels * pixel_bytes) != 0)
            compare_chunk(format, &part, marks + x, tally);
    }
}

compare_tally compare_row(double tolerance, const compare_bands *bands, uint64_t y) {
    size_t width = bands->format.width;
    uint8_t *marks = compare_band_marks(bands, y);
    if (marks[0] == COMPARE_MARK_INSERTED || marks[0] == COMPARE_MARK_REMOVED)
        return (compare_tally){.pixels = width};
    compare_tally tally = {0};
    for (size_t x = 0, end; x < width;
         x = compare_find_mark(marks, end, width, COMPARE_MARK_SAME)) {
        end = compare_find_mark(marks, x, width, COMPARE_MARK_IGNORED);
        compare_span(tolerance, bands, y, x, end, marks, &tally);
    }
    tally.samples = (double)tally.pixels * bands->format.channels;
    return tally;
}

PT_INLINE void count_forgiven_body(const uint8_t *marks, size_t width, uint64_t *count) {
    uint32_t found = 0;
    for (size_t x = 0; x < width; x++)
        found += marks[x] == COMPARE_MARK_FORGIVEN;
    *count = found;
}
PT_VECTORIZE(count_forgiven, (const uint8_t *marks, size_t width, uint64_t *count),
             (marks, width, count))

void compare_finish_row(const compare_bands *bands, uint64_t y, bool forgave,
                        compare_tally *tally) {
    size_t width = bands->format.width;
    const uint8_t *marks = compare_band_marks(bands, y);
    if (marks[0] == COMPARE_MARK_INSERTED || marks[0] == COMPARE_MARK_REMOVED) {
        tally->differing = width;
        tally->bounds = (compare_box){0, y, width, y + 1};
        return;
    }
    if (tally->differing && forgave)
        count_forgiven(marks, width, &tally->forgiven);
    tally->differing -= tally->forgiven;
    if (!tally->differing)
        return;
    const uint8_t *last = memrchr(marks, COMPARE_MARK_DIFFERENT, width);
    tally->bounds = (compare_box){compare_find_mark(marks, 0, width, COMPARE_MARK_DIFFERENT), y,
                                  (uint64_t)(last - marks) + 1, y + 1};
}

compare_box compare_box_around(compare_box a, compare_box b) {
    if (!a.right || !b.right)
        return a.right ? a : b;
    return (compare_box){pt_min(a.left, b.left), pt_min(a.top, b.top), pt_max(a.right, b.right),
                         pt_max(a.bottom, b.bottom)};
}

void compare_tally_add(compare_tally *total, const compare_tally *part) {
    total->pixels += part->pixels;
    total->differing += part->differing;
    total->forgiven += part->forgiven;
    total->largest = fmax(total->largest, part->largest);
    total->samples += part->samples;
    total->squares += part->squares;
    total->relative_squares += part->relative_squares;
    total->bounds = compare_box_around(total->bounds, part->bounds);
}
