/* resize, against the manual's formulas in long doubles. */
#include "mixing.h"

#include <inttypes.h>
#include <string.h>

enum { LANCZOS3, CUBIC, LINEAR, AREA, NEAREST };
static const char *const kernels[] = {"lanczos3", "cubic", "linear", "area", "nearest"};

typedef struct axis {
    uint64_t input_length;
    long double start, scale;
    uint64_t offset, length; /* of the picture in the result */
} axis;

static long double sinc(long double x) {
    return x == 0 ? 1 : sinl(M_PIl * x) / (M_PIl * x);
}

static long double kernel_at(int kernel, long double x) {
    x = fabsl(x);
    if (kernel == LANCZOS3)
        return x < 3 ? sinc(x) * sinc(x / 3) : 0;
    if (kernel == CUBIC)
        return x < 1   ? 1.5 * x * x * x - 2.5 * x * x + 1
               : x < 2 ? -0.5 * x * x * x + 2.5 * x * x - 4 * x + 2
                       : 0;
    return kernel == LINEAR ? fmaxl(1 - x, 0) : x < 0.5;
}

/* A weight for every pixel of the input. False if a pixel's centre lies on the result's edge, where
 * rounding decides. */
static bool weigh(const axis *along, int kernel, uint64_t index, long double *weights) {
    long double centre = along->start + (index + 0.5L) * along->scale, total = 0;
    long double width = kernel == NEAREST ? 1 : fmaxl(along->scale, 1);
    bool is_clear = true;
    for (uint64_t i = 0; i < along->input_length; i++) {
        long double distance = (i + 0.5L - centre) / width;
        is_clear &= fabsl(fabsl(distance) - 0.5) > 1e-9;
        total += weights[i] = kernel_at(kernel, distance);
    }
    for (uint64_t i = 0; i < along->input_length; i++)
        weights[i] /= total;
    return is_clear;
}

typedef struct scene {
    const picture *image;
    const pt_meaning *meaning;
    axis across, down;
    long double *columns, *rows;
} scene;

static bool sum_taps(weighed_sum *sum, const scene *from, int kernel, uint64_t x, uint64_t y,
                     uint32_t channel) {
    const pt_format *format = &from->image->format;
    if (!weigh(&from->across, kernel, x, from->columns) ||
        !weigh(&from->down, kernel, y, from->rows))
        return false;
    for (uint64_t j = 0; j < format->height; j++)
        for (uint64_t i = 0; from->rows[j] != 0 && i < format->width; i++)
            if (from->columns[i] != 0)
                add_tap(sum, from->image, from->meaning,
                        (j * format->width + i) * format->channels + channel,
                        from->columns[i] * from->rows[j]);
    return true;
}

static void expect_resized(check *t, const picture *result, const scene *from, int kernel) {
    const pt_format *format = &result->format;
    if (from->across.scale == 1 && from->down.scale == 1)
        kernel = NEAREST;
    for (size_t i = 0; i < sample_count(result);
         i += random_between(t, 1, sample_count(result) / 40 + 1)) {
        uint64_t x = i / format->channels % format->width - from->across.offset;
        uint64_t y = i / format->channels / format->width - from->down.offset;
        uint32_t channel = i % format->channels;
        weighed_sum all = {0}, under = {0};
        if (x >= from->across.length || y >= from->down.length) {
            EXPECT(any_sample(result, i) ==
                   (is_alpha_at(format, i) ? opaque_of(format->type) : 99));
            continue;
        }
        if (!sum_taps(&all, from, kernel, x, y, channel) ||
            !sum_taps(&under, from, AREA, x, y, channel))
            continue;
        if (kernel != NEAREST)
            expect_mixed(t, result, from->meaning, i, all, under);
        else if (all.weight > 0 && !is_alpha_at(format, i))
            EXPECT(fabsl(any_sample(result, i) - all.total / all.weight) <= 1e-15 * all.size);
    }
}

static axis stretched(uint64_t input_length, uint64_t length) {
    return (axis){input_length, 0, (long double)input_length / length, 0, length};
}

static axis covering(uint64_t input_length, uint64_t length, long double scale) {
    long double start = (input_length - length * scale) / 2;
    return (axis){input_length, scale == 1 ? floorl(start) : start, scale, 0, length};
}

static axis padded(uint64_t input_length, uint64_t length, long double scale) {
    axis along = stretched(input_length, fmaxl(floorl(input_length / scale + 0.5 + 1e-12L), 1));
    along.offset = (length - along.length) / 2;
    return along;
}

static void check_resize(check *t, pt_format format, uint64_t width, uint64_t height, int kernel) {
    static const char *const rules[] = {"exact", "cover", "background 99 --enlarge --pad"};
    picture image = picture_random(t, format, random_between(t, 0, TEXTURE_NOISE));
    pt_meaning meaning = random_meaning(t, &image);
    scene from = {&image,
                  &meaning,
                  stretched(format.width, width),
                  stretched(format.height, height),
                  check_alloc(t, format.width, sizeof(long double)),
                  check_alloc(t, format.height, sizeof(long double))};
    unsigned rule = random_between(t, 0, 4) % 3;
    long double least = fminl(from.across.scale, from.down.scale);
    long double most = fmaxl(from.across.scale, from.down.scale);
    if (rule) {
        from.across =
            rule == 1 ? covering(format.width, width, least) : padded(format.width, width, most);
        from.down = rule == 1 ? covering(format.height, height, least)
                              : padded(format.height, height, most);
    }
    pt_chain *chain = check_chain(t, "resize --kernel %s --%s %" PRIu64 "x%" PRIu64,
                                  kernels[kernel], rules[rule], width, height);
    check_case(t,
               "%s, %s %" PRIu64 "x%" PRIu64 ", of %" PRIu64 "x%" PRIu64 " with %u x %s, flags %u",
               kernels[kernel], rules[rule], width, height, format.width, format.height,
               format.channels, pt_type_name(format.type), meaning.flags);
    picture result = run_both_ways(t, chain, &image, &meaning);
    EXPECT(result.format.width == width && result.format.height == height);
    expect_resized(t, &result, &from, kernel);
    check_clean_up(t);
}

static pt_format any_format(check *t, unsigned round, uint64_t width, uint64_t height) {
    static const pt_type usual[] = {PT_U8, PT_F32, PT_U8, PT_U16};
    pt_type type = round % 5 < 4 ? usual[round % 5]
                   : t->small    ? PT_I16
                                 : (pt_type)random_between(t, 0, PT_TYPE_COUNT - 1);
    return pt_format_make(width, height, random_between(t, 1, 5), type);
}

CHECK(resize_matches_oracle) {
    for (unsigned round = 0; round < (t->small ? 12 : 100) * t->effort; round++) {
        uint64_t most = t->small ? 14 : 70, widest = t->small || round % 7 ? most : 1500;
        pt_format format =
            any_format(t, round, random_between(t, 1, widest), random_between(t, 1, most));
        uint64_t width = round % 11 ? random_between(t, 1, widest) : format.width;
        check_resize(t, format, width, random_between(t, 1, most), random_between(t, 0, 6) % 5);
    }
}

/* A device cuts such rows into strips, one for each work-group. */
CHECK(resize_of_wide_floats_matches_oracle) {
    for (unsigned round = 0; round < (t->small ? 2 : 16) * t->effort; round++) {
        uint64_t width = t->small ? 300 : random_between(t, 1000, 2500);
        pt_format format =
            pt_format_make(width, random_between(t, 1, 9), round % 2 ? 3 : 1, PT_F32);
        check_resize(t, format, random_between(t, width / 8, width + 100), random_between(t, 1, 5),
                     round / 2 % 4);
    }
}

/* Each result needs more rows than a band holds, or more columns than fixed point suits. */
CHECK(a_strong_shrink_matches_oracle) {
    for (unsigned round = 0; round < (t->small ? 2 : 15) * t->effort; round++) {
        uint64_t side = random_between(t, 1, t->small ? 2 : 24), few = random_between(t, 1, 9);
        uint64_t length = t->small ? 530 : few * random_between(t, 130, 300);
        bool is_tall = round % 4 < 3;
        pt_format format = any_format(t, round, is_tall ? side : length, is_tall ? length : side);
        few = t->small ? 2 : few;
        check_resize(t, format, is_tall ? side / 2 + 1 : few, is_tall ? few : side / 2 + 1,
                     random_between(t, LANCZOS3, CUBIC));
    }
}

/* The oracle cannot judge these, but the back ends must still agree. */
CHECK(resize_has_the_same_bits_at_the_extremes) {
    for (unsigned round = 0; round < (t->small ? 3 : 20) * t->effort; round++) {
        pt_format format = any_format(t, round, t->small ? 9 : 61, t->small ? 7 : 47);
        picture image = picture_random(t, format, TEXTURE_EXTREME);
        pt_meaning meaning = random_meaning(t, &image);
        check_case(t, "%u x %s, flags %u", format.channels, pt_type_name(format.type),
                   meaning.flags);
        run_both_ways(t, check_chain(t, "resize --scale %g", 0.3 + 1.5 * random_unit(t)), &image,
                      &meaning);
        check_clean_up(t);
    }
}
