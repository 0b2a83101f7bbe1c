/* Pooling and stacking against loops that follow the manual word for word. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "gaps.h"
#include "pool/reduce/pool.h"

#define MOST_CODE_SIZE 9

static const char *const reductions[] = {"sum", "mean", "max", "min"};

/* What the counted samples of one block or stack come to. */
typedef struct tally {
    uint64_t present, count; /* with NaN, and without */
    __int128 whole, whole_weight, best_whole;
    double real, real_weight, column, column_weight, best_real;
} tally;

/* An alpha that is out of range is taken as opaque. */
static long double weight_at(const picture *image, size_t index) {
    pt_type type = image->format.type;
    long double alpha = alpha_at(image, index);
    if (!image->format.alpha || is_alpha_at(&image->format, index) || alpha == 0)
        return 1;
    if (!pt_type_is_float(type))
        return alpha < 0 ? opaque_of(type) : alpha;
    return fabsl(alpha) <= 0x1p64 ? fmaxl(fabsl(alpha), 0x1p-500) : 1;
}

static void count_in(tally *sum, pt_reduction reduction, const picture *image, size_t index) {
    bool wants_max = reduction == PT_REDUCE_MAX;
    long double weight = reduction == PT_REDUCE_MEAN ? weight_at(image, index) : 1;
    sum->present++;
    if (pt_type_is_float(image->format.type)) {
        double value = real_sample(image, index);
        if (isnan(value) && reduction != PT_REDUCE_SUM)
            return;
        bool above = value > sum->best_real || (value == sum->best_real && !signbit(value));
        bool below = value < sum->best_real || (value == sum->best_real && signbit(value));
        if (!sum->count++ || (wants_max ? above : below))
            sum->best_real = value;
        sum->column += value * (double)weight;
        sum->column_weight += (double)weight;
    } else {
        __int128 value = whole_sample(image, index);
        if (!sum->count++ || (wants_max ? value > sum->best_whole : value < sum->best_whole))
            sum->best_whole = value;
        sum->whole += value * (__int128)weight;
        sum->whole_weight += (__int128)weight;
    }
}

static bool is_valid_at(const picture *image, const pt_meaning *meaning, size_t index) {
    if (is_alpha_at(&image->format, index) && !(meaning->flags & PT_MEANING_MASK))
        return true;
    return alpha_at(image, index) != 0 && !is_nodata_at(image, meaning, index);
}

/* Keeps the oracle's products within 128 bits. */
static void lighten_wide_alpha(const picture *image) {
    for (size_t i = 0; i < sample_count(image); i++)
        if (is_alpha_at(&image->format, i) &&
            (image->format.type == PT_U64 || image->format.type == PT_I64))
            set_whole_sample(image, i, (uint64_t)whole_sample(image, i) >> 24);
}

static void end_column(tally *sum) {
    sum->real += sum->column;
    sum->real_weight += sum->column_weight;
    sum->column = sum->column_weight = 0;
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
                        : reduction == PT_REDUCE_MEAN ? sum->real / sum->real_weight
                                                      : sum->best_real);
    else
        set_whole_sample(image, index,
                         reduction == PT_REDUCE_SUM    ? sum->whole
                         : reduction == PT_REDUCE_MEAN ? nearest(sum->whole, sum->whole_weight)
                                                       : sum->best_whole);
}

static void move_off_nodata(const tally *sum, pt_reduction reduction, const picture *image,
                            size_t index) {
    pt_type type = image->format.type;
    long double value = any_sample(image, index);
    if (!pt_type_is_float(type)) {
        bool is_low =
            reduction == PT_REDUCE_MEAN && (__int128)value * sum->whole_weight < sum->whole;
        bool goes_up = is_low || (value == 0 && !pt_type_is_signed(type));
        value += goes_up && value < opaque_of(type) ? 1 : -1;
    } else if (value == 0) {
        value = type == PT_F32 ? FLT_MIN : DBL_MIN;
    } else if (!isnan(value)) {
        value -= copysignl(ldexpl(1, ilogbl(value) - 19), value);
    }
    set_any_sample(image, index, value);
}

/* The channels of a pixel come in order. */
static void store_settled(const tally *sum, pt_reduction reduction, const picture *image,
                          const pt_meaning *meaning, size_t index) {
    const pt_format *format = &image->format;
    bool is_alpha = is_alpha_at(format, index);
    bool is_last = index % format->channels + 1 == format->channels - format->alpha;
    if (!sum->present) {
        set_any_sample(image, index,
                       !is_alpha && meaning->flags & PT_MEANING_NODATA ? meaning->nodata : 0);
    } else if (is_alpha && meaning->flags & PT_MEANING_MASK) {
        set_any_sample(image, index, opaque_of(format->type));
    } else {
        store(sum, reduction, image, index);
        if ((is_last || !marks_pixels(format)) && is_nodata_at(image, meaning, index))
            move_off_nodata(sum, reduction, image, index);
    }
}

typedef struct block {
    uint64_t left, top, right, bottom;
} block;

static tally tally_block(const picture *image, const pt_meaning *meaning, pt_reduction reduction,
                         block area, uint32_t channel) {
    const pt_format *format = &image->format;
    tally all = {0}, valid = {0};
    for (uint64_t x = area.left; x < area.right; x++) {
        for (uint64_t y = area.top; y < area.bottom; y++) {
            size_t index = (y * format->width + x) * format->channels + channel;
            count_in(is_valid_at(image, meaning, index) ? &valid : &all, reduction, image, index);
        }
        end_column(&all);
        end_column(&valid);
    }
    return valid.present || meaning->flags ? valid : all;
}

/* For integers. The commonest code is handed on as if it were the largest. */
static tally tally_codes(const picture *image, const pt_meaning *meaning, block area,
                         uint32_t channel) {
    size_t wide = area.right - area.left, count = wide * (area.bottom - area.top);
    size_t at[MOST_CODE_SIZE * MOST_CODE_SIZE], valid = 0;
    for (size_t i = 0; i < count; i++) {
        at[valid] = ((area.top + i / wide) * image->format.width + area.left + i % wide) *
                        image->format.channels +
                    channel;
        valid += alpha_at(image, at[valid]) != 0 && !is_nodata_at(image, meaning, at[valid]);
    }
    tally best = {.present = valid};
    for (size_t i = 0; i < valid; i++) {
        __int128 code = whole_sample(image, at[i]);
        uint64_t votes = 0;
        for (size_t other = 0; other < valid; other++)
            votes += whole_sample(image, at[other]) == code;
        if (votes > best.count || (votes == best.count && code < best.best_whole))
            best.count = votes, best.best_whole = code;
    }
    return best;
}

static picture expected_pool(check *t, const picture *image, const pt_meaning *meaning,
                             pt_reduction reduction, uint64_t size, bool fill) {
    pt_format format = image->format;
    uint64_t side = fill ? size : 1;
    bool has_codes = meaning->flags & PT_MEANING_CLASSES;
    if (!fill) {
        format.width = (format.width + size - 1) / size;
        format.height = (format.height + size - 1) / size;
    }
    picture result = picture_new(t, format);
    for (uint64_t top = 0; top < format.height; top += side)
        for (uint64_t left = 0; left < format.width; left += side)
            for (uint32_t c = 0; c < format.channels; c++) {
                block area = {.left = left / side * size, .top = top / side * size};
                area.right = pt_min(area.left + size, image->format.width);
                area.bottom = pt_min(area.top + size, image->format.height);
                tally sum = has_codes ? tally_codes(image, meaning, area, c)
                                      : tally_block(image, meaning, reduction, area, c);
                for (uint64_t y = top; y < top + side && y < format.height; y++)
                    for (uint64_t x = left; x < left + side && x < format.width; x++)
                        store_settled(&sum, has_codes ? PT_REDUCE_MAX : reduction, &result, meaning,
                                      (y * format.width + x) * format.channels + c);
            }
    return result;
}

static void check_pool(check *t, pt_format format, uint32_t flags, pt_reduction reduction,
                       uint64_t size, bool fill) {
    texture look = random_between(t, 0, TEXTURE_COUNT + 1);
    picture image = picture_random(t, format, look < TEXTURE_COUNT ? look : TEXTURE_EXTREME);
    /* Wholly opaque and wholly transparent tiles take a path of their own. */
    if (format.alpha && random_between(t, 0, 2) == 0)
        for (size_t i = 0; i < format.width * format.height; i++)
            set_any_sample(&image, (i + 1) * format.channels - 1,
                           i / format.width / 5 % 2 ? opaque_of(format.type) : 0);
    pt_meaning meaning = add_gaps(t, &image, flags);
    lighten_wide_alpha(&image);
    check_case(t, "%s of %u, fill %d, %u x %u x %u %s, texture %d, flags %u, no-data %g",
               reductions[reduction], (unsigned)size, fill, (unsigned)format.width,
               (unsigned)format.height, format.channels, pt_type_name(format.type), look,
               meaning.flags, meaning.nodata);
    pt_chain *chain = check_chain(t, "%s-pool --size %u %s", reductions[reduction], (unsigned)size,
                                  fill ? "--fill" : "");
    outcome result = check_run(t, chain, input_with_meanings(t, &image, &meaning, 1));
    picture expected = expected_pool(t, &image, &meaning, reduction, size, fill);
    EXPECT(result.frame_count == 1);
    check_same(t, &result.frames[0], &expected);
    check_clean_up(t);
}

static uint32_t random_flags(check *t) {
    return (random_bits(t) & 1 ? PT_MEANING_NODATA : 0) |
           (random_bits(t) % 4 ? 0 : PT_MEANING_MASK);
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
            check_pool(t, format, random_flags(t),
                       variant.is_sum ? PT_REDUCE_MEAN : random_extreme(t),
                       sizes[random_between(t, 0, PT_COUNT(sizes) - 1)], random_bits(t) & 1);
        }
}

static void check_fixed_size(check *t, pt_type type, uint32_t channels, uint32_t flags, bool is_sum,
                             uint64_t size, unsigned first_round) {
    for (unsigned round = first_round; round < 8; round++) {
        pt_format format = random_format(t, round, channels, type);
        if (round == 7)
            format = pt_format_make(t->small ? 50 : 1100, 2 * size + 1, channels, type);
        for (int fill = 0; fill < 2; fill++)
            check_pool(t, format, flags, is_sum ? PT_REDUCE_MEAN : random_extreme(t), size, fill);
    }
}

CHECK(pool_size_two) {
    check_fixed_size(t, PT_F32, 1, 0, false, 2, 0);
    check_fixed_size(t, PT_F32, 1, PT_MEANING_NODATA, false, 2, 5);
    check_fixed_size(t, PT_U8, 4, 0, true, 2, 5);
    check_fixed_size(t, PT_U8, 3, 0, false, 2, 0);
    for (pt_type type = 0; type < PT_TYPE_COUNT && !samples_builds(t); type++)
        for (uint32_t channels = 1; channels <= 4; channels++)
            for (int is_sum = 0; is_sum <= (pt_type_size(type) <= 2); is_sum++)
                for (uint32_t flags = 0; flags <= PT_MEANING_NODATA; flags++)
                    check_fixed_size(t, type, channels, flags, is_sum, 2, channels == 3 ? 6 : 7);
}

CHECK(pool_powers_of_two) {
    check_fixed_size(t, PT_U16, 2, 0, true, 4, 4);
    for (pt_type type = 0; type < PT_TYPE_COUNT && !samples_builds(t); type++)
        for (uint32_t channels = 1; channels <= 4; channels++)
            check_fixed_size(t, type, channels, random_flags(t), random_bits(t) & 1,
                             2 << (type + channels) % 3, 7);
}

/* 15 and 16 are the largest for a mean. */
static uint64_t next_size(uint64_t size) {
    return size == 8 ? 15 : size < 16 ? size + 1 : 2 * size;
}

/* The C back end has loops of its own for these. Floats come twice, as NaN leaves those loops. */
UNIT(pool_small_blocks) {
    static const pt_type types[] = {PT_U8, PT_U16, PT_I16, PT_F32, PT_F32};
    for (size_t i = 0; i < PT_COUNT(types); i++)
        for (uint64_t size = 2; size <= PT_SMALL_BLOCK; size = next_size(size))
            for (uint32_t channels = 1; channels <= 4; channels++) {
                uint64_t width =
                    random_between(t, 60, size > 8 ? 400 : 1300 + 4000 * (channels == 1));
                pt_format format = pt_format_make(width, size + 1, channels, types[i]);
                if (random_bits(t) & 1)
                    format.color = PT_BANDS, format.alpha = false;
                check_pool(t, format, 0, PT_REDUCE_MEAN, size, random_bits(t) & 1);
                check_pool(t, format, 0, random_extreme(t), size, random_bits(t) & 1);
            }
}

/* Tiles without no-data are pooled without weights, yet their means may land on it. */
UNIT(pool_rare_nodata) {
    for (pt_type type = 0; type < PT_TYPE_COUNT; type++)
        for (pt_reduction reduction = PT_REDUCE_MEAN; reduction <= PT_REDUCE_MIN; reduction++) {
            uint64_t size = random_between(t, 2, 5);
            picture image = picture_new(t, pt_format_make(700, 3 * size, 1 + type % 4, type));
            pt_meaning meaning = {sizeof meaning, PT_MEANING_NODATA, .nodata = 7};
            for (size_t i = 0, count = sample_count(&image); i < count; i++)
                set_any_sample(&image, i, i < count / 2 && random_bits(t) & 1 ? 6 : 8);
            set_any_sample(&image, sample_count(&image) - image.format.channels, meaning.nodata);
            check_case(t, "%s of %u, %s", reductions[reduction], (unsigned)size,
                       pt_type_name(type));
            pt_chain *chain =
                check_chain(t, "%s-pool --size %u", reductions[reduction], (unsigned)size);
            outcome result = check_run(t, chain, input_with_meanings(t, &image, &meaning, 1));
            picture expected = expected_pool(t, &image, &meaning, reduction, size, false);
            check_same(t, &result.frames[0], &expected);
            check_clean_up(t);
        }
}

CHECK(pool_class_codes) {
    for (unsigned round = 0; round < (t->small ? 4 : 24 * t->effort); round++) {
        pt_type type = samples_builds(t) ? PT_I16 : round % PT_F32;
        pt_format format = pt_format_make(random_between(t, 1, 40), random_between(t, 1, 20),
                                          random_between(t, 1, 5), type);
        check_pool(t, format, PT_MEANING_CLASSES | random_flags(t), PT_REDUCE_MEAN,
                   random_between(t, 1, MOST_CODE_SIZE), !samples_builds(t) && random_bits(t) & 1);
    }
}

/* The filters stream only very large images, so this calls the primitive. */
CHECK(pool_streamed) {
    const pt_device_info *device = pt_queue_device(t->queue);
    for (size_t v = 0; v < variant_count(t); v++)
        for (unsigned round = 0; round < 6 * t->effort; round++) {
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
            pt_meaning meaning = add_gaps(t, &image, random_flags(t));
            /* Gaps may begin in the middle of a block. */
            for (size_t i = random_between(t, 0, format.height) * format.width; format.alpha && i;
                 i--)
                set_any_sample(&image, i * format.channels - 1, opaque_of(format.type));
            lighten_wide_alpha(&image);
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
                        pt_pool_stream(t->queue, &(pt_pooling){reduction, size, &meaning}, &band,
                                       &carry, &pooled);
                }
            picture actual = picture_new(t, format);
            pt_band_read(t->queue, &filled, actual.pixels, pt_format_row_bytes(&format));
            pt_buffer *buffers[] = {carry, whole.buffer, pooled.buffer, filled.buffer};
            for (size_t i = 0; i < PT_COUNT(buffers); i++)
                pt_buffer_free(t->queue, &buffers[i]);
            check_finish(t);
            picture expected = expected_pool(t, &image, &meaning, reduction, size, true);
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
    pt_meaning *meanings = check_alloc(t, count, sizeof *meanings);
    uint32_t flags = random_flags(t);
    /* Gaps may begin at any row of any frame. */
    size_t whole_pixels =
        random_bits(t) & 1 ? random_between(t, 0, count * format.width * format.height) : 0;
    for (size_t i = 0; i < count; i++) {
        frames[i] = picture_random(t, format, look);
        if (shrink_values)
            leave_room_for_sums(&frames[i]);
        meanings[i] = add_gaps(t, &frames[i], flags & ~(whole_pixels ? PT_MEANING_NODATA : 0U));
        for (size_t k = 1; whole_pixels && k <= format.width * format.height; k++, whole_pixels--)
            if (format.alpha)
                set_any_sample(&frames[i], k * format.channels - 1, opaque_of(format.type));
        lighten_wide_alpha(&frames[i]);
    }
    pt_meaning meaning = meanings[0];
    if (reduction == PT_REDUCE_SUM) {
        bool is_signed = pt_type_is_signed(format.type);
        double levels = (double)opaque_of(format.type) + is_signed;
        if (!pt_type_is_float(format.type) && pt_type_size(format.type) < 8 &&
            (is_signed || meaning.nodata))
            meaning.nodata = (levels * (double)count + 1) * (is_signed ? -1 : 1);
        format.type = total_type(format.type);
    }
    picture expected = picture_new(t, format);
    bool fits = true;
    for (size_t index = 0; index < sample_count(&expected); index++) {
        tally sum = {0};
        for (size_t i = 0; i < count; i++)
            if (is_valid_at(&frames[i], &meanings[i], index))
                count_in(&sum, reduction, &frames[i], index);
        end_column(&sum);
        store_settled(&sum, reduction, &expected, &meaning, index);
        fits &= reduction != PT_REDUCE_SUM || total_fits(sum.whole, format.type);
    }
    outcome result = check_try(t, check_chain(t, "stack --reduce %s", reductions[reduction]),
                               input_with_meanings(t, frames, meanings, count));
    expect_overflow_unless(t, fits, &result);
    if (fits) {
        EXPECT(result.frame_count == 1);
        check_same(t, &result.frames[0], &expected);
    }
    check_clean_up(t);
}

CHECK(stack) {
    for (size_t v = 0; v < variant_count(t); v++)
        for (unsigned round = 0; round < 16 * t->effort; round++) {
            struct variant variant = variant_at(t, v);
            pt_format format =
                pt_format_make(random_between(t, 1, t->small ? 20 : 900), random_between(t, 1, 9),
                               random_between(t, 1, 5), variant.type);
            check_frames(t, format, (variant.is_sum ? PT_REDUCE_SUM : PT_REDUCE_MAX) + round % 2,
                         random_between(t, 1, 6));
        }
}
