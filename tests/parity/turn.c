/* rotate, flip, and the primitive below them. */
#include "mixing.h"

#include <string.h>

#include "primitives/warp/sine.h"
#include "primitives/warp/warp.h"

UNIT(sines_are_exact_at_quarter_turns_and_close_between) {
    for (int quarter = -9; quarter <= 9; quarter++)
        EXPECT(pt_sine_of_half_turns(quarter / 2.0) == rint(sin(quarter * M_PI / 2)));
    for (int round = 0; round < 10000; round++) {
        double x = 8 * random_unit(t) - 4;
        EXPECT(fabsl(pt_sine_of_half_turns(x) - sinl(x * M_PIl)) < 4e-16);
    }
}

/* Turns by `quarters`, after swapping left and right if `mirrors`. */
static picture turned(check *t, const picture *image, unsigned quarters, bool mirrors) {
    pt_format format = image->format;
    size_t pixel = pt_format_pixel_bytes(&format);
    uint64_t width = format.width, height = format.height;
    format.width = quarters % 2 ? height : width;
    format.height = quarters % 2 ? width : height;
    picture result = picture_new(t, format);
    for (uint64_t y = 0; y < height; y++)
        for (uint64_t from = 0; from < width; from++) {
            uint64_t x = mirrors ? width - 1 - from : from;
            uint64_t columns[] = {x, height - 1 - y, width - 1 - x, y};
            uint64_t rows[] = {y, x, height - 1 - y, width - 1 - x};
            memcpy((char *)result.pixels +
                       (rows[quarters] * format.width + columns[quarters]) * pixel,
                   (const char *)image->pixels + (y * width + from) * pixel, pixel);
        }
    return result;
}

CHECK(quarter_turns_and_flips_match_oracle) {
    static const struct {
        const char *chain;
        unsigned quarters;
        bool mirrors;
    } cases[] = {
        {"rotate --angle 90", 1, false},     {"rotate --angle 180", 2, false},
        {"rotate --angle -90", 3, false},    {"rotate --angle 720", 0, false},
        {"flip --axis horizontal", 0, true}, {"flip --axis vertical", 2, true},
    };
    for (unsigned round = 0; round < (t->small ? 8 : 60) * t->effort; round++) {
        /* Small pixels have loops of their own. */
        pt_type type =
            round % 4 ? (round % 4 == 1 ? PT_U16 : PT_U8) : random_between(t, 0, PT_TYPE_COUNT - 1);
        pt_format format = random_format(t, round, random_between(t, 1, 5), type);
        picture image = picture_random(t, format, round % 4 ? TEXTURE_NOISE : TEXTURE_EXTREME);
        size_t pick = random_between(t, 0, 5);
        check_case(t, "%s, of %s", cases[pick].chain, pt_type_name(format.type));
        picture result = run_both_ways(t, check_chain(t, "%s", cases[pick].chain), &image,
                                       &(pt_meaning){.size = sizeof(pt_meaning)});
        picture expected = turned(t, &image, cases[pick].quarters, cases[pick].mirrors);
        check_same(t, &result, &expected);
        check_clean_up(t);
    }
}

static long double kernel_at(pt_warp_sampling sampling, long double distance) {
    long double x = fabsl(distance);
    if (sampling != PT_WARP_CUBIC)
        return fmaxl(1 - x, 0);
    return x < 1   ? 1.5 * x * x * x - 2.5 * x * x + 1
           : x < 2 ? -0.5 * x * x * x + 2.5 * x * x - 4 * x + 2
                   : 0;
}

typedef struct scene {
    const picture *image, *fill;
    const pt_meaning *meaning;
} scene;

static void add_place(weighed_sum *sum, const scene *from, long double x, long double y,
                      uint32_t channel, long double weight) {
    const pt_format *format = &from->image->format;
    if (x < 0 || y < 0 || x >= format->width || y >= format->height)
        add_tap(sum, from->fill, from->meaning, channel, weight);
    else
        add_tap(sum, from->image, from->meaning,
                (size_t)(y * format->width + x) * format->channels + channel, weight);
}

static void expect_rotated(check *t, const picture *result, const scene *from, double degrees,
                           pt_warp_sampling sampling) {
    const pt_format *input = &from->image->format, *output = &result->format;
    long double sine = sinl(degrees * M_PIl / 180), cosine = cosl(degrees * M_PIl / 180);
    EXPECT(output->width == ceill(input->width * fabsl(cosine) + input->height * fabsl(sine)));
    EXPECT(output->height == ceill(input->width * fabsl(sine) + input->height * fabsl(cosine)));
    for (size_t i = 0; i < sample_count(result); i += random_between(t, 1, 9)) {
        size_t pixel = i / output->channels, channel = i % output->channels;
        size_t column = pixel % output->width, row = pixel / output->width;
        long double right = column + 0.5L - output->width / 2.0L;
        long double down = row + 0.5L - output->height / 2.0L;
        long double x = input->width / 2.0L + right * cosine + down * sine;
        long double y = input->height / 2.0L - right * sine + down * cosine;
        if (fabsl(x - rintl(x)) < 1e-4 || fabsl(y - rintl(y)) < 1e-4)
            continue;
        weighed_sum all = {0}, under = {0};
        add_place(&under, from, floorl(x), floorl(y), channel, 1);
        for (int tap = 0; tap < 16; tap++) {
            int across = tap % 4 - 1, below = tap / 4 - 1;
            long double u = floorl(x - 0.5) + across, v = floorl(y - 0.5) + below;
            add_place(&all, from, u, v, channel,
                      kernel_at(sampling, u + 0.5 - x) * kernel_at(sampling, v + 0.5 - y));
        }
        if (sampling != PT_WARP_NEAREST)
            expect_mixed(t, result, from->meaning, i, all, under);
        else if (under.weight > 0 && !is_alpha_at(output, i))
            EXPECT(fabsl(any_sample(result, i) - under.total / under.weight) <= 1e-15 * under.size);
    }
}

CHECK(rotate_matches_oracle) {
    static const char *const kernels[] = {"cubic", "linear", "nearest"};
    for (unsigned round = 0; round < (t->small ? 8 : 50) * t->effort; round++) {
        uint64_t most = t->small ? 12 : round % 8 ? 70 : 200;
        pt_format format =
            pt_format_make(random_between(t, 1, most), random_between(t, 1, most),
                           random_between(t, 1, 5), random_between(t, 0, PT_TYPE_COUNT - 1));
        format.type = round % 2 ? format.type : PT_U8;
        picture image = picture_random(t, format, random_between(t, 0, TEXTURE_NOISE));
        pt_meaning meaning = random_meaning(t, &image);
        double degrees = (double)random_between(t, 0, 719) - 360.25;
        pt_warp_sampling sampling = random_between(t, 0, 3) % 3;
        bool is_filled = random_bits(t) & 1;
        format.width = format.height = 1;
        picture fill = picture_new(t, format);
        for (size_t c = 0; c < format.channels; c++)
            set_any_sample(&fill, c,
                           is_alpha_at(&format, c)             ? is_filled * opaque_of(format.type)
                           : is_filled                         ? 100
                           : meaning.flags & PT_MEANING_NODATA ? meaning.nodata
                                                               : 0);
        check_case(t, "%s by %g, of %u x %s, flags %u", kernels[sampling], degrees, format.channels,
                   pt_type_name(format.type), meaning.flags);
        pt_chain *chain = check_chain(t, "rotate --angle %g --kernel %s %s", degrees,
                                      kernels[sampling], is_filled ? "--background 100" : "");
        picture result = run_both_ways(t, chain, &image, &meaning);
        expect_rotated(t, &result, &(scene){&image, &fill, &meaning}, degrees, sampling);
        check_clean_up(t);
    }
}

static picture warped(check *t, const picture *image, pt_warp_sampling sampling, bool spills) {
    const pt_format *format = &image->format;
    picture result = picture_new(t, *format);
    uint64_t taken = spills ? pt_context_memory(t->context) / 2 : 0;
    EXPECT(pt_context_reserve(t->context, taken));
    pt_warp *warp = pt_warp_new(t->queue, format, &(pt_meaning){.size = sizeof(pt_meaning)});
    pt_context_release(t->context, taken);
    pt_band input = pt_band_from(t->queue, format, image->pixels, 0);
    pt_band output = pt_band_new(t->queue, format, 0, format->height);
    pt_warp_put(warp, &input);
    pt_warp_set_map(warp, &(pt_warp_map){pt_warp_rotation(-3.5, format, format), sampling,
                                         (const double[]){255}});
    pt_warp_get(warp, &output);
    pt_band_read(t->queue, &output, result.pixels, 0);
    pt_warp_free(&warp);
    pt_buffer_free(t->queue, &input.buffer);
    pt_buffer_free(t->queue, &output.buffer);
    check_finish(t);
    return result;
}

CHECK(a_bilevel_warp_is_a_linear_one_with_a_threshold) {
    pt_format format = pt_format_make(t->small ? 30 : 900, t->small ? 20 : 800, 1, PT_U8);
    picture image = picture_random(t, format, TEXTURE_NOISE);
    uint8_t *pixels = image.pixels;
    for (size_t i = 0; i < sample_count(&image); i++)
        pixels[i] = pixels[i] > 100 ? 255 : 0;
    picture expected = warped(t, &image, PT_WARP_LINEAR, false);
    pixels = expected.pixels;
    for (size_t i = 0; i < sample_count(&image); i++)
        pixels[i] = pixels[i] > 127 ? 255 : 0;
    picture result = warped(t, &image, PT_WARP_BILEVEL, true);
    check_same(t, &result, &expected);
}
