/* Sums and the summed-area table against plain loops. The float oracle keeps one counter for each
 * power of two, and so shares nothing with the code under test. */
#include <pixtally/sums.h>

#include <float.h>
#include <string.h>

#include "base/sizes.h"
#include "gaps.h"

#define LOWEST_POWER (-1074 - 53)
#define POWERS 2240

typedef struct exact {
    __int128 counts[POWERS];
    int lowest, highest;
    double special;
} exact;

static void exact_add(exact *sum, double value) {
    if (!isfinite(value)) {
        sum->special += value;
    } else if (value != 0) {
        int power;
        int64_t whole = (int64_t)ldexp(frexp(value, &power), 53);
        power -= 53 + LOWEST_POWER;
        sum->counts[power] += whole;
        sum->lowest = power < sum->lowest ? power : sum->lowest;
        sum->highest = power > sum->highest ? power : sum->highest;
    }
}

/* Carries until each counter is one bit; returns what is left over, -1 for a negative sum. */
static int carry_bits(exact *sum, int end) {
    __int128 carry = 0;
    for (int i = sum->lowest; i < end; i++) {
        carry += sum->counts[i];
        sum->counts[i] = carry & 1;
        carry >>= 1;
    }
    return (int)carry;
}

/* Rounds, and starts again from zero. */
static double exact_take(exact *sum) {
    int end = sum->highest + 80, top = end - 1;
    bool negative = carry_bits(sum, end) < 0;
    for (int i = sum->lowest; negative && i < end; i++)
        sum->counts[i] = -sum->counts[i];
    carry_bits(sum, end);
    while (top >= sum->lowest && !sum->counts[top])
        top--;
    /* Converting 63 bits, with all lower ones ORed into the last, rounds correctly. */
    int64_t window = 0;
    for (int i = top; i >= sum->lowest; i--) {
        window |= (int64_t)sum->counts[i] << (top - i < 62 ? 62 - (top - i) : 0);
        sum->counts[i] = 0;
    }
    double result = ldexp((double)(negative ? -window : window), top - 62 + LOWEST_POWER);
    result = sum->special == 0 ? result : isnan(sum->special) ? (double)NAN : sum->special;
    sum->lowest = POWERS, sum->highest = 0, sum->special = 0;
    return result;
}

/* One row of totals. False if one does not fit. */
static bool expected_sums(check *t, const picture *image, bool by_rows, picture *sums) {
    const pt_format *format = &image->format;
    size_t channels = format->channels, pitch = format->width * channels;
    *sums = picture_new(t, pt_format_make(by_rows ? format->height : format->width, 1, channels,
                                          total_type(format->type)));
    exact *real = check_alloc(t, 1, sizeof *real);
    real->lowest = POWERS;
    bool fits = true, is_float = pt_type_is_float(format->type);
    for (size_t i = 0; i < sample_count(sums); i++) {
        size_t index = by_rows ? i / channels * pitch + i % channels : i;
        __int128 whole = 0;
        for (uint64_t n = by_rows ? format->width : format->height; n--;) {
            if (is_float)
                exact_add(real, real_sample(image, index));
            else
                whole += whole_sample(image, index);
            index += by_rows ? channels : pitch;
        }
        if (is_float)
            set_real_sample(sums, i, exact_take(real));
        else
            set_whole_sample(sums, i, whole);
        fits &= total_fits(whole, format->type);
    }
    return fits;
}

/* Signed values over a random span of exponents, some of which cancel or fall on a tie. */
static void scatter_exponents(check *t, const picture *image) {
    int lowest = image->format.type == PT_F32 ? -150 : -1075;
    int highest = image->format.type == PT_F32 ? 127 : 1023;
    static const int spans[] = {8, 27, 40, 70, 130, 3000};
    int span = (int)pt_min(spans[random_between(t, 0, 5)], highest - lowest);
    int place = (int)random_between(t, 0, 3);
    int base = place == 0   ? lowest
               : place == 1 ? highest - span
                            : lowest + (int)random_between(t, 0, highest - span - lowest);
    size_t back[] = {image->format.channels, image->format.width * image->format.channels};
    for (size_t i = 0; i < sample_count(image); i++) {
        uint64_t dice = random_bits(t);
        double value =
            ldexp(dice & 6 ? 1 + 0.99 * random_unit(t) : 1, base + (int)random_between(t, 0, span));
        if (dice & 8 && i >= back[dice >> 4 & 1])
            value = -real_sample(image, i - back[dice >> 4 & 1]);
        set_real_sample(image, i, dice & 1 ? value : -value);
    }
}

static picture random_terms(check *t, pt_format format) {
    picture image = picture_random(t, format, random_between(t, 0, TEXTURE_COUNT - 1));
    if (pt_type_is_float(format.type) && random_between(t, 0, 2))
        scatter_exponents(t, &image);
    if (random_between(t, 0, 4))
        leave_room_for_sums(&image);
    check_case(t, "%u x %u x %u %s", (unsigned)format.width, (unsigned)format.height,
               format.channels, pt_type_name(format.type));
    return image;
}

/* A copy with zeros for what is left out, and without the channel of a mask. */
static picture without_gaps(check *t, const picture *image, const pt_meaning *meaning) {
    pt_format format = image->format;
    if (meaning->flags & PT_MEANING_MASK)
        format.channels--, format.alpha = false;
    picture kept = picture_new(t, format);
    for (size_t i = 0; i < sample_count(&kept); i++) {
        size_t from = i / format.channels * image->format.channels + i % format.channels;
        bool counts = alpha_at(image, from) != 0 && !is_nodata_at(image, meaning, from);
        set_any_sample(&kept, i, counts ? any_sample(image, from) : 0);
    }
    return kept;
}

static pt_meaning random_gaps(check *t, const picture *image) {
    uint32_t flags = random_bits(t) % 3 ? 0 : PT_MEANING_NODATA;
    return add_gaps(t, image, flags | (random_bits(t) % 3 ? 0 : PT_MEANING_MASK));
}

static void check_sums(check *t, pt_format format, bool by_rows) {
    picture image = random_terms(t, format), expected;
    pt_meaning meaning = random_gaps(t, &image);
    picture kept = without_gaps(t, &image, &meaning);
    format = kept.format;
    bool fits = expected_sums(t, &kept, by_rows, &expected);
    outcome result = check_try(t, check_chain(t, "sums --axis %s", by_rows ? "rows" : "columns"),
                               input_with_meanings(t, &image, &meaning, 1));
    expect_overflow_unless(t, fits, &result);
    if (fits) {
        const gathered *table = outcome_table(t, &result, "sums");
        EXPECT(table->rows == expected.format.width && table->columns == 1 + format.channels);
        picture actual = picture_new(t, expected.format);
        for (uint64_t i = 0; i < table->rows; i++) {
            const cell *row = table->cells + i * table->columns;
            EXPECT(row->u == i);
            memcpy((cell *)actual.pixels + i * format.channels, row + 1,
                   format.channels * sizeof *row);
        }
        check_same(t, &actual, &expected);
    }
    check_clean_up(t);
}

static void check_shapes(check *t, pt_type type, uint32_t channels, bool by_rows) {
    unsigned rounds = (t->small ? 6 : pt_type_is_float(type) ? 12 : 7) * t->effort;
    for (unsigned round = 0; round < rounds; round++) {
        pt_format format = random_format(t, round, channels ? channels : (round + 1) % 5 + 1, type);
        if (t->small && format.width * format.channels > 100 && !by_rows)
            format.width = 37;
        if (t->small && format.height > 50)
            format.height = 11;
        check_sums(t, format, by_rows);
    }
    if (!t->small)
        check_sums(t, pt_format_make(random_between(t, 2, 9), 1500, channels ? channels : 1, type),
                   by_rows);
    /* Long enough to be cut into slices. */
    uint64_t length = !t->small ? 70001 : by_rows ? 9000 : 600;
    check_sums(
        t,
        pt_format_make(by_rows ? length : 3, by_rows ? 1 : length, channels ? channels : 1, type),
        by_rows);
}

CHECK(sums_columns) {
    static const pt_type sampled[] = {PT_F32, PT_U8, PT_F64, PT_I64};
    size_t count = t->small ? 2 : samples_builds(t) ? PT_COUNT(sampled) : PT_TYPE_COUNT;
    for (size_t i = 0; i < count; i++)
        check_shapes(t, samples_builds(t) ? sampled[i] : (pt_type)i, 0, false);
}

CHECK(sums_rows) {
    check_shapes(t, PT_F64, 1, true);
    check_shapes(t, PT_I16, 3, true);
    if (!t->small)
        check_shapes(t, PT_F32, 7, true);
    for (pt_type type = 0; type < PT_TYPE_COUNT && !samples_builds(t); type++)
        for (uint32_t channels = 1; channels <= 5; channels++)
            if (t->effort > 1 || channels == 1 + type % 5 || (type == PT_F32 && channels == 1))
                check_shapes(t, type, channels, true);
    if (!samples_builds(t))
        check_sums(t, pt_format_make(300001, 2, 2, PT_F64), true);
}

static void check_buffer(check *t, const pt_buffer *sums, const picture *expected) {
    picture actual = picture_new(t, expected->format);
    pt_buffer_read(t->queue, sums, 8, actual.pixels, sample_count(expected) * 8);
    check_finish(t);
    check_same(t, &actual, expected);
}

/* The public functions on a sub-rectangle, whole and then in two bands, the lower one first. */
CHECK(sums_library) {
    static const uint64_t sizes[][2] = {{21, 40}, {65, 6000}, {6000, 65}, {200001, 2}};
    for (size_t i = 0; i < (t->small ? 1 : PT_COUNT(sizes)); i++) {
        uint64_t width = sizes[i][0], height = sizes[i][1];
        picture image = random_terms(t, pt_format_make(width, height, 1, PT_F64)), columns, rows;
        picture outer =
            picture_random(t, pt_format_make(width + 3, height, 1, PT_F64), TEXTURE_NOISE);
        double *corner = (double *)outer.pixels + 1;
        for (uint64_t y = 0; y < height; y++)
            memcpy(corner + y * (width + 3), (double *)image.pixels + y * width, width * 8);
        expected_sums(t, &image, false, &columns);
        expected_sums(t, &image, true, &rows);

        pt_band band = pt_band_from(t->queue, &image.format, corner, (width + 3) * 8);
        pt_buffer *sums = pt_buffer_new(t->queue, 8 + 8 * pt_max(width, height));
        pt_sum_columns(t->queue, &band, sums, 8);
        check_buffer(t, sums, &columns);
        pt_sum_rows(t->queue, &band, sums, 8);
        check_buffer(t, sums, &rows);

        pt_column_sums *totals = pt_column_sums_new(t->queue, &image.format);
        pt_band halves[] = {pt_band_slice(&band, height / 2, height - height / 2),
                            pt_band_slice(&band, 0, height / 2)};
        for (size_t half = 0; half < 2; half++) {
            pt_column_sums_add(t->queue, totals, &halves[half]);
            pt_column_sums_get(t->queue, totals, sums, 8);
        }
        check_buffer(t, sums, &columns);
        pt_column_sums_free(t->queue, &totals);
        EXPECT(!totals);
        pt_buffer_free(t->queue, &sums);
        pt_buffer_free(t->queue, &band.buffer);
        check_clean_up(t);
    }
}

UNIT(sums_refuse_bad_arguments) {
    static const uint8_t pixels[6] = {0};
    pt_format format = pt_format_make(3, 2, 1, PT_U8), other = pt_format_make(2, 2, 1, PT_U8);
    for (int mistake = 0; mistake < 4; mistake++) {
        pt_queue *queue = pt_queue_open(t->context, NULL);
        pt_band band = pt_band_from(queue, &format, pixels, 3);
        pt_buffer *sums = pt_buffer_new(queue, 20);
        pt_column_sums *totals = pt_column_sums_new(queue, &other);
        if (mistake == 0)
            pt_sum_columns(queue, &band, sums, 0);
        else if (mistake == 1)
            pt_sum_rows(queue, &band, sums, 4);
        else if (mistake == 2)
            pt_column_sums_add(queue, totals, &band);
        else
            pt_column_sums_get(queue, totals, sums, 8);
        EXPECT(pt_error_status(*pt_queue_error(queue)) == PT_ERROR_ARGUMENT);
        pt_column_sums_free(queue, &totals);
        pt_buffer_free(queue, &sums);
        pt_buffer_free(queue, &band.buffer);
        pt_queue_close(&queue);
    }
}

static void check_table(check *t, pt_format format) {
    picture whole_image = random_terms(t, format);
    pt_meaning meaning = random_gaps(t, &whole_image);
    picture image = without_gaps(t, &whole_image, &meaning);
    format = image.format;
    format.type = total_type(format.type);
    picture expected = picture_new(t, format);
    size_t pitch = format.width * format.channels;
    bool fits = true;
    for (size_t line = 0; line < format.height * format.channels; line++) {
        size_t y = line / format.channels;
        __int128 whole = 0;
        double real = 0;
        for (size_t i = y * pitch + line % format.channels; i < (y + 1) * pitch;
             i += format.channels)
            if (format.type == PT_F64) {
                real += real_sample(&image, i);
                set_real_sample(&expected, i, (y ? real_sample(&expected, i - pitch) : 0) + real);
            } else {
                whole += whole_sample(&image, i);
                __int128 entry = (y ? whole_sample(&expected, i - pitch) : 0) + whole;
                fits &= total_fits(entry, format.type);
                set_whole_sample(&expected, i, entry);
            }
    }
    outcome result =
        check_try(t, check_chain(t, "integral"), input_with_meanings(t, &whole_image, &meaning, 1));
    expect_overflow_unless(t, fits, &result);
    if (fits)
        check_same(t, &result.frames[0], &expected);
    check_clean_up(t);
}

CHECK(integral) {
    for (pt_type type = 0; type < PT_TYPE_COUNT; type++) {
        if (samples_builds(t) && type != PT_I64 && type != PT_F32)
            continue;
        for (unsigned round = 0; round < 7 * t->effort; round++)
            check_table(t, random_format(t, round, round == 4 ? 1 : random_between(t, 1, 5), type));
        check_table(t, pt_format_make(2100, t->small ? 1 : 70, t->small ? 1 : 3, type));
    }
}

typedef struct timed {
    void (*sum)(pt_queue *queue, const pt_band *band, pt_buffer *sums, size_t offset);
    pt_band inputs[BENCH_COPIES];
    pt_buffer *sums;
} timed;

static void sum_once(check *t, void *user, unsigned copy) {
    const timed *work = user;
    work->sum(t->queue, &work->inputs[copy], work->sums, 0);
}

static void time_sums(check *t, const picture *input, bool by_rows) {
    const pt_format *format = &input->format;
    size_t bytes = (by_rows ? format->height : format->width) * format->channels * 8;
    timed work = {.sum = by_rows ? pt_sum_rows : pt_sum_columns};
    work.sums = pt_buffer_new(t->queue, bytes);
    for (unsigned i = 0; i < BENCH_COPIES; i++) {
        work.inputs[i] = pt_band_new(t->queue, format, 0, format->height);
        pt_band_write(t->queue, &work.inputs[i], input->pixels, pt_format_row_bytes(format));
    }
    bench_measure(t, pt_format_row_bytes(format) * format->height + bytes, sum_once, &work);
    void *result = check_alloc(t, bytes, 1);
    pt_buffer_read(t->queue, work.sums, 0, result, bytes);
    bench_result(t, result, bytes);
    for (unsigned i = 0; i < BENCH_COPIES; i++)
        pt_buffer_free(t->queue, &work.inputs[i].buffer);
    pt_buffer_free(t->queue, &work.sums);
}

BENCH(column_sums) {
    time_sums(t, input, false);
}

BENCH(row_sums) {
    time_sums(t, input, true);
}
