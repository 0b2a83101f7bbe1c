/* gray and invert. */
#include "mixing.h"

typedef void (*oracle)(check *t, const picture *result, const picture *image,
                       const pt_meaning *meaning);

/* A valid result may only step aside from the no-data value. */
static void expect_sample(check *t, const picture *result, const pt_meaning *meaning, size_t index,
                          long double expected, long double slack) {
    long double actual = any_sample(result, index);
    bool is_float = pt_type_is_float(result->format.type);
    if (isnan(expected)) {
        EXPECT(isnan(actual));
        return;
    }
    EXPECT(!is_nodata_at(result, meaning, index));
    if (meaning->flags & PT_MEANING_NODATA && fabsl(expected - meaning->nodata) <= slack)
        slack += is_float ? 1e-3 : 1;
    if (actual != expected && !(fabsl(actual - expected) <= slack))
        check_fail(t, "sample %zu is %Lg, not %Lg", index, actual, expected);
}

static void expect_inverted(check *t, const picture *result, const picture *image,
                            const pt_meaning *meaning) {
    pt_type type = image->format.type;
    long double white = meaning->white > 0 ? meaning->white : opaque_of(type);
    for (size_t i = 0; i < sample_count(image); i++) {
        long double value = any_sample(image, i);
        if (is_alpha_at(&image->format, i) || is_nodata_at(image, meaning, i))
            EXPECT(any_sample(result, i) == value ||
                   (isnan(value) && isnan(any_sample(result, i))));
        else
            expect_sample(t, result, meaning, i,
                          type == PT_F32            ? 1 - (float)value
                          : type == PT_F64          ? 1 - (double)value
                          : pt_type_is_signed(type) ? -1 - value
                                                    : white - value,
                          0);
    }
}

static void expect_gray(check *t, const picture *result, const picture *image,
                        const pt_meaning *meaning) {
    static const int weights[] = {9798, 19235, 3735};
    const pt_format *format = &image->format;
    EXPECT(result->format.color == PT_GRAY && result->format.alpha == format->alpha);
    for (size_t pixel = 0; pixel < format->width * format->height; pixel++) {
        size_t from = pixel * format->channels, to = pixel * result->format.channels;
        long double real = 0, size = 0;
        __int128 whole = 1 << 14;
        for (size_t c = 0; c < 3; c++) {
            real += weights[c] * any_sample(image, from + c) / 32768;
            size += fabsl(any_sample(image, from + c));
            whole += weights[c] * whole_sample(image, from + c);
        }
        if (is_nodata_at(image, meaning, from))
            EXPECT(is_nodata_at(result, meaning, to));
        else if (pt_type_is_float(format->type))
            expect_sample(t, result, meaning, to, real, 1e-7 * size + 1e-44);
        else
            expect_sample(t, result, meaning, to, (long double)(whole >> 15), 0);
        EXPECT(!format->alpha || isnan(alpha_at(image, from)) ||
               alpha_at(result, to) == alpha_at(image, from));
    }
}

static void check_filter(check *t, const char *name, oracle expect, uint32_t least_channels,
                         uint32_t most_channels) {
    static const pt_type few[] = {PT_U8, PT_I8, PT_F32, PT_I32};
    for (unsigned round = 0; round < (t->small ? 6 : 60) * t->effort; round++) {
        pt_type type = samples_builds(t) ? few[round % (t->small ? 2 : 4)] : round % PT_TYPE_COUNT;
        pt_format format =
            random_format(t, round, random_between(t, least_channels, most_channels), type);
        format.height = format.height % 40 + 1;
        picture image = picture_random(t, format, random_between(t, 0, TEXTURE_COUNT - 1));
        pt_meaning meaning = random_meaning(t, &image);
        check_case(t, "%u x %s, flags %u", format.channels, pt_type_name(type), meaning.flags);
        picture result = run_both_ways(t, check_chain(t, "%s", name), &image, &meaning);
        expect(t, &result, &image, &meaning);
        check_clean_up(t);
    }
}

CHECK(invert_matches_oracle) {
    check_filter(t, "invert", expect_inverted, 1, 5);
}

CHECK(gray_matches_oracle) {
    check_filter(t, "gray", expect_gray, 3, 4);
}
