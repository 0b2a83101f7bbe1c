/* deskew, trim, even-lighting and enhance. Their choices hang on many sums, so besides an oracle,
 * each is held to the very bits of a run on one thread of the C back end. */
#include <math.h>

#include "base/sizes.h"
#include "harness.h"

static outcome run_both(check *t, const pt_chain *chain, const picture *image) {
    check_case(t, "%u x %u with %u of %s", (unsigned)image->format.width,
               (unsigned)image->format.height, image->format.channels,
               pt_type_name(image->format.type));
    outcome result = check_run(t, chain, check_input(t, image, 1));
    pt_context *own = t->context;
    t->context = pt_context_new(NULL);
    EXPECT(pt_context_set(t->context, "device", "cpu", NULL) &&
           pt_context_set(t->context, "threads", "1", NULL));
    outcome plain = check_run(t, chain, check_input(t, image, 1));
    pt_context_free(&t->context);
    t->context = own;
    check_same(t, result.frames, plain.frames);
    return result;
}

/* Two formats, as each costs a device a build of every program. More come with more effort. */
static pt_format format_for(const check *t, unsigned round, uint64_t width, uint64_t height) {
    static const struct {
        uint32_t channels;
        pt_type type;
    } kinds[] = {{1, PT_U8}, {4, PT_F32}, {3, PT_U8}, {2, PT_U16}, {3, PT_I16}, {1, PT_F64}};
    bool is_brief = t->effort == 1 && pt_queue_device(t->queue);
    unsigned kind = round % (is_brief ? 2 : PT_COUNT(kinds));
    return pt_format_make(width, height, kinds[kind].channels, kinds[kind].type);
}

static unsigned rounds(const check *t) {
    return t->small ? 1 : 6 * t->effort;
}

static void paint(const picture *image, uint64_t x, uint64_t y, double share) {
    const pt_format *format = &image->format;
    double white = pt_type_maximum(format->type);
    double level = pt_type_is_float(format->type) ? share : rint(share * white);
    for (uint32_t c = 0; c < format->channels; c++)
        picture_set(image, x, y, c, format->alpha && c == format->channels - 1 ? white : level);
}

static double share_at(const picture *image, uint64_t x, uint64_t y, uint32_t channel) {
    return picture_get(image, x, y, channel) / pt_type_maximum(image->format.type);
}

static picture cell_means(check *t, const picture *image, uint32_t channel, uint64_t side) {
    uint64_t width = image->format.width, height = image->format.height;
    picture means = picture_new(
        t, pt_format_make(pt_divide_up(width, side), pt_divide_up(height, side), 1, PT_F64));
    for (uint64_t top = 0; top < height; top += side)
        for (uint64_t left = 0; left < width; left += side) {
            double sum = 0, count = 0;
            for (uint64_t y = top; y < pt_min(top + side, height); y++)
                for (uint64_t x = left; x < pt_min(left + side, width); x++, count++)
                    sum += share_at(image, x, y, channel);
            picture_set(&means, left / side, top / side, 0, sum / count);
        }
    return means;
}

static double repeated(const picture *plane, int64_t x, int64_t y) {
    return picture_get(plane, x < 0 ? 0 : pt_min((uint64_t)x, plane->format.width - 1),
                       y < 0 ? 0 : pt_min((uint64_t)y, plane->format.height - 1), 0);
}

/* Over squares, with `grows` more cells on each side of the result. */
static picture pooled(check *t, const picture *plane, int64_t radius, int64_t grows,
                      double (*pick)(double, double)) {
    pt_format format = plane->format;
    format.width += 2 * grows;
    format.height += 2 * grows;
    picture result = picture_new(t, format);
    for (int64_t y = 0; y < (int64_t)format.height; y++)
        for (int64_t x = 0; x < (int64_t)format.width; x++) {
            double value = NAN;
            for (int64_t down = -radius; down <= radius; down++)
                for (int64_t across = -radius; across <= radius; across++)
                    value = pick(value, repeated(plane, x - grows + across, y - grows + down));
            picture_set(&result, x, y, 0, value);
        }
    return result;
}

static double between_centres(const picture *plane, uint64_t x, uint64_t y, uint64_t side) {
    double u = ((double)x + 0.5) / (double)side - 0.5, v = ((double)y + 0.5) / (double)side - 0.5;
    double sum = 0;
    for (int64_t row = (int64_t)floor(v); row <= (int64_t)floor(v) + 1; row++)
        for (int64_t column = (int64_t)floor(u); column <= (int64_t)floor(u) + 1; column++)
            sum += repeated(plane, column, row) * (1 - fabs(u - (double)column)) *
                   (1 - fabs(v - (double)row));
    return sum;
}

static picture gains_for(check *t, const picture *ground) {
    picture gains = pooled(t, ground, 1, 0, fmin), lightest = pooled(t, ground, 1, 0, fmax);
    double *values = gains.pixels;
    for (uint64_t i = 0; i < gains.format.width * gains.format.height; i++)
        values[i] =
            1 / (values[i] - 0.15 * fmax(((double *)lightest.pixels)[i] - 1.3 * values[i], 0));
    return gains;
}

CHECK(even_lighting_matches_oracle) {
    for (unsigned round = 0; round < rounds(t); round++) {
        bool is_dark = round % 3 == 2, is_coarse = round == 3;
        uint64_t side = is_coarse ? 2 : 1, radius = is_coarse ? 34 : random_between(t, 1, 4);
        pt_format format = format_for(t, round, random_between(t, 1, round == 4 ? 1100 : 50),
                                      random_between(t, 1, t->small ? 8 : 30));
        picture image = picture_new(t, format);
        for (uint64_t y = 0; y < format.height; y++)
            for (uint64_t x = 0; x < format.width; x++)
                paint(&image, x, y, 0.4 + 0.5 * random_unit(t));
        const pt_chain *chain = check_chain(t, "even-lighting --radius %u --background %s",
                                            (unsigned)radius, is_dark ? "dark" : "light");
        picture result = run_both(t, chain, &image).frames[0];
        int64_t reach = (int64_t)(radius / side);
        picture ground = cell_means(t, &image, 0, side);
        ground = pooled(t, &ground, reach, reach, is_dark ? fmin : fmax);
        ground = pooled(t, &ground, reach, -reach, is_dark ? fmax : fmin);
        if (!is_dark)
            ground = gains_for(t, &ground);
        double tolerance =
            1e-5 + !pt_type_is_float(format.type) * 0.5 / pt_type_maximum(format.type);
        for (uint64_t y = 0; y < format.height; y++)
            for (uint64_t x = 0; x < format.width; x++) {
                double level = share_at(&image, x, y, 0),
                       amount = between_centres(&ground, x, y, side);
                double expected = is_dark ? fmax(level - amount, 0) : fmin(level * amount, 1);
                EXPECT(fabs(share_at(&result, x, y, 0) - expected) <= tolerance);
            }
        check_clean_up(t);
    }
}

/* Dashes like words, on lines that are turned clockwise. */
static picture page_of(check *t, pt_format format, double degrees) {
    picture page = picture_new(t, format);
    double sine = sin(degrees * M_PI / 180), cosine = cos(degrees * M_PI / 180);
    for (uint64_t y = 0; y < format.height; y++)
        for (uint64_t x = 0; x < format.width; x++) {
            double dx = (double)x - (double)format.width / 2,
                   dy = (double)y - (double)format.height / 2;
            double along = dx * cosine + dy * sine, down = dy * cosine - dx * sine;
            double line = rint(down / 11), ink = fmin(fmax(2 - fabs(down - 11 * line), 0), 1);
            bool is_word = fmod(along + 1000 + 7 * line, 30) < 25 &&
                           fabs(along) < 0.42 * (double)format.width &&
                           fabs(11 * line) < 0.25 * (double)format.height;
            paint(&page, x, y, 0.85 - 0.7 * ink * is_word + 0.02 * random_unit(t));
        }
    return page;
}

CHECK(deskew_finds_the_angle_that_was_drawn) {
    for (unsigned round = 0; round < rounds(t); round++) {
        double degrees = (1 + 9 * random_unit(t)) * (round % 2 ? 1 : -1);
        uint64_t width = t->small ? 90 : round == 2 ? 701 : 300;
        picture page = page_of(t, format_for(t, round, width, width * 3 / 5), degrees);
        outcome result = run_both(t, check_chain(t, "deskew --angles true"), &page);
        const gathered *angles = outcome_table(t, &result, "angles");
        EXPECT(angles->rows == 1 && fabs(angles->cells[0].f + degrees) < (t->small ? 0.3 : 0.1));
        EXPECT(fabs(share_at(result.frames, 0, 0, 0) - 0.86) < 0.015);
        check_clean_up(t);
    }
}

CHECK(even_lighting_deepens_faint_writing_beside_a_bar) {
    for (unsigned round = 0; round < (t->small ? 1 : 2 * t->effort); round++) {
        uint64_t width = t->small ? 70 : 300, bar = 2 * width / 3;
        picture page = picture_new(t, format_for(t, round, width, width));
        for (uint64_t y = 0; y < width; y++)
            for (uint64_t x = 0; x < width; x++) {
                bool is_stroke = y < width / 3 && y % 16 / 2 == 4 && x % 30 > 4;
                paint(&page, x, y, y >= bar ? 0.05 : is_stroke ? 0.7 : 0.9);
            }
        picture result = run_both(t, check_chain(t, "even-lighting"), &page).frames[0];
        EXPECT(share_at(&result, 15, 8, 0) < 0.3 && share_at(&result, 15, 2, 0) > 0.99);
        EXPECT(fabs(share_at(&result, 15, width - 2, 0) - 0.05 / 0.9) < 0.01);
        check_clean_up(t);
    }
}

CHECK(trim_finds_the_box_that_was_drawn) {
    for (unsigned round = 0; round < rounds(t); round++) {
        uint64_t left = random_between(t, 14, round == 4 ? 600 : 25),
                 top = random_between(t, 14, 20);
        pt_format inner = format_for(t, round, random_between(t, 5, 30), random_between(t, 5, 20));
        pt_format outer = inner;
        outer.width += left + random_between(t, 1, 9);
        outer.height += top + random_between(t, 1, 9);
        picture image = picture_new(t, outer), expected = picture_new(t, inner);
        for (uint64_t y = 0; y < outer.height; y++)
            for (uint64_t x = 0; x < outer.width; x++) {
                bool is_inside = x - left < inner.width && y - top < inner.height;
                bool is_dust = x - 3 < 2 && y - 3 < 2;
                double share =
                    is_inside || is_dust ? 0.5 * random_unit(t) : 0.9 + 0.01 * random_unit(t);
                paint(&image, x, y, share);
                if (is_inside)
                    paint(&expected, x - left, y - top, share);
            }
        check_same(t, run_both(t, check_chain(t, "trim"), &image).frames, &expected);
        check_clean_up(t);
    }
}

/* Two flat halves, so that each one's surroundings are itself. The light half leaves nothing to
 * stretch, and the dark half is the median, which the manual's rule lifts. */
CHECK(enhance_lifts_the_median_by_its_rule) {
    for (unsigned round = 0; round < rounds(t); round++) {
        pt_format format = format_for(t, round, random_between(t, 60, 80), t->small ? 6 : 40);
        if (format.type == PT_I16)
            continue; /* whose black is its lowest value */
        double dark = (double)random_between(t, 25, 80) / 255;
        picture image = picture_new(t, format);
        for (uint64_t y = 0; y < format.height; y++)
            for (uint64_t x = 0; x < format.width; x++)
                paint(&image, x, y, x < 10 ? 0 : x < 50 ? dark : 1);
        picture result = run_both(t, check_chain(t, "enhance"), &image).frames[0];
        EXPECT(share_at(&result, 0, 0, 0) == 0 &&
               share_at(&result, format.width - 1, 0, 0) > 0.9999);
        EXPECT(fabs(share_at(&result, 30, 3, 0) - (0.39 + 0.2 * (0.39 - dark))) < 0.003);
        check_clean_up(t);
    }
}

CHECK(scan_filters_agree_on_any_pixels) {
    static const char *const commands[] = {"enhance", "even-lighting --radius 3", "trim", "deskew",
                                           "even-lighting --background dark"};
    for (unsigned round = 0; round < (t->small ? 2 : 10 * t->effort); round++) {
        pt_format format = format_for(t, round + t->small, random_between(t, 1, t->small ? 20 : 90),
                                      random_between(t, 1, t->small ? 4 : 40));
        picture image = picture_random(t, format, (texture)random_between(t, 0, TEXTURE_COUNT - 1));
        for (size_t i = 0; i < (t->small ? 3 : PT_COUNT(commands)); i++)
            run_both(t, check_chain(t, "%s", commands[i]), &image);
        check_clean_up(t);
    }
}
