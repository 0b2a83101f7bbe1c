/* Picking bands against a loop that follows the manual. */
#include "gaps.h"

static picture expected_picks(check *t, const picture *image, const pt_meaning *meaning,
                              const uint32_t *picks, uint32_t count) {
    pt_format format = image->format;
    format.channels = count + format.alpha;
    format.color = count == 1 ? PT_GRAY : count == 3 ? PT_RGB : PT_BANDS;
    picture result = picture_new(t, format);
    for (size_t pixel = 0; pixel < format.width * format.height; pixel++) {
        size_t from = pixel * image->format.channels, to = pixel * format.channels;
        bool lacks_one = false;
        for (uint32_t c = 0; c < count; c++) {
            set_any_sample(&result, to + c, any_sample(image, from + picks[c]));
            lacks_one |= is_nodata_at(image, meaning, from + picks[c]);
        }
        if (format.alpha)
            set_any_sample(&result, to + count, alpha_at(image, from));
        for (uint32_t c = count; c--;)
            if (count == 3 ? lacks_one : is_nodata_at(image, meaning, from + picks[c]))
                set_any_sample(&result, to + c, meaning->nodata);
            else if (is_nodata_at(&result, meaning, to + c))
                set_any_sample(&result, to + c, meaning->nodata ? meaning->nodata - 1 : 1);
    }
    return result;
}

CHECK(select_bands) {
    static const pt_type types[] = {PT_U16, PT_U8, PT_U32, PT_U64};
    for (unsigned round = 0; round < (t->small ? 8 : 40 * t->effort); round++) {
        pt_format format = random_format(t, round, round == 4 ? 1 : random_between(t, 1, 6),
                                         types[samples_builds(t) ? 0 : round % 4]);
        picture image = picture_random(t, format, TEXTURE_NOISE);
        pt_meaning meaning = add_gaps(t, &image, round % 3 ? PT_MEANING_NODATA : 0);
        uint32_t picks[4], count = random_between(t, 1, 4);
        char list[8] = "";
        for (size_t i = 0; i < count; i++) {
            picks[i] = random_between(t, 0, format.channels - format.alpha - 1);
            list[2 * i] = (char)('0' + picks[i]);
            list[2 * i + 1] = i + 1 < count ? ',' : '\0';
        }
        check_case(t, "%s of %u channels", list, format.channels);
        outcome result = check_run(t, check_chain(t, "select --channels %s", list),
                                   input_with_meanings(t, &image, &meaning, 1));
        picture expected = expected_picks(t, &image, &meaning, picks, count);
        check_same(t, &result.frames[0], &expected);
        check_clean_up(t);
    }
}
