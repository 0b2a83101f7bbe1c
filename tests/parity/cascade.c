/* Random pixel cascades, by every strategy, against a pixel-by-pixel oracle. */
#include "harness/harness.h"

#include "base/sizes.h"

#include <glib.h>
#include <glib/gstdio.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_STAGES 48
#define MAX_TAPS 48
#define LUMA 9

typedef struct tap {
    int dx, dy;
    uint32_t channel;
    double weight;
} tap;

typedef struct stage {
    tap taps[MAX_TAPS];
    unsigned count;
    double threshold;
} stage;

typedef struct model {
    stage stages[MAX_STAGES];
    unsigned count;
} model;

static double sample_of(const picture *image, int64_t x, int64_t y, uint32_t channel) {
    x = CLAMP(x, 0, (int64_t)image->format.width - 1);
    y = CLAMP(y, 0, (int64_t)image->format.height - 1);
    if (channel != LUMA || image->format.channels < 3)
        return picture_get(image, x, y, channel == LUMA ? 0 : channel);
    double r = picture_get(image, x, y, 0), g = picture_get(image, x, y, 1);
    double b = picture_get(image, x, y, 2);
    if (image->format.type != PT_F32)
        return floor((9798 * r + 19235 * g + 3735 * b + 16384) / 32768);
    return 9798 / 32768.F * (float)r + 19235 / 32768.F * (float)g + 3735 / 32768.F * (float)b;
}

/* The weights here are small enough for a double to hold an exact sum. */
static double sum_of(const stage *test, const picture *image, uint64_t pixel) {
    int64_t x = pixel % image->format.width, y = pixel / image->format.width;
    bool exact = image->format.type != PT_F32;
    double whole = 0;
    float rounded = 0;
    for (const tap *at = test->taps; at < test->taps + test->count; at++) {
        double sample = sample_of(image, x + at->dx, y + at->dy, at->channel);
        exact &= at->weight == floor(at->weight);
        whole += at->weight * sample;
        rounded += (float)at->weight * (float)sample;
    }
    return exact ? whole : rounded;
}

static tap random_tap(check *t, const pt_format *format, int reach, unsigned style) {
    tap made = {
        (int)random_between(t, 0, 2 * reach) - reach, (int)random_between(t, 0, 2 * reach) - reach,
        (uint32_t)random_between(t, 0, format->channels), (double)random_between(t, 0, 8) - 4};
    if (made.channel == format->channels)
        made.channel = LUMA;
    if (style == 1 && random_between(t, 0, 3) == 0)
        made.weight = 4 * random_unit(t) - 2;
    if (style == 2 && random_between(t, 0, 3) == 0)
        made.weight *= 500000003;
    return made;
}

/* Each threshold is some pixel's own sum, so that ties occur and about `share` pass a stage. */
static model *random_model(check *t, const picture *image, unsigned stages, int reach,
                           double share) {
    model *made = check_alloc(t, 1, sizeof *made);
    made->count = stages;
    unsigned style = (unsigned)random_between(t, 0, 2);
    uint64_t pixels = image->format.width * image->format.height;
    for (stage *test = made->stages; test < made->stages + stages; test++) {
        if (test > made->stages && test[-1].count < 8 && random_between(t, 0, 2) == 0)
            *test = test[-1];
        for (uint64_t more = random_between(t, !test->count, 3); more > 0; more--)
            test->taps[test->count++] = random_tap(t, &image->format, reach, style);
        test->threshold = share == 0 && test == made->stages + stages / 2 ? 1e300
                          : share == 1                                    ? -1e300
                                                                          : 1e30;
        for (unsigned tries = 0; test->threshold != 1e300 && share < 1 && tries < 1 / (1 - share);
             tries++) {
            double sum = sum_of(test, image, random_between(t, 0, pixels - 1));
            if (isfinite(sum))
                test->threshold = fmin(test->threshold, sum - random_between(t, 0, 1) * 1e-9);
        }
    }
    return made;
}

/* The caller removes the file and frees its name. */
static char *save_model(check *t, const model *saved) {
    GString *json = g_string_new("{\"stages\": [");
    for (const stage *test = saved->stages; test < saved->stages + saved->count; test++) {
        g_string_append_printf(json, "%s{\"threshold\": %.17g, \"taps\": [",
                               test > saved->stages ? "," : "", test->threshold);
        for (const tap *at = test->taps; at < test->taps + test->count; at++) {
            g_string_append_printf(json, "%s{\"dx\": %d, \"dy\": %d, \"weight\": %.17g, ",
                                   at > test->taps ? "," : "", at->dx, at->dy, at->weight);
            if (at->channel == LUMA)
                g_string_append(json, "\"channel\": \"luma\"}");
            else
                g_string_append_printf(json, "\"channel\": %u}", at->channel);
        }
        g_string_append(json, "]}");
    }
    g_string_append(json, "]}");
    char *path = NULL;
    EXPECT(g_close(g_file_open_tmp("pixtally-model-XXXXXX", &path, NULL), NULL));
    EXPECT(g_file_set_contents(path, json->str, (gssize)json->len, NULL));
    g_string_free(json, TRUE);
    return path;
}

typedef struct verdict {
    picture mask;
    uint64_t survivors[MAX_STAGES];
    unsigned stages;
} verdict;

static verdict judge(check *t, const model *cascade, const picture *image) {
    pt_format format = pt_format_make(image->format.width, image->format.height, 1, PT_U8);
    verdict right = {picture_new(t, format), {0}, cascade->count};
    for (uint64_t pixel = 0; pixel < format.width * format.height; pixel++) {
        unsigned passed = 0;
        bool transparent =
            image->format.alpha && picture_get(image, pixel % format.width, pixel / format.width,
                                               image->format.channels - 1) == 0;
        while (!transparent && passed < cascade->count &&
               sum_of(&cascade->stages[passed], image, pixel) > cascade->stages[passed].threshold)
            right.survivors[passed++]++;
        ((uint8_t *)right.mask.pixels)[pixel] = passed == cascade->count ? 255 : 0;
    }
    return right;
}

static void check_tables(check *t, const outcome *result, const verdict *right) {
    const gathered *stats = outcome_table(t, result, "stats");
    EXPECT(stats->rows == right->stages);
    for (size_t i = 0; i < right->stages; i++)
        EXPECT(stats->cells[2 * i].u == i + 1 && stats->cells[2 * i + 1].u == right->survivors[i]);
    const gathered *points = outcome_table(t, result, "points");
    EXPECT(points->rows == right->survivors[right->stages - 1]);
    const cell *point = points->cells;
    uint64_t width = right->mask.format.width;
    for (uint64_t pixel = 0; pixel < width * right->mask.format.height; pixel++)
        if (((const uint8_t *)right->mask.pixels)[pixel]) {
            EXPECT(point[0].u == pixel % width && point[1].u == pixel / width);
            point += 2;
        }
}

static void check_strategy(check *t, const char *options, const char *strategy,
                           const picture *image, const verdict *right) {
    check_case(t, "%s by %s, %u stages on %zu x %zu x %u %s, %zu accepted", options, strategy,
               right->stages, (size_t)image->format.width, (size_t)image->format.height,
               image->format.channels, pt_type_name(image->format.type),
               (size_t)right->survivors[right->stages - 1]);
    pt_chain *chain = check_chain(t, "cascade %s --strategy %s", options, strategy);
    bool tables = random_between(t, 0, 2) > 0;
    if (tables)
        EXPECT(pt_filter_set(pt_chain_filter(chain, 0), "stats", "true", NULL) &&
               pt_filter_set(pt_chain_filter(chain, 0), "points", "true", NULL));
    outcome result = check_run(t, chain, check_input(t, image, 1));
    EXPECT(result.frame_count == 1);
    check_same(t, &result.frames[0], &right->mask);
    const gathered *count = outcome_table(t, &result, "count");
    EXPECT(count->rows == 1 && count->cells[0].u == right->survivors[right->stages - 1]);
    if (tables)
        check_tables(t, &result, right);
}

/* Each kernel is a build for each type, so by default a device runs all strategies on few types. */
static void check_strategies(check *t, const char *options, const picture *image,
                             const model *cascade) {
    static const char *const strategies[] = {"auto",   "direct", "resident",
                                             "hybrid", "host",   "tiled"};
    const pt_device_info *device = pt_queue_device(t->queue);
    size_t count = !device                                        ? 2
                   : image->format.type == PT_U8 || t->effort > 1 ? PT_COUNT(strategies)
                                                                  : 1;
    verdict right = judge(t, cascade, image);
    for (size_t i = 0; i < (t->small ? pt_min(count, 4) : count); i++)
        check_strategy(t, options, strategies[i], image, &right);
    if (device && device->features & PT_FEATURE_NESTING && !t->small)
        check_strategy(t, options, "nested", image, &right);
}

static void check_random_model(check *t, pt_format format, texture look, unsigned stages, int reach,
                               double share) {
    picture image = picture_random(t, format, look);
    const model *cascade = random_model(t, &image, stages, reach, share);
    char *path = save_model(t, cascade), *options = g_strdup_printf("--model '%s'", path);
    check_strategies(t, options, &image, cascade);
    g_remove(path);
    g_free(options);
    g_free(path);
    check_clean_up(t);
}

CHECK(cascade_none_some_all) {
    static const double shares[] = {0.8, 0, 1, 0.5};
    pt_format format = pt_format_make(t->small ? 131 : 301, t->small ? 3 : 170, 1, PT_U8);
    for (size_t i = 0; i < (t->small ? 3 : PT_COUNT(shares)); i++)
        check_random_model(t, format, TEXTURE_NOISE, t->small ? 7 : 20, 2, shares[i]);
}

CHECK(cascade_random_models) {
    static const pt_type types[] = {PT_U8, PT_F32, PT_I16, PT_U8, PT_U16};
    for (unsigned round = 0; round < (t->small ? 2 : 25) * t->effort; round++) {
        pt_format format =
            random_format(t, round / 2 + 4 * t->small, (uint32_t)random_between(t, 1, 4),
                          types[round % PT_COUNT(types)]);
        if (t->small)
            format = pt_format_make(37, 11, 3 + round % 2, format.type);
        check_random_model(t, format, (texture)random_between(t, TEXTURE_FEW, TEXTURE_EXTREME),
                           (unsigned)random_between(t, 1, 12), (int)random_between(t, 0, 6), 0.8);
    }
}

/* No tile fits into local memory, and in the second image every tap is past an edge. */
CHECK(cascade_far_taps) {
    if (t->small)
        check_skip(t, "too large for a simulator");
    check_random_model(t, pt_format_make(1100, 140, 2, PT_U8), TEXTURE_NOISE, 6, 1000, 0.7);
    check_random_model(t, pt_format_make(40, 30, 1, PT_U8), TEXTURE_NOISE, 3, 1000000, 0.9);
}

static model *growing_model(check *t, unsigned stages, double threshold) {
    model *made = check_alloc(t, 1, sizeof *made);
    stage grown = {.count = 0};
    for (int distance = 0; made->count < stages; distance++)
        for (int dy = -5; dy <= 5; dy++)
            for (int dx = -5; dx <= 5 && made->count < stages; dx++)
                if (dx * dx + dy * dy == distance) {
                    grown.taps[grown.count++] = (tap){dx, dy, LUMA, 1};
                    grown.threshold = grown.count * threshold;
                    made->stages[made->count++] = grown;
                }
    return made;
}

CHECK(cascade_growing) {
    static const struct {
        pt_type type;
        uint32_t channels;
        unsigned stages;
        double threshold;
    } cases[] = {
        {PT_U8, 1, 48, 125}, {PT_U8, 3, 13, 140.5}, {PT_F32, 4, 30, 0.5}, {PT_I16, 2, 21, -100}};
    for (size_t i = 0; i < (t->small ? 1 : PT_COUNT(cases)); i++) {
        pt_format format = pt_format_make(t->small ? 20 : 203, t->small ? 9 : 90, cases[i].channels,
                                          cases[i].type);
        picture image = picture_random(t, format, TEXTURE_NOISE);
        char options[64];
        snprintf(options, sizeof options, "--stages %u --threshold %g", cases[i].stages,
                 cases[i].threshold);
        check_strategies(t, options, &image, growing_model(t, cases[i].stages, cases[i].threshold));
        check_clean_up(t);
    }
}
