#include <inttypes.h>

#include "detect/search/integral32.h"
#include "harness.h"

static picture naive_integral(check *t, const picture *image, bool squared) {
    size_t width = image->format.width;
    picture result = picture_new(t, pt_format_make(width, image->format.height, 1, PT_U32));
    uint32_t *sums = result.pixels;
    for (size_t y = 0, at = 0; y < image->format.height; y++) {
        for (size_t x = 0; x < width; x++, at++) {
            uint32_t value = ((const uint8_t *)image->pixels)[at];
            sums[at] = (squared ? value * value : value) + (x ? sums[at - 1] : 0) +
                       (y ? sums[at - width] : 0) - (x && y ? sums[at - width - 1] : 0);
        }
    }
    return result;
}

static void check_band(check *t, pt_band *band, const picture *image, bool squared) {
    picture actual = picture_new(t, band->format), expected = naive_integral(t, image, squared);
    pt_band_read(t->queue, band, actual.pixels, pt_format_row_bytes(&band->format));
    pt_buffer_free(t->queue, &band->buffer);
    check_finish(t);
    check_same(t, &actual, &expected);
}

CHECK(integral32_equals_the_oracle) {
    for (unsigned round = 0; round < (t->small ? 4 : 10 * t->effort); round++) {
        pt_format format = random_format(t, round, 1, PT_U8);
        if (round == 9) /* large enough for the squares to wrap, and for several threads */
            format = pt_format_make(1100, 700, 1, PT_U8);
        check_case(t, "%" PRIu64 " x %" PRIu64, format.width, format.height);
        picture image = picture_random(t, format, round % 3 == 2 ? TEXTURE_EXTREME : TEXTURE_NOISE);
        pt_band pixels = pt_band_from(t->queue, &format, image.pixels, format.width);
        format.type = PT_U32;
        pt_band sums = pt_band_new(t->queue, &format, 0, format.height);
        pt_band squares = pt_band_new(t->queue, &format, 0, format.height);
        pt_integral32(t->queue, &sums, round % 2 ? &squares : NULL, &pixels);
        check_band(t, &sums, &image, false);
        if (round % 2)
            check_band(t, &squares, &image, true);
        pt_buffer_free(t->queue, &squares.buffer);
        pt_buffer_free(t->queue, &pixels.buffer);
        check_clean_up(t);
    }
}

typedef struct copies {
    pt_band pixels[BENCH_COPIES], sums[BENCH_COPIES];
} copies;

static void integrate(check *t, void *user, unsigned copy) {
    const copies *bands = user;
    pt_integral32(t->queue, &bands->sums[copy], NULL, &bands->pixels[copy]);
}

/* The result is inclusive, of the input's size: OpenCV's without its first row and column. */
BENCH(integral32) {
    if (pt_format_pixel_bytes(&input->format) != 1)
        check_fail(t, "integral32 takes 8-bit grey");
    pt_format format = pt_format_make(input->format.width, input->format.height, 1, PT_U32);
    copies bands;
    for (unsigned i = 0; i < BENCH_COPIES; i++) {
        bands.pixels[i] = pt_band_new(t->queue, &input->format, 0, format.height);
        pt_band_write(t->queue, &bands.pixels[i], input->pixels, format.width);
        bands.sums[i] = pt_band_new(t->queue, &format, 0, format.height);
    }
    size_t pixels = format.width * format.height;
    bench_measure(t, pixels * (1 + sizeof(uint32_t)), integrate, &bands);
    picture result = picture_new(t, format);
    pt_band_read(t->queue, &bands.sums[0], result.pixels, pt_format_row_bytes(&format));
    bench_result(t, result.pixels, pixels * sizeof(uint32_t));
    for (unsigned i = 0; i < BENCH_COPIES; i++) {
        pt_buffer_free(t->queue, &bands.pixels[i].buffer);
        pt_buffer_free(t->queue, &bands.sums[i].buffer);
    }
}
