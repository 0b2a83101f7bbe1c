/* Pooling and stacking against loops that follow the manual word for word. */
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "harness.h"
#include "pool/reduce/pool.h"
#include "samples.h"

static const char *const reductions[] = {"sum", "mean", "max", "min"};

/* What the counted samples of one block or stack come to. */
typedef struct tally {
    uint64_t count;
    __int128 whole, best_whole;
    double real, column, best_real;
} tally;

static void count_in(tally *sum, pt_reduction reduction, const picture *image, size_t index) {
    bool wants_max = reduction == PT_REDUCE_MAX;
    if (pt_type_is_float(image->format.type)) {
        double value = real_sample(image, index);
        if (isnan(value) && reduction != PT_REDUCE_SUM)
            return;
        bool above = value > sum->best_real || (value == sum->best_real && !signbit(value));
        bool below = value < sum->best_real || (value == sum->best_real && signbit(value));
        if (!sum->count++ || (wants_max ? above : below))
            sum->best_real = value;
        sum->column += value;
    } else {
        __int128 value = whole_sample(image, index);
        if (!sum->count++ || (wants_max ? value > sum->best_whole : value < sum->best_whole))
            sum->best_whole = value;
        sum->whole += value;
    }
}

static void end_column(tally *sum) {
    sum->real += sum->column;
    sum->column = 0;
}

static __int128 nearest(__int128 sum, __int128 count) {
    __int128 floor = sum / count - (sum % count < 0), twice_rest = 2 * (sum - floor * count);
    return floor + (twice_rest > count || (twice_rest == count && (floor & 1)));
}

static void store(const tally *sum, pt_reduction reduction, const picture *image, size_t index) {
    if (!sum->count)
        set_real_sample(image, index, NAN);
    else if (pt_type_is_float(image->format.type))
        set_real_sample(image, index,
                        reduction == PT_REDUCE_SUM    ? sum->real
                        : reduction == PT_REDUCE_MEAN ? sum->real / (double)sum->count
                                                      : sum->best_real);
    else
        set_whole_sample(image, index,
                         reduction == PT_REDUCE_SUM    ? sum->whole
                         : reduction == PT_REDUCE_MEAN ? nearest(sum->whole, sum->count)
                                                       : sum->best_whole);
}

static tally tally_block(const picture *image, pt_reduction reduction, uint64_t left, uint64_t top,
                         uint64_t size, uint32_t channel) {
    const pt_format *format = &image->format;
    tally all = {0}, visible = {0};
    bool any_visible = false;
    for (uint64_t x = left; x < left + size && x < format->width; x++) {
        for (uint64_t y = top; y < top + size && y < format->height; y++) {
            size_t index = (y * format->width + x) * format->channels + channel;
            count_in(&all, reduction, image, index);
            if (format->alpha && channel + 1 < format->channels &&
                picture_get(image, x, y, format->channels - 1) != 0) {
                any_visible = true;
                count_in(&visible, reduction, image, index);
            }
        }
        end_column(&all);
        end_column(&visible);
    }
    return any_visible ? visible : all;
}

static picture expected_pool(check *t, const picture *image, pt_reduction reduction, uint64_t size,
                             bool fill) {
    pt_format format = image->format;
    uint64_t side = fill ? size : 1;
    if (!fill) {
        format.width = (format.width + size - 1) / size;
        format.height = (format.height + size - 1) / size;
    }
    picture result = picture_new(t, format);
    for (uint64_t top = 0; top < format.height; top += side)
        for (uint64_t left = 0; left < format.width; left += side)
            for (uint32_t c = 0; c < format.channels; c++) {
                tally sum =
                    tally_block(image, reduction, left / side * size, top / side * size, size, c);
                for (uint64_t y = top; y < top + side && y < format.height; y++)
                    for (uint64_t x = left; x < left + side && x < format.width; x++)
                        store(&sum, reduction, &result,
                              (y * format.width + x) * format.channels + c);
            }
    return result;
}

static void check_pool(check *t, pt_format format, pt_reduction reduction, uint64_t size,
                       bool fill) {
    texture look = random_between(t, 0, TEXTURE_COUNT + 1);
    picture image = picture_random(t, format, look < TEXTURE_COUNT ? look : TEXTURE_EXTREME);
    check_case(t, "%s of %u, fill %d, %u x %u x %u %s, texture %d", reductions[reduction],
               (unsigned)size, fill, (unsigned)format.width, (unsigned)format.height,
               format.channels, pt_type_name(format.type), look);
    /* Wholly opaque and wholly transparent tiles take a path of their own. */
    if (format.alpha && random_between(t, 0, 2) == 0)
        for (uint64_t y = 0; y < format.height; y++)
            for (uint64_t x = 0; x < format.width; x++)
                picture_set(&image, x, y, format.channels - 1, (double)(y / 5 % 2));
    pt_chain *chain = check_chain(t, "%s-pool --size %u %s", reductions[reduction], (unsigned)size,
                                  fill ? "--fill" : "");
    outcome result = check_run(t, chain, check_input(t, &image, 1));
    picture expected = expected_pool(t, &image, reduction, size, fill);
    EXPECT(result.frame_count == 1);
    check_same(t, &result.frames[0], &expected);
    check_clean_up(t);
}

static pt_reduction random_extreme(check *t) {
    return random_between(t, PT_REDUCE_MAX, PT_REDUCE_MIN);
}

/* Each distinct kernel costs a build, so by default a device takes these alone. */
static const struct variant {
    pt_type type;
    bool is_sum;
} variants[] = {{PT_F32, false}, {PT_I16, true}, {PT_I64, true}, {PT_F32, true}};

static size_t variant_count(const check *t) {
    return t->small ? 2 : samples_builds(t) ? PT_COUNT(variants) : 2 * PT_TYPE_COUNT;
}

static struct variant variant_at(const check *t, size_t index) {
    return samples_builds(t) ? variants[index] : (struct variant){index / 2, index % 2};
}

CHECK(pool_any_size) {
    static const uint64_t sizes[] = {3, 1, 5, 7, 33, 12, 31, 100, 6, 300, INT32_MAX};
    for (size_t v = 0; v < variant_count(t); v++)
        for (unsigned round = 0; round < (t->small ? 8 : 10 * t->effort); round++) {
            struct variant variant = variant_at(t, v);
            uint32_t channels = round == 4 ? 1 : random_between(t, 1, 6);
            pt_format format = random_format(t, round, channels, variant.type);
            format.alpha |= channels == 6;
            check_pool(t, format, variant.is_sum ? PT_REDUCE_MEAN : random_extreme(t),
                       sizes[random_between(t, 0, PT_COUNT(sizes) - 1)], random_bits(t) & 1);
        }
}

static void check_fixed_size(check *t, pt_type type, uint32_t channels, bool is_sum, uint64_t size,
                             unsigned first_round) {
    for (unsigned round = first_round; round < 8; round++) {
        pt_format format = random_format(t, round, channels, type);
        if (round == 7)
            format = pt_format_make(t->small ? 50 : 1100, 2 * size + 1, channels, type);
        for (int fill = 0; fill < 2; fill++)
            check_pool(t, format, is_sum ? PT_REDUCE_MEAN : random_extreme(t), size, fill);
    }
}

CHECK(pool_size_two) {
    check_fixed_size(t, PT_F32, 1, false, 2, 0);
    check_fixed_size(t, PT_U8, 3, false, 2, 0);
    for (pt_type type = 0; type < PT_TYPE_COUNT && !samples_builds(t); type++)
        for (uint32_t channels = 1; channels <= 4; channels++)
            for (int is_sum = 0; is_sum <= (pt_type_size(type) <= 2); is_sum++)
                check_fixed_size(t, type, channels, is_sum, 2, channels == 3 ? 6 : 7);
}

CHECK(pool_powers_of_two) {
    check_fixed_size(t, PT_U16, 2, true, 4, 4);
    for (pt_type type = 0; type < PT_TYPE_COUNT && !samples_builds(t); type++)
        for (uint32_t channels = 1; channels <= 4; channels++)
            check_fixed_size(t, type, channels, random_bits(t) & 1, 2 << (type + channels) % 3, 7);
}

/* The filters stream only very large images, so this calls the primitive. */
CHECK(pool_streamed) {
    const pt_device_info *device = pt_queue_device(t->queue);
    for (size_t v = 0; v < variant_count(t); v++)
        for (unsigned round = 0; round < 3 * t->effort; round++) {
            struct variant variant = variant_at(t, v);
            pt_reduction reduction = variant.is_sum ? PT_REDUCE_MEAN : random_extreme(t);
            if (device && (pt_pool_needs(reduction, variant.type) & ~device->features))
                continue;
            uint64_t size = random_between(t, 2, 40);
            pt_format format =
                pt_format_make(random_between(t, 1, t->small ? 20 : 1500), random_between(t, 1, 50),
                               random_between(t, 1, 5), variant.type);
            check_case(t, "%s of %u, %s", reductions[reduction], (unsigned)size,
                       pt_type_name(format.type));
            picture image = picture_random(t, format, round % 2 ? TEXTURE_EXTREME : TEXTURE_NOISE);
            pt_format small = pt_pooled_format(&format, size);
            pt_band whole =
                pt_band_from(t->queue, &format, image.pixels, pt_format_row_bytes(&format));
            pt_band pooled = pt_band_new(t->queue, &small, 0, small.height);
            pt_band filled = pt_band_new(t->queue, &format, 0, format.height);
            pt_buffer *carry = NULL;
            for (int spreading = 0; spreading < 2; spreading++)
                for (uint64_t top = 0, rows; top < format.height; top += rows) {
                    rows = random_between(t, 1, pt_min(2 * size, format.height - top));
                    pt_band band = pt_band_slice(spreading ? &filled : &whole, top, rows);
                    if (spreading)
                        pt_pool_spread(t->queue, size, &pooled, &band);
                    else
                        pt_pool_stream(t->queue, reduction, size, &band, &carry, &pooled);
                }
            picture actual = picture_new(t, format);
            pt_band_read(t->queue, &filled, actual.pixels, pt_format_row_bytes(&format));
            pt_buffer *buffers[] = {carry, whole.buffer, pooled.buffer, filled.buffer};
            for (size_t i = 0; i < PT_COUNT(buffers); i++)
                pt_buffer_free(t->queue, &buffers[i]);
            check_finish(t);
            picture expected = expected_pool(t, &image, reduction, size, true);
            check_same(t, &actual, &expected);
            check_clean_up(t);
        }
}

static void check_frames(check *t, pt_format format, pt_reduction reduction, size_t count) {
    check_case(t, "%s of %zu frames of %s", reductions[reduction], count,
               pt_type_name(format.type));
    picture *frames = check_alloc(t, count, sizeof *frames);
    texture look = random_between(t, TEXTURE_SMOOTH, TEXTURE_EXTREME);
    bool shrink_values = reduction == PT_REDUCE_SUM && random_bits(t) % 4;
    for (size_t i = 0; i < count; i++) {
        frames[i] = picture_random(t, format, look);
        if (shrink_values)
            leave_room_for_sums(&frames[i]);
    }
    if (reduction == PT_REDUCE_SUM)
        format.type = total_type(format.type);
    picture expected = picture_new(t, format);
    bool fits = true;
    for (size_t index = 0; index < sample_count(&expected); index++) {
        tally sum = {0};
        for (size_t i = 0; i < count; i++)
            count_in(&sum, reduction, &frames[i], index);
        end_column(&sum);
        store(&sum, reduction, &expected, index);
        fits &= reduction != PT_REDUCE_SUM || total_fits(sum.whole, format.type);
    }
    outcome result = check_try(t, check_chain(t, "stack --reduce %s", reductions[reduction]),
                               check_input(t, frames, count));
    expect_overflow_unless(t, fits, &result);
    if (fits) {
        EXPECT(result.frame_count == 1);
        check_same(t, &result.frames[0], &expected);
    }
    check_clean_up(t);
}

CHECK(stack) {
    for (size_t v = 0; v < variant_count(t); v++)
        for (unsigned round = 0; round < 6 * t->effort; round++) {
            struct variant variant = variant_at(t, v);
            pt_format format =
                pt_format_make(random_between(t, 1, t->small ? 20 : 900), random_between(t, 1, 9),
                               random_between(t, 1, 5), variant.type);
            check_frames(t, format, (variant.is_sum ? PT_REDUCE_SUM : PT_REDUCE_MAX) + round % 2,
                         random_between(t, 1, 6));
        }
}
