/* The filters with one curve for the whole image. */
#include <math.h>
#include <stdio.h>

#include "base/sizes.h"
#include "tone_oracle.h"

static uint64_t *cumulative_histogram(check *t, const scene *s, const binning *b) {
    uint64_t *counts = scene_histogram(t, s, b);
    for (size_t at = 0; at < (size_t)s->planes * b->bins; at++)
        counts[at] += at % b->bins ? counts[at - 1] : 0;
    return counts;
}

static void use_each_color(scene *s) {
    s->by_luma = false;
    s->planes = s->frames[0].format.channels - s->frames[0].format.alpha;
}

static double equalized(pt_type type, double above, double spread) {
    if (type == PT_U8)
        return rintf((float)above * (255 / (float)spread));
    return type == PT_F32 ? (float)(above / spread)
                          : rint(above * 65535 / spread) + lowest_level(type);
}

/* Floats have equal bins where those will do, and must otherwise come this near to having a bin for
 * each level. */
#define FLOAT_TOLERANCE (2.0 / 255)

static const double *equalizing_table(check *t, const scene *s, const binning *b) {
    const uint64_t *counts = cumulative_histogram(t, s, b);
    double *table = check_alloc(t, (size_t)s->planes * b->bins, sizeof *table);
    for (size_t plane = 0; plane < s->planes; plane++, counts += b->bins) {
        double darkest = 0, all = (double)counts[b->bins - 1];
        for (uint32_t bin = 0; bin < b->bins; bin++) {
            darkest = darkest ? darkest : (double)counts[bin];
            table[plane * b->bins + bin] =
                darkest == all
                    ? NAN
                    : equalized(s->frames->format.type, counts[bin] - darkest, all - darkest);
        }
    }
    return table;
}

static void equalize_round(check *t, scene *s) {
    scene_maybe_span(t, s);
    const char *command = s->by_luma ? "equalize --channels luma" : "equalize --channels each";
    pt_chain *chain = scene_chain(t, s, command);
    outcome result = scene_run(t, s, chain);
    binning b = binning_fine(s);
    const double *table = equalizing_table(t, s, &b);
    if (s->frames->format.type != PT_F32) {
        scene_expect_table(t, s, &result, &b, table, 0);
    } else if (!scene_has_table(t, s, &result, &b, table)) {
        b = binning_exact(t, s);
        scene_expect_table(t, s, &result, &b, equalizing_table(t, s, &b), FLOAT_TOLERANCE);
        if (s->frame_count == 1)
            check_same_as_host(t, chain, s->frames, result.frames);
    }
}

/* Signed and float colours are held to the unsigned ones in tests/tones. */
static void color_round(check *t, scene *s) {
    pt_type type = s->frames->format.type;
    if (!s->by_luma)
        return;
    pt_chain *chain = scene_chain(t, s, "equalize");
    outcome result = scene_run(t, s, chain);
    check_same_as_host(t, chain, s->frames, result.frames);
    if (pt_type_is_signed(type))
        return;
    s->scales_colors = true;
    binning b = binning_fine(s);
    scene_expect_table(t, s, &result, &b, equalizing_table(t, s, &b), type == PT_U16);
}

CHECK(equalize_scales_colors) {
    static const variant sample[] = {
        {PT_U8, 3, false, false}, {PT_F32, 4, false, true}, {PT_U16, 3, false, false}};
    for_each_scene(t, sample, PT_COUNT(sample), 1, color_round);
}

CHECK(equalize_matches_oracle) {
    static const variant sample[] = {
        {PT_U8, 1, false, false},  {PT_U8, 3, false, false}, {PT_U8, 4, true, true},
        {PT_U16, 1, false, false}, {PT_I16, 3, true, false}, {PT_F32, 4, false, true},
    };
    for_each_scene(t, sample, PT_COUNT(sample), 3, equalize_round);
}

typedef struct ramp {
    double low, high;
    pt_type type;
} ramp;

static double along_ramp(const void *user, uint32_t plane, uint64_t x, uint64_t y, double level) {
    (void)plane, (void)x, (void)y;
    const ramp *r = user;
    double span = pt_type_maximum(r->type) - lowest_level(r->type);
    double height = fmin(fmax(level - r->low, 0), r->high - r->low) * span / (r->high - r->low);
    return r->type == PT_F32 ? (float)height : rint(height) + lowest_level(r->type);
}

static uint32_t percentile(const scene *s, const uint64_t *cumulative, uint32_t bins,
                           uint64_t permille) {
    uint64_t all = 0;
    for (uint32_t plane = 0; plane < s->planes; plane++)
        all += cumulative[(plane + 1) * bins - 1];
    for (uint32_t bin = 0; bin < bins; bin++) {
        uint64_t reached = 0;
        for (uint32_t plane = 0; plane < s->planes; plane++)
            reached += cumulative[plane * bins + bin];
        if (reached && reached * 1000 >= permille * all)
            return bin;
    }
    return 0;
}

/* The ramp between two percentiles, or where those are one level and the type changes, between the
 * ends of the range. It does not rise if nothing is stretched. */
static ramp ramp_for(check *t, const scene *s, const binning *b, uint64_t low, uint64_t high,
                     pt_type type) {
    const uint64_t *counts = cumulative_histogram(t, s, b);
    ramp r = {0, 0, type};
    for (int tries = type == s->frames->format.type ? 1 : 2; tries && r.low >= r.high; tries--) {
        uint32_t first = percentile(s, counts, b->bins, low);
        uint32_t last = percentile(s, counts, b->bins, high);
        r.low = fmin(fmax(binning_edge(b, first), b->least), b->greatest);
        r.high = fmin(fmax(binning_edge(b, last), b->least), b->greatest);
        low = 0;
        high = 1000;
    }
    return r;
}

static void stretch_round(check *t, scene *s) {
    static const pt_type depths[] = {PT_U8, PT_U16, PT_F32};
    static const char *const options[] = {"--depth 8", "--depth 16", "--depth float", ""};
    pt_type from = s->frames[0].format.type;
    bool is_free = !pt_queue_device(t->queue) || t->effort > 1;
    uint64_t depth = is_free ? random_between(t, 0, 3) : from == PT_U8 ? 2 : 0;
    uint64_t low = random_between(t, 0, 3) * random_between(t, 0, 100);
    uint64_t high = 1000 - random_between(t, 0, 3) * random_between(t, 0, 100);
    use_each_color(s);
    scene_maybe_span(t, s);
    char command[96];
    snprintf(command, sizeof command, "stretch --low %.1f --high %.1f %s", (double)low / 10,
             (double)high / 10, options[depth]);
    pt_chain *chain = scene_chain(t, s, command);
    outcome result = scene_run(t, s, chain);

    binning b = from == PT_F32 ? binning_exact(t, s) : binning_fine(s);
    ramp r = ramp_for(t, s, &b, low, high, depth < 3 ? depths[depth] : from);
    for (size_t i = 0; i < s->frame_count; i++) {
        picture expected =
            scene_remap(t, s, &s->frames[i], r.type, r.low < r.high ? along_ramp : NULL, &r);
        if (from == PT_F32)
            check_near(t, &result.frames[i], &expected, pt_type_maximum(r.type) / 255);
        else
            check_same(t, &result.frames[i], &expected);
    }
    if (from == PT_F32 && s->frame_count == 1)
        check_same_as_host(t, chain, s->frames, result.frames);
}

CHECK(stretch_matches_oracle) {
    static const variant sample[] = {{PT_U8, 4, true, true}, {PT_F32, 1, true, false}};
    for_each_scene(t, sample, PT_COUNT(sample), 1, stretch_round);
}

/* NULL if the reference has no pixel. */
static const double *matching_table(check *t, const scene *s, const binning *b,
                                    const scene *reference, const binning *wanted) {
    pt_type from = reference->frames->format.type;
    const uint64_t *counts = cumulative_histogram(t, s, b);
    const uint64_t *reference_counts = cumulative_histogram(t, reference, wanted);
    double *table = check_alloc(t, (size_t)s->planes * b->bins, sizeof *table);
    for (size_t plane = 0; plane < s->planes; plane++, counts += b->bins) {
        const uint64_t *goal = reference_counts + plane % reference->planes * wanted->bins;
        for (uint32_t bin = 0, match = 0; bin < b->bins; bin++) {
            if (counts[bin] == (bin ? counts[bin - 1] : 0))
                continue;
            while (goal[match] * counts[b->bins - 1] < counts[bin] * goal[wanted->bins - 1])
                match++;
            bool is_top = from == PT_F32 && match + 1 == wanted->bins;
            float level = (float)fmax(binning_edge(wanted, match + is_top), wanted->least);
            table[plane * b->bins + bin] = converted_sample(level, from, s->frames->format.type);
        }
    }
    return reference_counts[wanted->bins - 1] ? table : NULL;
}

static void match_round(check *t, scene *s) {
    const pt_format *format = &s->frames[0].format;
    use_each_color(s);
    scene_maybe_span(t, s);
    pt_format kind = random_format(t, 6, format->channels, format->type);
    if (!pt_queue_device(t->queue) && random_between(t, 0, 1))
        kind = random_format(t, 3, random_between(t, 1, 4), random_bits(t) % 2 ? PT_U8 : PT_F32);
    scene reference = {.frames = {picture_random(t, kind, TEXTURE_SMOOTH)}, .frame_count = 1};
    reference.has_nodata = s->has_nodata;
    reference.nodata = kind.type == PT_F32 ? (float)s->nodata : s->nodata;
    reference.by_luma = s->planes == 1 && kind.color == PT_RGB;
    reference.planes = reference.by_luma ? 1 : kind.channels - kind.alpha;

    binning b = binning_fine(s), wanted = binning_fine(&reference);
    const double *table = matching_table(t, s, &b, &reference, &wanted);
    pt_chain *chain = scene_chain(t, s, "match-histogram");
    EXPECT(pt_filter_set_input(pt_chain_filter(chain, 0), "reference",
                               check_input(t, reference.frames, 1), NULL));
    if (!table) {
        EXPECT(check_try(t, chain, check_input(t, s->frames, 1)).status == PT_ERROR_DATA);
        return;
    }
    outcome result = scene_run(t, s, chain);
    if (format->type != PT_F32 && kind.type != PT_F32) {
        scene_expect_table(t, s, &result, &b, table, 0);
    } else if (!scene_has_table(t, s, &result, &b, table)) {
        b = binning_exact(t, s);
        wanted = binning_exact(t, &reference);
        scene_expect_table(t, s, &result, &b, matching_table(t, s, &b, &reference, &wanted),
                           FLOAT_TOLERANCE * pt_type_maximum(format->type));
    }
}

CHECK(match_histogram_matches_oracle) {
    static const variant sample[] = {{PT_U8, 1, true, false}, {PT_I16, 3, true, false}};
    for_each_scene(t, sample, PT_COUNT(sample), 1, match_round);
}

/* The parts go through the kernels that the checks above cover. */
CHECK(tones_cut_other_images_into_parts) {
    static const struct {
        const char *command;
        pt_type type;
        uint32_t channels;
    } cases[] = {{"equalize --nodata 0", PT_F64, 5}, {"stretch --depth 8", PT_I32, 2}};
    for (size_t i = 0; i < PT_COUNT(cases); i++) {
        pt_format format = pt_format_make(37, 11, cases[i].channels, cases[i].type);
        picture image = picture_random(t, format, TEXTURE_SMOOTH);
        check_case(t, "%s", cases[i].command);
        pt_chain *chain = check_chain(t, "%s", cases[i].command);
        outcome result = check_run(t, chain, check_input(t, &image, 1));
        double least = INFINITY, greatest = -INFINITY;
        for (uint64_t at = 0; at < format.width * format.height; at++)
            for (uint32_t c = 0; c < format.channels - format.alpha; c++) {
                double level = picture_get(result.frames, at % format.width, at / format.width, c);
                least = fmin(least, level);
                greatest = fmax(greatest, level);
            }
        EXPECT(least <= 0x1p-126 && greatest == pt_type_maximum(result.frames->format.type));
        check_same_as_host(t, chain, &image, result.frames);
    }
}
