#include "tone_oracle.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

static uint32_t colors_of(const picture *image) {
    return image->format.channels - image->format.alpha;
}

double lowest_level(pt_type type) {
    return type == PT_I16 ? -32768 : 0;
}

double converted_sample(double sample, pt_type from, pt_type to) {
    long double scaled = (long double)sample * pt_type_maximum(to) / pt_type_maximum(from);
    if (from == to || to == PT_F32)
        return from == to ? sample : (float)scaled;
    return isnan(sample) ? 0
                         : fmin(fmax((double)rintl(scaled), lowest_level(to)), pt_type_maximum(to));
}

static picture random_mask(check *t, const pt_format *size) {
    static const pt_type types[] = {PT_U8, PT_U8, PT_U16, PT_F32};
    pt_type type = types[random_between(t, 0, 3)];
    uint32_t channels = type == PT_U8 ? 1 : (uint32_t)random_between(t, 1, 4);
    picture mask = picture_new(t, pt_format_make(size->width, size->height, channels, type));
    bool has_holes = random_between(t, 0, 2);
    for (uint64_t y = 0; y < size->height; y++)
        for (uint64_t x = 0; x < size->width; x++)
            for (uint32_t c = 0; c < channels; c++) {
                bool is_set = (x >= size->width / 3 || y >= size->height / 2) &&
                              (!has_holes || random_between(t, 0, 2));
                double value = 1 << random_between(t, 0, type == PT_U8 ? 7 : 15);
                picture_set(&mask, x, y, c, is_set ? value : -0.0);
            }
    return mask;
}

/* Nodata is a value that occurs, or an end of the output's range, which results then hit. */
static void add_nodata(check *t, scene *s) {
    const picture *image = &s->frames[0];
    double values[] = {lowest_level(image->format.type), pt_type_maximum(image->format.type),
                       picture_get(image, 0, 0, 0)};
    s->nodata = values[random_between(t, 0, isfinite(values[2]) ? 2 : 1)];
    s->has_nodata = true;
    for (uint64_t i = 0; i < image->format.width * image->format.height / 9; i++) {
        uint64_t x = random_between(t, 0, image->format.width - 1);
        uint64_t y = random_between(t, 0, image->format.height - 1);
        for (uint32_t c = 0; c < colors_of(image); c++)
            picture_set(image, x, y, c, s->nodata);
    }
}

static scene random_scene(check *t, variant kind, unsigned round) {
    pt_format format = random_format(t, round, kind.channels, kind.type);
    texture look = (texture)random_between(t, 0, TEXTURE_COUNT - 1);
    scene s = {.frames = {picture_random(t, format, look)}, .frame_count = 1};
    if (format.alpha && random_between(t, 0, 1))
        for (uint64_t y = 1; y < format.height; y++)
            for (uint64_t x = 0; x < format.width; x++)
                picture_set(&s.frames[0], x, y, format.channels - 1, 1);
    uint64_t selection = kind.selects ? random_between(t, 1, 3) : 0;
    if (selection & 1)
        s.mask = random_mask(t, &format);
    if (selection & 2)
        add_nodata(t, &s);
    s.by_luma = !kind.each && format.color == PT_RGB;
    s.planes = s.by_luma ? 1 : colors_of(&s.frames[0]);
    return s;
}

void for_each_scene(check *t, const variant *sample, size_t count, size_t simulated,
                    void (*round)(check *t, scene *s)) {
    static const pt_type types[] = {PT_U8, PT_U16, PT_I16, PT_F32};
    enum { VARIANTS = 4 * 4 * 2 * 2, SHAPES = 7 };
    bool all = !t->small && (!pt_queue_device(t->queue) || t->effort > 1);
    size_t variants = all ? VARIANTS : t->small ? simulated : count;
    unsigned rounds = t->small ? 2 : all ? t->effort * t->effort : SHAPES, shape = t->small ? 5 : 0;
    for (size_t i = 0; i < variants; i++) {
        variant kind = all ? (variant){types[i % 4], i / 4 % 4 + 1, i & 16, i & 32} : sample[i];
        for (unsigned k = 0; k < rounds; k++) {
            scene s = random_scene(t, kind, shape++ % SHAPES);
            round(t, &s);
            check_clean_up(t);
        }
    }
}

void scene_maybe_span(check *t, scene *s) {
    pt_format format = s->frames[0].format;
    if (random_between(t, 0, 3))
        return;
    if (!s->mask.pixels)
        format = random_format(t, 3, format.channels, format.type);
    s->frames[s->frame_count++] = picture_random(t, format, TEXTURE_SMOOTH);
}

pt_chain *scene_chain(check *t, const scene *s, const char *command) {
    const pt_format *format = &s->frames[0].format;
    char nodata[48] = "";
    if (s->has_nodata)
        snprintf(nodata, sizeof nodata, "--nodata %.17g", s->nodata);
    const char *across = s->frame_count > 1 ? "--across" : "";
    check_case(t, "%s %s %s, %s mask, %" PRIu64 " x %" PRIu64 " x %u %s", command, nodata, across,
               s->mask.pixels ? "a" : "no", format->width, format->height, format->channels,
               pt_type_name(format->type));
    pt_chain *chain = check_chain(t, "%s %s %s", command, nodata, across);
    if (s->mask.pixels)
        EXPECT(pt_filter_set_input(pt_chain_filter(chain, 0), "mask", check_input(t, &s->mask, 1),
                                   NULL));
    return chain;
}

outcome scene_run(check *t, const scene *s, const pt_chain *chain) {
    return check_run(t, chain, check_input(t, s->frames, s->frame_count));
}

static bool is_transparent(const picture *image, uint64_t x, uint64_t y) {
    return image->format.alpha && picture_get(image, x, y, colors_of(image)) == 0;
}

static bool all_colors_are(const picture *image, uint64_t x, uint64_t y, double value) {
    for (uint32_t c = 0; c < colors_of(image); c++)
        if (picture_get(image, x, y, c) != value)
            return false;
    return true;
}

bool scene_counts(const scene *s, const picture *image, uint64_t x, uint64_t y) {
    for (uint32_t c = 0; c < colors_of(image); c++)
        if (isnan(picture_get(image, x, y, c)))
            return false;
    if (s->mask.pixels && (is_transparent(&s->mask, x, y) || all_colors_are(&s->mask, x, y, 0)))
        return false;
    if (s->by_luma && !isfinite(scene_level(s, image, x, y, 0)))
        return false;
    return !is_transparent(image, x, y) &&
           !(s->has_nodata && all_colors_are(image, x, y, s->nodata));
}

double scene_level(const scene *s, const picture *image, uint64_t x, uint64_t y, uint32_t plane) {
    if (!s->by_luma)
        return picture_get(image, x, y, plane);
    double red = 9798 * picture_get(image, x, y, 0) / 32768;
    double green = 19235 * picture_get(image, x, y, 1) / 32768;
    double blue = 3735 * picture_get(image, x, y, 2) / 32768;
    if (image->format.type == PT_F32)
        return ((float)red + (float)green) + (float)blue;
    return floor(red + green + blue + 0.5);
}

#define FOR_COUNTED_LEVELS(s, level, plane)                                                        \
    for (const picture *image = (s)->frames; image < (s)->frames + (s)->frame_count; image++)      \
        for (uint64_t y = 0; y < image->format.height; y++)                                        \
            for (uint64_t x = 0; x < image->format.width; x++)                                     \
                if (scene_counts(s, image, x, y))                                                  \
                    for ((plane) = 0; (plane) < (s)->planes &&                                     \
                                      ((level) = scene_level(s, image, x, y, plane), true);        \
                         (plane)++)

binning binning_over(const scene *s, uint32_t bins) {
    double least = INFINITY, greatest = -INFINITY, level;
    uint32_t plane;
    FOR_COUNTED_LEVELS(s, level, plane) {
        least = isfinite(level) && level < least ? level : least;
        greatest = isfinite(level) && level > greatest ? level : greatest;
    }
    if (least > greatest)
        return (binning){bins, 0, 1, true, 0, 0, NULL};
    double room = least < greatest ? 0 : fmax(0.5, fabs(least) / (1 << 20));
    return (binning){bins, least - room, greatest + room, true, least, greatest, NULL};
}

binning binning_fine(const scene *s) {
    pt_type type = s->frames[0].format.type;
    if (type == PT_F32)
        return binning_over(s, 65536);
    double low = lowest_level(type), high = pt_type_maximum(type) + 1;
    return (binning){(uint32_t)(high - low), low, high, true, low, high, NULL};
}

static int compare_levels(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double *sorted_levels(check *t, const scene *s, size_t *count) {
    size_t room = 1;
    for (size_t i = 0; i < s->frame_count; i++)
        room += s->frames[i].format.width * s->frames[i].format.height * s->planes;
    double *levels = check_alloc(t, room, sizeof *levels), level;
    uint32_t plane;
    *count = 0;
    FOR_COUNTED_LEVELS(s, level, plane) {
        levels[(*count)++] = level;
    }
    qsort(levels, *count, sizeof *levels, compare_levels);
    return levels;
}

binning binning_exact(check *t, const scene *s) {
    size_t count;
    double *levels = sorted_levels(t, s, &count);
    binning b = binning_over(s, 1);
    for (size_t i = 1; i < count; i++)
        if (levels[i] - levels[b.bins - 1] > FLT_TRUE_MIN)
            levels[b.bins++] = levels[i];
    b.levels = levels;
    return b;
}

/* Outliers among floats are judged by the first 8 bits of each level: these are the least and the
 * greatest float that share them. */
static double rough_end(const scene *s, const binning *b, double level, bool upper) {
    float end = (float)level + 0.0F;
    if (s->frames->format.type == PT_F32 && isfinite(level)) {
        uint32_t bits;
        memcpy(&bits, &end, sizeof bits);
        bits = upper == (level >= 0) ? bits | 0xffff : bits & ~0xffffU;
        memcpy(&end, &bits, sizeof bits);
    }
    return fmin(fmax(end, b->least), b->greatest);
}

binning binning_of_inliers(check *t, const scene *s, uint32_t bins) {
    binning b = binning_over(s, bins);
    size_t count;
    const double *levels = sorted_levels(t, s, &count);
    if (b.least == b.greatest)
        return b;
    size_t first = (size_t)ceil(0.01 * (double)count) - 1;
    size_t last = (size_t)ceil(0.99 * (double)count) - 1;
    double bottom = rough_end(s, &b, levels[first], false);
    double top = rough_end(s, &b, levels[last], true), reach = 16 * (top - bottom);
    for (; last + 1 < count; last++) {
        double own = rough_end(s, &b, levels[last], true);
        double next = rough_end(s, &b, levels[last + 1], false);
        if (next - own > own - bottom || next - top > reach)
            break;
    }
    for (; first > 0; first--) {
        double own = rough_end(s, &b, levels[first], false);
        double next = rough_end(s, &b, levels[first - 1], true);
        if (own - next > top - own || bottom - next > reach)
            break;
    }
    if (levels[first] < levels[last]) {
        b.low = fmax(levels[first], b.least);
        b.high = fmin(levels[last], b.greatest);
    }
    return b;
}

double binning_edge(const binning *b, uint32_t bin) {
    if (b->levels)
        return b->levels[pt_min(bin, b->bins - 1)];
    return bin == b->bins ? b->high : b->low + bin * ((b->high - b->low) / b->bins);
}

int64_t binning_find(const binning *b, double level) {
    if (isnan(level) || (!b->clamps && (level < b->low || level > b->high)))
        return -1;
    if (!b->levels && b->high - b->low == b->bins && b->low == floor(b->low) &&
        level == floor(level))
        return (int64_t)fmin(fmax(level - b->low, 0), b->bins - 1);
    uint32_t first = 0, last = b->bins - 1;
    while (first < last) {
        uint32_t middle = (first + last + 1) / 2;
        if (binning_edge(b, middle) <= level)
            first = middle;
        else
            last = middle - 1;
    }
    return first;
}

uint64_t *scene_histogram(check *t, const scene *s, const binning *b) {
    uint64_t *counts = check_alloc(t, (size_t)s->planes * b->bins, sizeof *counts);
    double level;
    uint32_t plane;
    FOR_COUNTED_LEVELS(s, level, plane) {
        int64_t bin = binning_find(b, level);
        if (bin >= 0)
            counts[plane * b->bins + bin]++;
    }
    return counts;
}

static double inward_of(double nodata, pt_type type) {
    bool rises = nodata <= (lowest_level(type) + pt_type_maximum(type)) / 2;
    if (type != PT_F32)
        return rises ? nodata + 1 : nodata - 1;
    return nodata == 0 ? FLT_MIN : nextafterf((float)nodata, rises ? INFINITY : -INFINITY);
}

/* The factor for a pixel's differences from its luma. At 8 bits it comes in 256ths. */
static double color_gain(const picture *image, uint64_t x, uint64_t y, double old, double level) {
    bool is_byte = image->format.type == PT_U8;
    double most = fmax(fmax(picture_get(image, x, y, 0), picture_get(image, x, y, 1)),
                       picture_get(image, x, y, 2));
    double gain = level == old ? 1 : level / fmax(old, fmin(level, is_byte ? 4 : 16));
    if (most > old)
        gain = fmin(gain, (pt_type_maximum(image->format.type) - level) / (most - old));
    return is_byte ? rint(gain * 256) / 256 : gain;
}

static void remap_pixel(const scene *s, const picture *image, const picture *result, uint64_t x,
                        uint64_t y, tone_curve curve, const void *user) {
    pt_type type = result->format.type;
    double old = 0, level = 0;
    for (uint32_t c = 0; c < colors_of(image); c++) {
        if (c < s->planes) {
            old = scene_level(s, image, x, y, c);
            level = curve(user, c, x, y, old);
        }
        float moved = (float)picture_get(image, x, y, c) + ((float)level - (float)old);
        double shifted =
            fmin(moved > lowest_level(type) ? moved : lowest_level(type), pt_type_maximum(type));
        if (s->scales_colors && !isnan(level))
            shifted =
                floor(level + 0.5 +
                      color_gain(image, x, y, old, level) * (picture_get(image, x, y, c) - old));
        if (!isnan(level))
            picture_set(result, x, y, c, s->by_luma ? shifted : level);
    }
}

/* In integers, NaN is no-data too. Unconverted no-data comes out as it went in, even as -0. */
static void settle_nodata(const scene *s, const picture *image, const picture *result, uint64_t x,
                          uint64_t y) {
    pt_type type = result->format.type;
    double nodata = converted_sample(s->nodata, image->format.type, type);
    bool is_nodata = true;
    for (uint32_t c = 0; c < colors_of(image); c++) {
        double sample = picture_get(image, x, y, c);
        is_nodata &= sample == s->nodata || (isnan(sample) && type != PT_F32);
    }
    if (is_nodata && type == image->format.type)
        return;
    if (is_nodata || all_colors_are(result, x, y, nodata))
        for (uint32_t c = 0; c < colors_of(image); c++)
            picture_set(result, x, y, c, is_nodata ? nodata : inward_of(nodata, type));
}

picture scene_remap(check *t, const scene *s, const picture *image, pt_type type, tone_curve curve,
                    const void *user) {
    pt_format format = image->format;
    format.type = type;
    picture result = picture_new(t, format);
    bool converts = type != image->format.type;
    if (!converts)
        memcpy(result.pixels, image->pixels, pt_format_row_bytes(&format) * format.height);
    for (uint64_t y = 0; y < format.height; y++)
        for (uint64_t x = 0; x < format.width; x++) {
            for (uint32_t c = 0; converts && c < format.channels; c++)
                picture_set(
                    &result, x, y, c,
                    converted_sample(picture_get(image, x, y, c), image->format.type, type));
            if (curve && scene_counts(s, image, x, y))
                remap_pixel(s, image, &result, x, y, curve, user);
            if (s->has_nodata)
                settle_nodata(s, image, &result, x, y);
        }
    return result;
}

typedef struct table_curve {
    const binning *bins;
    const double *table;
} table_curve;

static double look_up(const void *user, uint32_t plane, uint64_t x, uint64_t y, double level) {
    (void)x, (void)y;
    const table_curve *curve = user;
    return curve->table[plane * curve->bins->bins + binning_find(curve->bins, level)];
}

static picture mapped_frame(check *t, const scene *s, size_t i, const binning *b,
                            const double *table) {
    return scene_remap(t, s, &s->frames[i], s->frames[i].format.type, look_up,
                       &(table_curve){b, table});
}

void scene_expect_table(check *t, const scene *s, const outcome *result, const binning *b,
                        const double *table, double tolerance) {
    EXPECT(result->frame_count == s->frame_count);
    for (size_t i = 0; i < s->frame_count; i++) {
        picture expected = mapped_frame(t, s, i, b, table);
        if (tolerance)
            check_near(t, &result->frames[i], &expected, tolerance);
        else
            check_same(t, &result->frames[i], &expected);
    }
}

bool scene_has_table(check *t, const scene *s, const outcome *result, const binning *b,
                     const double *table) {
    for (size_t i = 0; i < s->frame_count; i++) {
        picture expected = mapped_frame(t, s, i, b, table);
        if (memcmp(result->frames[i].pixels, expected.pixels,
                   pt_format_row_bytes(&expected.format) * expected.format.height) != 0)
            return false;
    }
    return true;
}

void check_near(check *t, const picture *actual, const picture *expected, double tolerance) {
    EXPECT(pt_format_equal(&actual->format, &expected->format));
    for (uint64_t y = 0; y < actual->format.height; y++)
        for (uint64_t x = 0; x < actual->format.width; x++)
            for (uint32_t c = 0; c < actual->format.channels; c++) {
                double got = picture_get(actual, x, y, c), wanted = picture_get(expected, x, y, c);
                if (!(got == wanted || fabs(got - wanted) <= tolerance ||
                      (isnan(got) && isnan(wanted))))
                    check_fail(t, "at %" PRIu64 ", %" PRIu64 ", channel %u: %.9g, not %.9g", x, y,
                               c, got, wanted);
            }
}

void check_same_as_host(check *t, const pt_chain *chain, const picture *input,
                        const picture *actual) {
    if (!pt_queue_device(t->queue))
        return;
    pt_error *error = NULL;
    picture expected = picture_new(t, actual->format);
    pt_image *result = pt_image_wrap(&expected.format, expected.pixels, 0, &error);
    pt_context *host = pt_context_new(&error);
    if (!error && pt_context_set(host, "device", "cpu", &error))
        pt_apply(host, chain, check_input(t, input, 1), &result, NULL, &error);
    check_no_error(t, error);
    pt_image_free(&result);
    pt_context_free(&host);
    check_same(t, actual, &expected);
}
