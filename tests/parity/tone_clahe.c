#include <math.h>
#include <stdio.h>

#include "base/sizes.h"
#include "tone_oracle.h"

typedef struct tile_curves {
    binning bins;
    bool interpolates;
    pt_type type;
    int64_t columns, rows, width, height; /* the last two of a tile */
    uint32_t planes;
    float *entries; /* for each tile and plane: 0, then one a bin */
} tile_curves;

static uint64_t mirrored(int64_t at, int64_t size) {
    while (size > 1 && (at < 0 || at >= size))
        at = at < 0 ? -at : 2 * (size - 1) - at;
    return size > 1 ? at : 0;
}

static float *entries_of(const tile_curves *c, int64_t column, int64_t row, uint32_t plane) {
    column = column < 0 ? 0 : column < c->columns ? column : c->columns - 1;
    row = row < 0 ? 0 : row < c->rows ? row : c->rows - 1;
    return c->entries + ((row * c->columns + column) * c->planes + plane) * (c->bins.bins + 1);
}

static void clip_and_sum(const tile_curves *c, double clip, uint64_t *counts, float *entries) {
    uint64_t bins = pt_max(c->bins.bins, 1), area = 0, excess = 0, sum = 0;
    for (uint64_t bin = 0; bin < bins; bin++)
        area += counts[bin];
    uint64_t limit = clip ? pt_max((uint64_t)(clip * (double)area / (double)bins), 1) : area;
    for (uint64_t bin = 0; bin < bins; bin++) {
        excess += counts[bin] - pt_min(counts[bin], limit);
        counts[bin] = pt_min(counts[bin], limit);
    }
    if (!area)
        area = excess = bins;
    for (uint64_t i = 0, left = excess % bins; i < left; i++)
        counts[i * (bins / left)]++;
    double span = pt_type_maximum(c->type) - lowest_level(c->type);
    for (uint64_t bin = 0; bin < bins; bin++) {
        sum += counts[bin] + excess / bins;
        entries[bin + 1] = c->interpolates ? (float)((double)sum / (double)area * span)
                                           : rintf((float)sum * ((float)(bins - 1) / (float)area));
    }
}

static void make_curves(check *t, const scene *s, double clip, tile_curves *c) {
    int64_t width = (int64_t)s->frames->format.width, height = (int64_t)s->frames->format.height;
    bool padded = width % c->columns || height % c->rows;
    c->width = (width + (padded ? c->columns - width % c->columns : 0)) / c->columns;
    c->height = (height + (padded ? c->rows - height % c->rows : 0)) / c->rows;
    size_t curves = c->columns * c->rows * c->planes, bins = c->bins.bins;
    uint64_t *counts = check_alloc(t, curves * bins, sizeof *counts);
    c->entries = check_alloc(t, curves * (bins + 1), sizeof *c->entries);
    for (int64_t y = 0; y < c->rows * c->height; y++)
        for (int64_t x = 0; x < c->columns * c->width; x++) {
            uint64_t from_x = mirrored(x, width), from_y = mirrored(y, height);
            size_t curve = (y / c->height * c->columns + x / c->width) * c->planes;
            for (uint32_t p = 0; p < c->planes && scene_counts(s, s->frames, from_x, from_y); p++)
                counts[(curve + p) * bins +
                       binning_find(&c->bins, scene_level(s, s->frames, from_x, from_y, p))]++;
        }
    for (size_t curve = 0; curve < curves; curve++)
        clip_and_sum(c, clip, counts + curve * bins, c->entries + curve * (bins + 1));
}

static double blended(const void *user, uint32_t plane, uint64_t x, uint64_t y, double level) {
    const tile_curves *c = user;
    int64_t bin = binning_find(&c->bins, level);
    double inside =
        (level - binning_edge(&c->bins, bin)) * c->bins.bins / (c->bins.high - c->bins.low);
    double fraction = c->interpolates ? fmin(fmax(inside, 0), 1) : 1;
    float fx = (float)x * (1 / (float)c->width) - 0.5F, a = fx - floorf(fx);
    float fy = (float)y * (1 / (float)c->height) - 0.5F, b = fy - floorf(fy);
    float corners[4];
    for (int i = 0; i < 4; i++) {
        const float *entry =
            entries_of(c, (int64_t)floorf(fx) + i % 2, (int64_t)floorf(fy) + i / 2, plane) + bin;
        corners[i] = (float)(entry[0] * (1 - fraction) + entry[1] * fraction);
    }
    float height = (corners[0] * (1 - a) + corners[1] * a) * (1 - b) +
                   (corners[2] * (1 - a) + corners[3] * a) * b;
    return c->type == PT_F32 ? height : rintf(height) + lowest_level(c->type);
}

static void clahe_round(check *t, scene *s) {
    static const double clips[] = {0, 0.1, 2, 2.56, 40, 900};
    const pt_format *format = &s->frames[0].format;
    bool is_free = !pt_queue_device(t->queue) || t->effort > 1;
    bool follows_opencv = pt_type_size(format->type) == 2 &&
                          (is_free ? random_between(t, 0, 2) == 0 : format->type == PT_U16);
    bool has_bins = !follows_opencv && is_free && random_between(t, 0, 3) == 0;
    uint64_t most_tiles = follows_opencv ? 2 : t->small ? 3 : 9;
    double clip = clips[random_between(t, 0, PT_COUNT(clips) - 1)];
    tile_curves c = {.type = format->type, .planes = s->planes};
    c.interpolates = has_bins || (format->type != PT_U8 && !follows_opencv);
    c.columns = (int64_t)random_between(t, 1, most_tiles);
    c.rows = (int64_t)random_between(t, 1, most_tiles);
    c.bins = c.interpolates ? binning_of_inliers(t, s, has_bins ? random_between(t, 1, 255) : 256)
                            : binning_fine(s);
    char command[128];
    snprintf(command, sizeof command,
             "clahe --clip-limit %g --tiles %dx%d --channels %s --bins %u --compat %s", clip,
             (int)c.columns, (int)c.rows, s->by_luma ? "luma" : "each",
             has_bins ? c.bins.bins : 256, follows_opencv ? "opencv" : "none");
    pt_chain *chain = scene_chain(t, s, command);
    outcome result = scene_run(t, s, chain);

    make_curves(t, s, clip, &c);
    bool is_flat = c.bins.least == c.bins.greatest;
    picture expected = scene_remap(t, s, s->frames, c.type, is_flat ? NULL : blended, &c);
    if (!c.interpolates || is_flat) {
        check_same(t, result.frames, &expected);
        return;
    }
    /* A position is good to 2^-14 of a bin, and one bin may span the whole output. */
    double step = pt_type_maximum(c.type) * 0x1p-13;
    if (c.type != PT_F32 || !s->by_luma || c.bins.high - c.bins.low < 2)
        check_near(t, result.frames, &expected, c.type == PT_F32 ? step : 1 + step);
    check_same_as_host(t, chain, s->frames, result.frames);
}

CHECK(clahe_matches_oracle) {
    static const variant sample[] = {
        {PT_U8, 1, false, false},
        {PT_I16, 2, true, true},
        {PT_U16, 1, false, false},
        {PT_F32, 1, true, false},
    };
    for_each_scene(t, sample, PT_COUNT(sample), 2, clahe_round);
}
