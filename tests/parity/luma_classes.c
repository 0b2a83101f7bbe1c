/* Otsu's classes, and telling objects from noise. */
#include <math.h>

#include "base/sizes.h"
#include "harness.h"
#include "primitives/threshold/threshold.h"

static pt_luma_classes classes_of(check *t, const picture *image, const pt_meaning *meaning) {
    pt_threshold *threshold = pt_threshold_new(t->queue, &image->format, meaning);
    pt_band whole = pt_band_from(t->queue, &image->format, image->pixels, 0);
    bool is_known = false;
    for (uint32_t pass = 0; pass < pt_threshold_passes(&image->format); pass++) {
        for (uint64_t top = 0, rows; top < whole.rows; top += rows) {
            rows = random_between(t, 1, whole.rows - top);
            pt_band band = pt_band_slice(&whole, top, rows);
            pt_threshold_add(threshold, &band, NULL);
        }
        is_known = pt_threshold_end_pass(threshold);
    }
    check_finish(t);
    EXPECT(is_known);
    pt_luma_classes classes = *pt_threshold_classes(threshold);
    pt_threshold_free(&threshold);
    pt_buffer_free(t->queue, &whole.buffer);
    return classes;
}

/* NaN for a pixel that does not count. */
static double luma_at(const picture *image, uint64_t x, uint64_t y, double nodata) {
    double first = picture_get(image, x, y, 0);
    if (image->format.channels == 1)
        return first == nodata ? NAN : first;
    double sum = 9798 * first + 19235 * picture_get(image, x, y, 1) +
                 3735 * picture_get(image, x, y, 2) + 16384;
    return picture_get(image, x, y, 3) == 0 ? NAN : floor(sum / 32768);
}

typedef struct cut {
    double pixels[2], means[2], between;
} cut;

static cut cut_at(const double *luma, size_t count, double level) {
    cut made = {0};
    for (size_t i = 0; i < count; i++)
        if (!isnan(luma[i])) {
            made.pixels[luma[i] > level]++;
            made.means[luma[i] > level] += luma[i];
        }
    for (int side = 0; side < 2; side++)
        made.means[side] /= fmax(made.pixels[side], 1);
    made.between = made.pixels[0] * made.pixels[1] * pow(made.means[1] - made.means[0], 2);
    return made;
}

CHECK(luma_classes_match_oracle) {
    static const pt_type types[] = {PT_U8, PT_I16, PT_F32};
    for (unsigned round = 0; round < (t->small ? 3 : 18) * t->effort; round++) {
        pt_type type = types[round % 3];
        pt_format format = pt_format_make(random_between(t, 20, t->small ? 40 : 600),
                                          random_between(t, 2, 5), type == PT_U8 ? 4 : 1, type);
        picture image = picture_random(t, format, round % 2 ? TEXTURE_NOISE : TEXTURE_SMOOTH);
        pt_meaning meaning = {.size = sizeof meaning, .nodata = picture_get(&image, 1, 1, 0)};
        meaning.flags = type == PT_U8 ? 0 : PT_MEANING_NODATA;
        check_case(t, "round %u", round);
        pt_luma_classes found = classes_of(t, &image, &meaning);

        size_t count = format.width * format.height;
        double *luma = check_alloc(t, count, sizeof *luma), squares = 0, pairs = 0, best = 0;
        for (size_t i = 0; i < count; i++) {
            luma[i] = luma_at(&image, i % format.width, i / format.width, meaning.nodata);
            if (i % format.width && !isnan(luma[i] - luma[i - 1])) {
                squares += pow(luma[i] - luma[i - 1], 2);
                pairs++;
            }
        }
        for (size_t i = 0; i < count; i++)
            best = fmax(best, cut_at(luma, count, luma[i]).between);
        double slack = type == PT_F32 ? (found.greatest - found.least) / 65000 : 1e-7;
        cut made = cut_at(luma, count, found.threshold);
        EXPECT(cut_at(luma, count, found.otsu).between >= best * (1 - fmin(100 * slack, 1e-3)));
        EXPECT(found.pixels == made.pixels[0] + made.pixels[1]);
        EXPECT(found.light_pixels == made.pixels[1]);
        EXPECT(fabs(found.dark_mean - made.means[0]) <= slack);
        EXPECT(fabs(found.light_mean - made.means[1]) <= slack);
        EXPECT(fabs(found.noise - sqrt(squares / pairs / 2)) <= slack);
        check_clean_up(t);
    }
}

static picture noise_around(check *t, uint64_t side, double mean, double deviation) {
    picture image = picture_new(t, pt_format_make(side, side, 1, PT_I16));
    for (uint64_t i = 0; i < side * side; i++) {
        double normal = sqrt(-2 * log(1 - random_unit(t))) * cos(6.283185307 * random_unit(t));
        picture_set(&image, i % side, i / side, 0, fmax(rint(mean + deviation * normal), 0));
    }
    return image;
}

CHECK(luma_classes_tell_objects_from_noise) {
    const pt_meaning meaning = {.size = sizeof meaning, .flags = PT_MEANING_NODATA, .nodata = -1};
    static const double noises[][2] = {{500, 0}, {500, 0.3}, {500.4, 0.1}, {500, 20}, {0, 20}};
    uint64_t side = t->small ? 40 : 1100;
    for (size_t i = 0; i < PT_COUNT(noises); i++) {
        check_case(t, "noise of %g around %g", noises[i][1], noises[i][0]);
        picture image = noise_around(t, t->small ? side : 200, noises[i][0], noises[i][1]);
        EXPECT(!classes_of(t, &image, &meaning).has_objects);
    }
    for (int sign = -1; sign <= 1; sign += 2) {
        check_case(t, "a hot pixel, and then one small object, of sign %d", sign);
        picture image = noise_around(t, side, 500, 20);
        picture_set(&image, 20, 20, 0, 500 + 300 * sign);
        EXPECT(!classes_of(t, &image, &meaning).has_objects);
        for (uint64_t i = 0; i < 16; i++)
            picture_set(&image, 19 + i % 4, 19 + i / 4, 0, 500 + 300 * sign);
        pt_luma_classes found = classes_of(t, &image, &meaning);
        EXPECT(found.has_objects && found.light_pixels == (sign > 0 ? 16 : found.pixels - 16));
    }
    for (int white = 1; white < 256; white += 254) {
        check_case(t, "a checkerboard of 0 and %d", white);
        picture image = picture_new(t, pt_format_make(31, 31, 1, PT_I16));
        for (uint64_t i = 0; i < (uint64_t)31 * 31; i++)
            picture_set(&image, i % 31, i / 31, 0, i % 2 ? white : 0);
        EXPECT(classes_of(t, &image, &meaning).has_objects);
    }
}
