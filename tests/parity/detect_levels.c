/* The level of white and the pixels that are present, against naive loops. */
#include <math.h>

#include "base/sizes.h"
#include "harness.h"
#include "primitives/white/white.h"

static double found_white(check *t, const picture *image, const pt_meaning *meaning) {
    pt_band whole =
        pt_band_from(t->queue, &image->format, image->pixels, pt_format_row_bytes(&image->format));
    pt_buffer *totals = pt_buffer_new(t->queue, PT_WHITE_BYTES);
    pt_buffer_zero(t->queue, totals, 0, PT_WHITE_BYTES);
    for (uint64_t top = 0, rows; top < whole.rows; top += rows) {
        rows = random_between(t, 1, whole.rows - top);
        pt_band band = pt_band_slice(&whole, top, rows);
        pt_white_add(t->queue, totals, &band, meaning);
    }
    double white = pt_white_found(t->queue, totals, image->format.type);
    pt_buffer_free(t->queue, &totals);
    pt_buffer_free(t->queue, &whole.buffer);
    check_finish(t);
    return white;
}

CHECK(white_covers_the_data_that_is_present) {
    static const struct {
        pt_type type;
        unsigned count; /* of 2,000 pixels, so many have the value, and the rest 1 */
        double value, alpha, nodata, white;
    } cases[] = {
        {PT_U16, 1, 9, 1, -1, 4095},      {PT_U16, 1, 4095, 1, -1, 4095},
        {PT_U16, 1, 4096, 1, -1, 8191},   {PT_U16, 1, 32768, 1, -1, 65535},
        {PT_U16, 99, 65535, 0, -1, 4095}, {PT_U16, 99, 65535, 1, 65535, 4095},
        {PT_F32, 20, 200, 1, -1, 1},      {PT_F32, 21, 200, 1, -1, 255},
        {PT_F32, 21, 255.5, 1, -1, 511},  {PT_F32, 99, 1.5, 1, -1, 3},
        {PT_F32, 99, INFINITY, 1, -1, 1}, {PT_F32, 99, NAN, 1, -1, 1},
        {PT_F32, 99, -200, 1, -1, 1},     {PT_F32, 99, 9999, 1, 9999, 1},
    };
    for (size_t i = 0; i < PT_COUNT(cases); i++) {
        check_case(t, "case %zu", i);
        picture image = picture_new(t, pt_format_make(50, 40, 2, cases[i].type));
        uint64_t shift = random_between(t, 0, 1999);
        for (uint64_t at = 0; at < 2000; at++) {
            bool special = (at * 7 + shift) % 2000 < cases[i].count;
            picture_set(&image, at % 50, at / 50, 0, special ? cases[i].value : 1);
            picture_set(&image, at % 50, at / 50, 1, special ? cases[i].alpha : 30000);
        }
        pt_meaning meaning = {
            .size = sizeof meaning, .flags = PT_MEANING_NODATA, .nodata = cases[i].nodata};
        EXPECT(found_white(t, &image, &meaning) == cases[i].white);
    }
}
