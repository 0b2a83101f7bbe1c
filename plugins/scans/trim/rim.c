#include "scans/trim/rim.h"

#include <pixtally/host.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "primitives/warp/warp.h"

/* The rest of a side may be dust, or a picture that reaches the edge. */
#define EVEN_SHARE 0.9
/* As shares of white: the most grain that is noise and not texture, the least difference that is
 * not border, and what an even border may drift, besides a share of its own level. */
#define MOST_NOISE 0.04
#define LEAST_TOLERANCE 0.02
#define DRIFT 0.01
#define OWN_DRIFT 0.03
/* In spreads. That is five deviations of noise. */
#define TOLERANCE 3

typedef struct border {
    float color[4];
    uint32_t sides;
    double spread, own_mean; /* of the distances from that colour */
    bool has_grain;
} border;

/* Samples a row or column of `length` pixels, of which the band holds those from `first` on. */
static void add_line(trim_rim *rim, const pt_cells *cells, trim_side side, const pt_band *line,
                     uint64_t first, uint64_t length) {
    pt_queue *queue = cells->tones.queue;
    size_t bytes = pt_format_pixel_bytes(&line->format), count = line->format.width * line->rows;
    uint64_t stride = pt_divide_up(length, TRIM_MOST_SAMPLES);
    uint8_t *pixels = pt_alloc(count, bytes, pt_queue_error(queue));
    pt_span span;
    if (pixels && pt_band_read(queue, line, pixels, pt_format_row_bytes(&line->format)))
        for (uint64_t at = pt_round_up(first, stride); at < first + count; at += stride) {
            pt_span_load(&span, &cells->tones, pixels + (at - first) * bytes, NULL, 1);
            for (uint32_t c = 0; c < cells->colors; c++)
                rim->samples[side][c][rim->counts[side]] =
                    span.counts[0] ? span.samples[c][0] : NAN;
            rim->counts[side]++;
        }
    pt_free(pixels);
}

static void add_column(trim_rim *rim, const pt_cells *cells, trim_side side, const pt_band *band,
                       uint64_t x) {
    pt_queue *queue = cells->tones.queue;
    pt_format format = band->format;
    format.width = 1;
    pt_band column = pt_band_new(queue, &format, band->top, band->rows);
    pt_warp_within_rows(queue, (pt_transform){.xx = 1, .x0 = (double)x, .yy = 1}, band, &column);
    add_line(rim, cells, side, &column, band->top, format.height);
    pt_buffer_free(queue, &column.buffer);
}

void trim_rim_add(trim_rim *rim, const pt_cells *cells, const pt_band *band) {
    uint64_t width = band->format.width, height = band->format.height;
    pt_band top = pt_band_slice(band, band->top, 1);
    pt_band bottom = pt_band_slice(band, band->top + band->rows - 1, 1);
    add_column(rim, cells, TRIM_LEFT, band, 0);
    add_column(rim, cells, TRIM_RIGHT, band, width - 1);
    if (top.top == 0)
        add_line(rim, cells, TRIM_TOP, &top, 0, width);
    if (bottom.top == height - 1)
        add_line(rim, cells, TRIM_BOTTOM, &bottom, 0, width);
}

/* NaN comes last. */
static int compare_floats(const void *a, const void *b) {
    uint32_t first = pt_float_key(pt_float_bits(*(const float *)a));
    uint32_t second = pt_float_key(pt_float_bits(*(const float *)b));
    return (first > second) - (first < second);
}

static float quantile(const float *values, size_t count, double share) {
    float sorted[TRIM_MOST_SAMPLES];
    memcpy(sorted, values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, compare_floats);
    return sorted[(size_t)(share * (double)(count - 1))];
}

/* A missing pixel is as far from any colour as black is from white. */
static float distance(float a, float b, double white) {
    return a == b || (isnan(a) && isnan(b)) ? 0 : fminf(fabsf(a - b), (float)white);
}

static void compare_side(border *found, const trim_rim *rim, trim_side side, uint32_t colors,
                         double white, double *mean) {
    size_t count = rim->counts[side];
    float distances[TRIM_MOST_SAMPLES] = {0}, steps[TRIM_MOST_SAMPLES] = {0};
    double level = 0;
    for (uint32_t c = 0; c < colors; c++) {
        const float *samples = rim->samples[side][c];
        level = fmax(level, fmin(fabsf(found->color[c]), white));
        for (size_t i = 0; i < count; i++) {
            distances[i] = fmaxf(distances[i], distance(samples[i], found->color[c], white));
            steps[i] = fmaxf(steps[i], distance(samples[i], samples[i - (i > 0)], white));
        }
    }
    *mean = 0;
    size_t grains = 0;
    for (size_t i = 0; i < count; i++) {
        *mean += distances[i] / (double)count;
        grains += distances[i] > 0 && distances[i] <= LEAST_TOLERANCE * white;
    }
    double noise = fmin(quantile(steps, count, 0.5), MOST_NOISE * white);
    double spread = quantile(distances, count, EVEN_SHARE);
    if (spread > 2 * noise + DRIFT * white + OWN_DRIFT * level)
        return;
    found->sides |= 1U << side;
    found->has_grain |= grains > count / 100;
    found->spread = fmax(found->spread, spread);
}

static border border_like(const trim_rim *rim, trim_side own, uint32_t colors, double white) {
    border found = {0};
    double means[TRIM_SIDES];
    for (uint32_t c = 0; c < colors; c++)
        found.color[c] = quantile(rim->samples[own][c], rim->counts[own], 0.5);
    for (trim_side side = 0; side < TRIM_SIDES; side++)
        compare_side(&found, rim, side, colors, white, &means[side]);
    found.own_mean = means[own];
    return found;
}

uint32_t trim_rim_find_border(const trim_rim *rim, uint32_t colors, double white,
                              pt_border_rule *rule) {
    border best = border_like(rim, TRIM_LEFT, colors, white);
    /* Where two colours have two sides each, the border is the one that runs into the corners. */
    for (trim_side side = TRIM_TOP; side < TRIM_SIDES; side++) {
        border other = border_like(rim, side, colors, white);
        int lead = __builtin_popcount(other.sides) - __builtin_popcount(best.sides);
        if (lead > 0 || (lead == 0 && other.own_mean < best.own_mean))
            best = other;
    }
    for (uint32_t c = 0; c < colors; c++) {
        /* Beside a padding of zeros, the faintest sample is data. */
        double scale = best.has_grain ? white : fmin(fabsf(best.color[c]), white);
        double tolerance = fmax(TOLERANCE * best.spread, LEAST_TOLERANCE * scale);
        bool is_missing = isnan(best.color[c]);
        rule->least[c] = is_missing ? INFINITY : (float)(best.color[c] - tolerance);
        rule->greatest[c] = is_missing ? -INFINITY : (float)(best.color[c] + tolerance);
    }
    return best.sides;
}
