/* Row maps, the store, and crop. */
#include "harness.h"

#include <string.h>

#include "base/sizes.h"

static picture cropped(check *t, const picture *image, const uint64_t region[4]) {
    pt_format format = image->format;
    size_t pixel = pt_format_pixel_bytes(&format);
    format.width = region[2];
    format.height = region[3];
    picture result = picture_new(t, format);
    for (uint64_t y = 0; y < format.height; y++)
        for (uint64_t x = 0; x < format.width; x++)
            memcpy((char *)result.pixels + (y * format.width + x) * pixel,
                   (const char *)image->pixels +
                       ((y + region[1]) * image->format.width + x + region[0]) * pixel,
                   pixel);
    return result;
}

static const char *random_crop(check *t, picture *image) {
    uint64_t region[4];
    for (int axis = 0; axis < 2; axis++) {
        uint64_t side = axis ? image->format.height : image->format.width;
        region[axis] = random_between(t, 0, side - 1);
        region[axis + 2] = random_between(t, 1, side - region[axis]);
    }
    *image = cropped(t, image, region);
    char *text = check_alloc(t, 128, 1),
         *printed = pt_print(NULL, "crop --region %u,%u,%u,%u", (unsigned)region[0],
                             (unsigned)region[1], (unsigned)region[2], (unsigned)region[3]);
    memcpy(text, printed, strlen(printed) + 1);
    pt_free(printed);
    return text;
}

CHECK(crop_matches_oracle) {
    for (unsigned round = 0; round < (t->small ? 12 : 150) * t->effort; round++) {
        pt_format format = random_format(t, round, random_between(t, 1, 5),
                                         random_between(t, 0, PT_TYPE_COUNT - 1));
        picture image = picture_random(t, format, TEXTURE_EXTREME), expected = image;
        const char *first = random_crop(t, &expected), *second = random_crop(t, &expected);
        check_case(t, "%s then %s, of %s", first, second, pt_type_name(format.type));
        outcome result =
            check_run(t, check_chain(t, "%s then %s", first, second), check_input(t, &image, 1));
        check_same(t, result.frames, &expected);
        check_clean_up(t);
    }
}

/* The rows below the region still pass through the step before. */
UNIT(crop_lets_earlier_steps_finish) {
    picture image = picture_random(t, pt_format_make(40, 300, 1, PT_U8), TEXTURE_NOISE);
    uint64_t bright = 0;
    for (size_t i = 0; i < (size_t)40 * 300; i++)
        bright += ((const uint8_t *)image.pixels)[i] > 99;
    pt_chain *chain =
        check_chain(t, "cascade --stages 1 --threshold 99 then crop --region 0,100,5,5");
    outcome result = check_run(t, chain, check_input(t, &image, 1));
    EXPECT(outcome_table(t, &result, "count")->cells[0].u == bright);
}

CHECK(store_gives_bands_back_in_any_order) {
    for (unsigned round = 0; round < 8; round++) {
        pt_format format =
            pt_format_make(random_between(t, 1, 900), t->small ? 9 : 2000, 3, PT_U16);
        picture image = picture_random(t, format, TEXTURE_NOISE), result = picture_new(t, format);
        pt_context *budget = pt_context_new(NULL);
        EXPECT(budget && pt_context_set(budget, "memory", round % 2 ? "1M" : "1G", NULL));
        size_t row_bytes = pt_format_row_bytes(&format);
        pt_store *store = pt_store_new(budget, row_bytes * format.height, NULL);
        EXPECT(store &&
               (round % 2 && row_bytes * format.height > PT_MIB / 2) == !pt_store_memory(store));
        pt_band whole = pt_band_from(t->queue, &format, image.pixels, 0);
        pt_store_put_band(store, t->queue, &whole);
        for (uint64_t end = format.height, rows; end; end -= rows) {
            rows = random_between(t, 1, end);
            pt_band band = pt_band_new(t->queue, &format, end - rows, rows);
            pt_store_get_band(store, t->queue, &band);
            pt_band_read(t->queue, &band, (char *)result.pixels + band.top * row_bytes, 0);
            pt_buffer_free(t->queue, &band.buffer);
        }
        check_finish(t);
        check_same(t, &result, &image);
        pt_buffer_free(t->queue, &whole.buffer);
        pt_store_free(&store);
        pt_context_free(&budget);
        check_clean_up(t);
    }
}
