/* The threshold filter. tests/parity/luma_classes.c checks how its level is chosen. */
#include <math.h>

#include "base/sizes.h"
#include "harness.h"

static int64_t reflected(int64_t at, int64_t size) {
    while (size > 1 && (at < 0 || at >= size))
        at = at < 0 ? -at : 2 * size - 2 - at;
    return size > 1 ? at : 0;
}

/* NaN where the pixel is transparent. */
static picture luma_of(check *t, const picture *image) {
    const pt_format *format = &image->format;
    picture luma = picture_new(t, pt_format_make(format->width, format->height, 1, PT_F64));
    for (uint64_t y = 0; y < format->height; y++)
        for (uint64_t x = 0; x < format->width; x++) {
            double level = picture_get(image, x, y, 0);
            if (format->channels > 2)
                level = floor((9798 * level + 19235 * picture_get(image, x, y, 1) +
                               3735 * picture_get(image, x, y, 2) + 16384) /
                              32768);
            bool is_hidden = format->alpha && picture_get(image, x, y, format->channels - 1) == 0;
            picture_set(&luma, x, y, 0, is_hidden ? NAN : level);
        }
    return luma;
}

typedef struct moments {
    double mean, deviation;
} moments;

static moments window_at(const picture *luma, int64_t x, int64_t y, int64_t radius) {
    double count = 0, sum = 0, squares = 0;
    for (int64_t down = -radius; down <= radius; down++)
        for (int64_t across = -radius; across <= radius; across++) {
            double level = picture_get(luma, reflected(x + across, (int64_t)luma->format.width),
                                       reflected(y + down, (int64_t)luma->format.height), 0);
            if (!isnan(level)) {
                count++;
                sum += level;
                squares += level * level;
            }
        }
    return (moments){sum / count, sqrt(count * squares - sum * sum) / count};
}

static picture smoothed(check *t, const picture *luma, int64_t radius) {
    picture means = picture_new(t, luma->format);
    for (int64_t y = 0; y < (int64_t)luma->format.height; y++)
        for (int64_t x = 0; x < (int64_t)luma->format.width; x++)
            picture_set(&means, x, y, 0,
                        isnan(picture_get(luma, x, y, 0))
                            ? NAN
                            : floor(window_at(luma, x, y, radius).mean + 0.5));
    return means;
}

static picture run(check *t, const picture *image, const char *options, unsigned smoothing,
                   bool marks_dark) {
    pt_chain *chain = check_chain(t, "threshold %s --smooth %u --objects %s", options, smoothing,
                                  marks_dark ? "dark" : "light");
    check_case(t, "%s, smoothed by %u, %u x %u of %s", options, smoothing,
               (unsigned)image->format.width, (unsigned)image->format.height,
               pt_type_name(image->format.type));
    return check_run(t, chain, check_input(t, image, 1)).frames[0];
}

CHECK(threshold_by_value_matches_oracle) {
    for (unsigned round = 0; round < (t->small ? 4 : 24) * t->effort; round++) {
        bool is_deep = round % 2, marks_dark = random_between(t, 0, 1);
        pt_format format = random_format(t, round / 2, is_deep ? 2 : 3, is_deep ? PT_U16 : PT_U8);
        picture image = picture_random(t, format, TEXTURE_NOISE), luma = luma_of(t, &image);
        unsigned smoothing = random_between(t, 0, 3);
        picture means = smoothed(t, &luma, smoothing);
        picture expected = picture_new(t, pt_format_make(format.width, format.height, 1, PT_U8));
        for (uint64_t y = 0; y < format.height; y++)
            for (uint64_t x = 0; x < format.width; x++) {
                double level = picture_get(&means, x, y, 0), value = is_deep ? 31000 : 125;
                picture_set(&expected, x, y, 0,
                            255 * (marks_dark ? level <= value : level > value));
            }
        picture mask =
            run(t, &image, is_deep ? "--value 31000" : "--value 125.5", smoothing, marks_dark);
        check_same(t, &mask, &expected);
        check_clean_up(t);
    }
}

/* Noise on two grounds, so that there are objects. */
static picture two_grounds(check *t, pt_format format) {
    picture image = picture_random(t, format, TEXTURE_NOISE);
    for (uint64_t y = 0; y < format.height; y++)
        for (uint64_t x = 0; x < format.width; x++)
            for (uint32_t c = 0; c < format.channels - format.alpha; c++)
                picture_set(&image, x, y, c,
                            floor(picture_get(&image, x, y, c) / 4 +
                                  (2 * x < format.width) * 0.7 * pt_type_maximum(format.type)));
    return image;
}

CHECK(threshold_by_sauvola_matches_oracle) {
    for (unsigned round = 0; round < (t->small ? 2 : 16) * t->effort; round++) {
        bool is_deep = round % 2, marks_dark = random_between(t, 0, 1);
        uint64_t width = round == 5 ? 2100 : random_between(t, 40, t->small ? 50 : 150);
        pt_format format = pt_format_make(width, random_between(t, 1, t->small ? 8 : 40),
                                          is_deep ? 2 : 3, is_deep ? PT_U16 : PT_U8);
        picture image = two_grounds(t, format), luma = luma_of(t, &image);
        unsigned smoothing = round / 2 % 2, radius = random_between(t, 1, 9);
        double k = round % 3 ? 0.25 : -0.125, r = pt_type_maximum(format.type) / 2;
        char *options = pt_print(NULL, "--method sauvola --window %u --k %g", 2 * radius + 1, k);
        picture mask = run(t, &image, options, smoothing, marks_dark);
        picture means = smoothed(t, &luma, smoothing);
        pt_free(options);
        for (int64_t y = 0; y < (int64_t)format.height; y++)
            for (int64_t x = 0; x < (int64_t)format.width; x++) {
                moments window = window_at(&means, x, y, radius);
                double above = picture_get(&means, x, y, 0) -
                               window.mean * (1 + k * (window.deviation / r - 1));
                EXPECT(fabs(above) < r * 1e-6 ||
                       picture_get(&mask, x, y, 0) == 255 * (marks_dark ? above <= 0 : above > 0));
            }
        check_clean_up(t);
    }
}

CHECK(threshold_counts_smoothed_rows_across_bands) {
    for (unsigned round = 0; round < (t->small ? 1 : 8) * t->effort; round++) {
        pt_format format = pt_format_make(60, random_between(t, 1, t->small ? 12 : 90), 3, PT_U8);
        picture image = two_grounds(t, format), luma = luma_of(t, &image);
        unsigned smoothing = random_between(t, 1, 6);
        picture means = smoothed(t, &luma, smoothing);
        picture levels = picture_new(t, pt_format_make(format.width, format.height, 2, PT_U16));
        for (uint64_t y = 0; y < format.height; y++)
            for (uint64_t x = 0; x < format.width; x++) {
                picture_set(&levels, x, y, 0, picture_get(&means, x, y, 0));
                picture_set(&levels, x, y, 1, 1);
            }
        picture expected = run(t, &levels, "", 0, false),
                mask = run(t, &image, "", smoothing, false);
        EXPECT(picture_get(&expected, 0, 0, 0) == 255);
        check_same(t, &mask, &expected);
        check_clean_up(t);
    }
}
