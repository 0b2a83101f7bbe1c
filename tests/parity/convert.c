#include <math.h>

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
        outcome result = check_run(t, check_chain(t, "convert --depth %s", names[round % 3]),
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
