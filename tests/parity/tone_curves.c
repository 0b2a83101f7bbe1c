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

static void equalize_round(check *t, scene *s) {
    pt_type type = s->frames[0].format.type;
    scene_maybe_span(t, s);
    binning b = binning_fine(s);
    const uint64_t *counts = cumulative_histogram(t, s, &b);
    double *table = check_alloc(t, (size_t)s->planes * b.bins, sizeof *table);
    for (size_t plane = 0; plane < s->planes; plane++, counts += b.bins) {
        double darkest = 0, all = (double)counts[b.bins - 1];
        for (uint32_t bin = 0; bin < b.bins; bin++) {
            darkest = darkest ? darkest : (double)counts[bin];
            table[plane * b.bins + bin] =
                darkest == all ? NAN : equalized(type, counts[bin] - darkest, all - darkest);
        }
    }
    const char *command = s->by_luma ? "equalize" : "equalize --channels each";
    outcome result = scene_run(t, s, scene_chain(t, s, command));
    scene_expect_table(t, s, &result, &b, table, type);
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

    binning b = binning_fine(s);
    const uint64_t *counts = cumulative_histogram(t, s, &b);
    uint32_t first = percentile(s, counts, b.bins, low), last = percentile(s, counts, b.bins, high);
    ramp r = {binning_edge(&b, first), binning_edge(&b, last + (from == PT_F32)),
              depth < 3 ? depths[depth] : from};
    for (size_t i = 0; i < s->frame_count; i++) {
        picture expected =
            scene_remap(t, s, &s->frames[i], r.type, first < last ? along_ramp : NULL, &r);
        if (from == PT_F32)
            check_near(t, &result.frames[i], &expected, r.type == PT_F32 ? 1e-6 : 1);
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
    const uint64_t *counts = cumulative_histogram(t, s, &b);
    const uint64_t *reference_counts = cumulative_histogram(t, &reference, &wanted);
    double *table = check_alloc(t, (size_t)s->planes * b.bins, sizeof *table);
    for (size_t plane = 0; plane < s->planes; plane++, counts += b.bins) {
        const uint64_t *goal = reference_counts + plane % reference.planes * wanted.bins;
        for (uint32_t bin = 0, match = 0; bin < b.bins; bin++) {
            if (counts[bin] == (bin ? counts[bin - 1] : 0))
                continue;
            while (goal[match] * counts[b.bins - 1] < counts[bin] * goal[wanted.bins - 1])
                match++;
            bool is_top = kind.type == PT_F32 && match + 1 == wanted.bins;
            float level = (float)fmax(binning_edge(&wanted, match + is_top), wanted.least);
            table[plane * b.bins + bin] = converted_sample(level, kind.type, format->type);
        }
    }
    pt_chain *chain = scene_chain(t, s, "match-histogram");
    EXPECT(pt_filter_set_input(pt_chain_filter(chain, 0), "reference",
                               check_input(t, reference.frames, 1), NULL));
    if (!reference_counts[wanted.bins - 1]) {
        EXPECT(check_try(t, chain, check_input(t, s->frames, 1)).status == PT_ERROR_DATA);
        return;
    }
    outcome result = scene_run(t, s, chain);
    scene_expect_table(t, s, &result, &b, table, format->type);
}

CHECK(match_histogram_matches_oracle) {
    static const variant sample[] = {{PT_U8, 1, true, false}, {PT_I16, 3, true, false}};
    for_each_scene(t, sample, PT_COUNT(sample), 1, match_round);
}
