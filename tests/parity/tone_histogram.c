#include <math.h>
#include <pixtally/histogram.h>
#include <stdio.h>

#include "base/sizes.h"
#include "shared/clahe.h"
#include "shared/wide_integers.h"
#include "tone_oracle.h"

static void histogram_round(check *t, scene *s) {
    const pt_format *format = &s->frames[0].format;
    /* A device keeps to one kind of bins a variant, as each kind is a build. */
    bool is_free = !pt_queue_device(t->queue) || t->effort > 1;
    bool has_bins = is_free ? random_between(t, 0, 1) : format->type == PT_I16;
    bool has_range = (has_bins || format->type == PT_F32) && random_between(t, 0, 1);
    bool cumulative = random_between(t, 0, 1) && !(t->small && format->type == PT_U16);
    s->by_luma = false;
    s->planes = format->channels;
    scene_maybe_span(t, s);

    binning b = format->type == PT_F32 ? binning_over(s, 256) : binning_fine(s);
    char command[160];
    int length =
        snprintf(command, sizeof command, "histogram %s", cumulative ? "--cumulative" : "");
    if (has_bins) {
        b.bins = (uint32_t)(is_free ? random_between(t, 1, 1 << random_between(t, 1, 16))
                                    : random_between(t, 200, 256));
        length += snprintf(command + length, sizeof command - length, " --bins %u", b.bins);
    }
    if (has_range) {
        double width = b.high - b.low;
        b.low += width * random_unit(t) / 4;
        b.high -= width * random_unit(t) / 4;
        snprintf(command + length, sizeof command - length, " --range %.17g:%.17g", b.low, b.high);
    }
    b.clamps = false;

    outcome result = scene_run(t, s, scene_chain(t, s, command));
    const gathered *table = outcome_table(t, &result, "pixels");
    const uint64_t *counts = scene_histogram(t, s, &b);
    uint64_t sums[4] = {0};
    EXPECT(table->rows == b.bins && table->columns == 1 + s->planes);
    for (uint32_t bin = 0; bin < b.bins; bin++) {
        const cell *row = table->cells + (size_t)bin * table->columns;
        EXPECT((has_bins || format->type == PT_F32 ? row->f : row->i) == binning_edge(&b, bin));
        for (uint32_t plane = 0; plane < s->planes; plane++) {
            sums[plane] = (cumulative ? sums[plane] : 0) + counts[plane * b.bins + bin];
            EXPECT(row[1 + plane].u == sums[plane]);
        }
    }
}

CHECK(histogram_matches_oracle) {
    static const variant sample[] = {
        {PT_U16, 1, true, false},
        {PT_I16, 2, true, true},
        {PT_F32, 1, true, false},
        {PT_U8, 1, true, false},
    };
    for_each_scene(t, sample, PT_COUNT(sample), 2, histogram_round);
}

/* The floats on both sides of every edge, in ranges that strain a float's exponent and digits. */
CHECK(histogram_edges_are_exact) {
    static const double ranges[][2] = {
        {0.1, 0.7}, {-3e38, 3e38}, {0, 1e-42}, {1e6, 1e6 + 0.3}, {-1e-300, 1e-300},
    };
    for (size_t i = 0; i < PT_COUNT(ranges); i++) {
        binning b = {.bins = t->small ? 200 : 65535, .low = ranges[i][0], .high = ranges[i][1]};
        scene s = {.frame_count = 1, .planes = 1};
        s.frames[0] = picture_new(t, pt_format_make(b.bins + 1, 3, 1, PT_F32));
        for (uint32_t x = 0; x <= b.bins; x++) {
            float edge = (float)binning_edge(&b, x);
            picture_set(s.frames, x, 0, 0, nextafterf(edge, -INFINITY));
            picture_set(s.frames, x, 1, 0, edge);
            picture_set(s.frames, x, 2, 0, nextafterf(edge, INFINITY));
        }
        char command[96];
        snprintf(command, sizeof command, "histogram --bins %u --range %.17g:%.17g", b.bins, b.low,
                 b.high);
        outcome result = scene_run(t, &s, scene_chain(t, &s, command));
        const gathered *table = outcome_table(t, &result, "pixels");
        const uint64_t *counts = scene_histogram(t, &s, &b);
        for (uint32_t bin = 0; bin < b.bins; bin++)
            EXPECT(table->cells[2 * bin + 1].u == counts[bin]);
    }
}

CHECK(histogram_counts_carry_past_32_bits) {
    const uint64_t start = UINT32_MAX - 5;
    picture zeros = picture_new(t, pt_format_make(33, 3, 1, PT_U8));
    pt_band band = pt_band_from(t->queue, &zeros.format, zeros.pixels, 33);
    pt_histogram *histogram = pt_histogram_new(t->queue, &zeros.format, NULL);
    uint64_t counts[2] = {0};
    EXPECT(pt_histogram_planes(histogram) == 1 && pt_histogram_bins(histogram) == 256);
    pt_buffer_write(t->queue, pt_histogram_counts(histogram), 0, &start, sizeof start);
    for (uint64_t round = 1; round <= 2; round++) {
        pt_histogram_add(histogram, &band, NULL);
        EXPECT(pt_buffer_read(t->queue, pt_histogram_counts(histogram), 0, counts, sizeof counts));
        EXPECT(counts[0] == start + 99 * round && counts[1] == 0);
    }
    pt_histogram_free(&histogram);
    pt_buffer_free(t->queue, &band.buffer);
}

/* Enough pixels for every group of a large GPU to loop, and to fight over its counters. */
CHECK(histogram_of_a_large_image) {
    if (t->small)
        return;
    const pt_device_info *device = pt_queue_device(t->queue);
    uint64_t side = device && device->is_gpu ? 3001 : 601;
    for (int i = 0; i < 2 * TEXTURE_COUNT; i++) {
        pt_format format = pt_format_make(side, side, 1, i % 2 ? PT_U16 : PT_U8);
        scene s = {.frames = {picture_random(t, format, (texture)(i / 2))}, .frame_count = 1};
        s.planes = 1;
        binning b = binning_fine(&s);
        const uint64_t *expected = scene_histogram(t, &s, &b);
        uint64_t *counts = check_alloc(t, b.bins, sizeof *counts);
        pt_band band =
            pt_band_from(t->queue, &format, s.frames[0].pixels, pt_format_row_bytes(&format));
        pt_histogram *histogram = pt_histogram_new(t->queue, &format, NULL);
        pt_histogram_add(histogram, &band, NULL);
        EXPECT(pt_buffer_read(t->queue, pt_histogram_counts(histogram), 0, counts, 8 * b.bins));
        EXPECT(memcmp(counts, expected, 8 * b.bins) == 0);
        pt_histogram_free(&histogram);
        pt_buffer_free(t->queue, &band.buffer);
        check_clean_up(t);
    }
}

UNIT(histogram_refuses_bad_arguments) {
    static const struct {
        pt_type type;
        uint32_t channels, bins;
        double high;
    } cases[] = {{PT_F64, 1, 4, 1}, {PT_U8, 5, 0, 0},     {PT_F32, 1, 0, 1},  {PT_U8, 1, 65537, 1},
                 {PT_U8, 1, 4, 0},  {PT_F32, 1, 4, 1e60}, {PT_F32, 1, 4, NAN}};
    for (size_t i = 0; i < PT_COUNT(cases); i++) {
        pt_queue *queue = pt_queue_open(t->context, NULL);
        pt_format format = pt_format_make(1, 1, cases[i].channels, cases[i].type);
        pt_histogram_options options = {
            .size = sizeof options, .bins = cases[i].bins, .high = cases[i].high};
        EXPECT(!pt_histogram_new(queue, &format, &options) && pt_queue_failed(queue));
        pt_queue_close(&queue);
    }
}

UNIT(histogram_quotients_are_correctly_rounded) {
    for (int i = 0; i < 200000; i++) {
        /* Both are floats, so the processor's own division is the oracle. */
        uint64_t dividend = random_between(t, 0, 1 << 24) << random_between(t, 0, 37);
        uint64_t divisor = random_between(t, 1, 1 << 24) << random_between(t, 0, 37);
        EXPECT(pt_float_quotient(dividend, divisor) == (float)dividend / (float)divisor);
    }
    EXPECT(pt_rounded_quotient(5, 2) == 2 && pt_rounded_quotient(7, 2) == 4);
    EXPECT(pt_rounded_quotient(4, 3) == 1 && pt_rounded_quotient(5, 3) == 2);
}

UNIT(clahe_limit_is_that_of_doubles) {
    for (int i = 0; i < 200000; i++) {
        double clip = i % 100 ? (double)random_between(t, 1, 25000) / 100 : 1e-30;
        uint64_t area = random_between(t, 1, 1 << random_between(t, 1, 24)) * (i % 2 ? 6400 : 1);
        int exponent;
        pt_clahe_rule rule = {.clip_digits = (uint64_t)ldexp(frexp(clip, &exponent), 53)};
        rule.clip_shift = 53 - exponent;
        rule.bins = 256;
        EXPECT(pt_clahe_limit(&rule, area) == pt_max((uint64_t)(clip * (double)area / 256), 1));
    }
}

static pt_histogram *count_band(check *t, const pt_band *band) {
    pt_histogram_options options = {.size = sizeof options, .high = 1};
    options.bins = band->format.type == PT_F32 ? 256 : 0;
    pt_histogram *histogram = pt_histogram_new(t->queue, &band->format, &options);
    pt_histogram_add(histogram, band, NULL);
    pt_histogram_counts(histogram);
    return histogram;
}

static void count_once(check *t, void *user, unsigned copy) {
    pt_histogram *histogram = count_band(t, (const pt_band *)user + copy);
    pt_histogram_free(&histogram);
}

/* The primitive alone, with the counts left where they are made. */
BENCH(count) {
    size_t pitch = pt_format_row_bytes(&input->format);
    pt_band bands[BENCH_COPIES];
    for (unsigned i = 0; i < BENCH_COPIES; i++) {
        bands[i] = pt_band_new(t->queue, &input->format, 0, input->format.height);
        pt_band_write(t->queue, &bands[i], input->pixels, pitch);
    }
    bench_measure(t, pitch * input->format.height, count_once, bands);
    pt_histogram *histogram = count_band(t, bands);
    size_t bytes = pt_buffer_size(pt_histogram_counts(histogram));
    void *counts = check_alloc(t, bytes, 1);
    EXPECT(pt_buffer_read(t->queue, pt_histogram_counts(histogram), 0, counts, bytes));
    bench_result(t, counts, bytes);
    pt_histogram_free(&histogram);
    for (unsigned i = 0; i < BENCH_COPIES; i++)
        pt_buffer_free(t->queue, &bands[i].buffer);
}
