#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "tone_oracle.h"

static picture converted(check *t, const picture *image, pt_format format) {
    picture result = picture_new(t, format);
    long double white = pt_type_maximum(image->format.type), top = pt_type_maximum(format.type);
    long double bottom = pt_type_is_signed(format.type) ? -top - 1 : 0;
    long double highest = pt_type_size(format.type) == 8 ? nextafter((double)top, 0) : top;
    for (uint64_t y = 0; y < format.height; y++)
        for (uint64_t x = 0; x < format.width; x++)
            for (uint32_t c = 0; c < format.channels; c++) {
                long double value = picture_get(image, x, y, c), alpha = white;
                if (format.channels < image->format.channels)
                    alpha = picture_get(image, x, y, format.channels);
                if (!(alpha >= white))
                    value = alpha > 0 ? value * alpha / white + (white - alpha) : white;
                value = value * top / white;
                if (!pt_type_is_float(format.type))
                    value = isnan(value) ? 0 : fminl(fmaxl(rintl(value), bottom), highest);
                picture_set(&result, x, y, c, isnan(value) ? NAN : (double)value);
            }
    return result;
}

CHECK(convert_changes_depth) {
    static const pt_type depths[] = {PT_U8, PT_U16, PT_F32};
    static const char *const names[] = {"8", "16", "float"};
    for (unsigned round = 0; round < 3 * PT_TYPE_COUNT * t->effort; round += t->small ? 4 : 1) {
        pt_type type = (pt_type)(round % PT_TYPE_COUNT);
        pt_format format = random_format(t, round % 7, (uint32_t)random_between(t, 1, 6), type);
        picture image = picture_random(t, format, round % 4 ? TEXTURE_NOISE : TEXTURE_EXTREME);
        check_case(t, "%s to %s", pt_type_name(type), names[round % 3]);
        outcome result =
            check_run(t, check_chain(t, "convert --clamp --depth %s", names[round % 3]),
                      check_input(t, &image, 1));
        format.type = depths[round % 3];
        picture expected = format.type == type ? image : converted(t, &image, format);
        check_same(t, result.frames, &expected);
        check_clean_up(t);
    }
}

CHECK(convert_flattens_over_white) {
    static const uint32_t channels[] = {2, 4, 1500};
    for (unsigned round = 0; round < (t->small ? 1 : 3) * PT_TYPE_COUNT; round++) {
        pt_type type = (pt_type)(round % PT_TYPE_COUNT);
        pt_format format = pt_format_make(round % 3 == 2 ? 1 : 307, 2, channels[round % 3], type);
        format.alpha = true;
        picture image = picture_random(t, format, TEXTURE_NOISE);
        check_case(t, "%u channels of %s", format.channels, pt_type_name(type));
        pt_chain *chain = check_chain(t, "convert --flatten");
        outcome result = check_run(t, chain, check_input(t, &image, 1));
        format.alpha = false;
        format.channels--;
        picture expected = converted(t, &image, format);
        double rounding = pt_type_size(type) < 4 ? 0 : type == PT_F32 ? 1e-7 : 1e-15;
        if (type == PT_U32 || type == PT_I32)
            rounding = 0x1p-30;
        check_near(t, result.frames, &expected, rounding * pt_type_maximum(type));
        check_same_as_host(t, chain, &image, result.frames);
        check_clean_up(t);
    }
}

static outcome try_with_meaning(check *t, const char *command, const picture *image,
                                pt_meaning meaning) {
    pt_image *input = pt_image_wrap(&image->format, image->pixels, 0, NULL);
    meaning.size = sizeof meaning;
    EXPECT(input && pt_image_set_meaning(input, &meaning, NULL));
    outcome result = check_try(t, check_chain(t, "%s", command), pt_image_input(input));
    pt_image_free(&input);
    return result;
}

static picture filled(check *t, pt_format format, double value) {
    picture image = picture_new(t, format);
    for (uint64_t at = 0; at < format.width * format.height; at++)
        for (uint32_t c = 0; c < format.channels; c++)
            picture_set(&image, at % format.width, at / format.width, c, value);
    return image;
}

/* Of 1000 valid pixels, ten may clamp. The last two rows are transparent and no-data. */
CHECK(convert_counts_what_it_clamps) {
    static const pt_type types[] = {PT_F32, PT_I16, PT_F64, PT_I64};
    for (size_t i = 0; i < 2 * PT_COUNT(types); i++) {
        bool has_nodata = i % 2;
        pt_format format = pt_format_make(50, 21 + has_nodata, 2, types[i / 2]);
        double white = pt_type_maximum(format.type), bad = -floor(white / 2) - 1;
        picture image = filled(t, format, pt_type_is_float(format.type) ? 0.5 : floor(white / 2));
        pt_meaning meaning = {.flags = has_nodata ? PT_MEANING_NODATA : 0, .nodata = 2 * bad};
        for (uint64_t x = 0; x < format.width; x++) {
            picture_set(&image, x, 20, 0, bad);
            picture_set(&image, x, 20, 1, 0);
            if (has_nodata)
                picture_set(&image, x, 21, 0, meaning.nodata);
        }
        for (uint64_t clamped = 1; clamped <= 11; clamped++) {
            picture_set(&image, 4 * clamped, clamped, 0, bad);
            check_case(t, "%s, %d clamped", pt_type_name(format.type), (int)clamped);
            outcome result = try_with_meaning(t, "convert --depth 8", &image, meaning);
            EXPECT(result.status == (clamped > 10 ? PT_ERROR_DATA : PT_OK));
        }
    }
}

CHECK(convert_refuses_to_merge_all_levels) {
    picture image = filled(t, pt_format_make(33, 9, 1, PT_U16), 100);
    static const double others[] = {100, 128, 129};
    for (size_t i = 0; i < PT_COUNT(others); i++) {
        picture_set(&image, 32, 8, 0, others[i]);
        outcome result = try_with_meaning(t, "convert --depth 8", &image, (pt_meaning){0});
        EXPECT(result.status == (others[i] == 128 ? PT_ERROR_DATA : PT_OK));
    }
}

CHECK(convert_follows_the_meaning) {
    static const struct {
        const char *command;
        pt_meaning meaning;
        uint16_t in[6], out[6]; /* pairs of grey and alpha */
    } cases[] = {
        {"convert --depth 8", {.white = 2047}, {300, 65535, 2047, 32896}, {37, 255, 255, 128}},
        {"convert --depth 16", {.white = 2047}, {300, 65535, 2047, 9}, {9605, 65535, 65535, 9}},
        {"convert --flatten", {.white = 2047}, {300, 65535, 300, 0}, {300, 2047, 2047}},
        {"convert --depth 8",
         {.flags = PT_MEANING_NODATA, .nodata = 9},
         {9, 65535, 0, 65535, 514, 65535},
         {0, 255, 1, 255, 2, 255}},
        {"convert --depth 8",
         {.flags = PT_MEANING_NODATA | PT_MEANING_NODATA_GIVEN, .nodata = 9},
         {9, 65535, 0, 65535, 514, 65535},
         {0, 255, 0, 255, 2, 255}},
        {"convert --flatten",
         {.flags = PT_MEANING_NODATA, .nodata = 65535},
         {65535, 9, 7, 0, 7, 65535},
         {65535, 65534, 7}},
        {"convert --flatten",
         {.flags = PT_MEANING_NODATA | PT_MEANING_MASK, .nodata = 5},
         {5, 65535, 7, 0, 7, 65535},
         {5, 5, 7}},
        {"convert --depth 8",
         {.flags = PT_MEANING_CLASSES},
         {3, 65535, 200, 32896},
         {3, 255, 200, 128}},
    };
    for (size_t i = 0; i < PT_COUNT(cases); i++) {
        picture image = picture_new(t, pt_format_make(3, 1, 2, PT_U16));
        memcpy(image.pixels, cases[i].in, sizeof cases[i].in);
        check_case(t, "case %zu, %s", i, cases[i].command);
        outcome result = try_with_meaning(t, cases[i].command, &image, cases[i].meaning);
        EXPECT(result.status == PT_OK);
        for (uint32_t at = 0, channels = result.frames->format.channels; at < 3 * channels; at++)
            EXPECT(picture_get(result.frames, at / channels, 0, at % channels) == cases[i].out[at]);
    }
}

/* Luma over white, in whole numbers, against half the white level. */
static bool is_white(const picture *image, uint64_t x, uint64_t y) {
    static const int64_t weights[] = {9798, 19235, 3735};
    const pt_format *format = &image->format;
    uint32_t colors = format->channels - format->alpha;
    int64_t white = (int64_t)pt_type_maximum(format->type), luma = 0;
    int64_t alpha = format->alpha ? (int64_t)picture_get(image, x, y, colors) : white;
    for (uint32_t c = 0; c < 3; c++) {
        int64_t value = (int64_t)picture_get(image, x, y, c % colors);
        luma += weights[c] * (value * alpha + white * (white - alpha));
    }
    return 2 * luma >= white * white * 32768;
}

CHECK(convert_makes_black_and_white) {
    for (unsigned round = 0; round < 8 * t->effort; round += t->small ? 7 : 1) {
        pt_format format = random_format(t, round % 7, 1 + round % 4, round & 4 ? PT_U16 : PT_U8);
        picture image = picture_random(t, format, TEXTURE_NOISE);
        check_case(t, "%u channels of %s", format.channels, pt_type_name(format.type));
        outcome result =
            check_run(t, check_chain(t, "convert --depth 1"), check_input(t, &image, 1));
        picture expected = picture_new(t, pt_format_make(format.width, format.height, 1, PT_U8));
        for (uint64_t y = 0; y < format.height; y++)
            for (uint64_t x = 0; x < format.width; x++)
                picture_set(&expected, x, y, 0, is_white(&image, x, y) ? 255 : 0);
        check_same(t, result.frames, &expected);
        check_clean_up(t);
    }
}
