/* label and despeckle, against a flood fill and a watershed of the whole image. */
#include <stdlib.h>
#include <string.h>

#include "objects.h"

static void fill_holes(check *t, plane mask) {
    plane holes = flood(t, mask, 0, false);
    keep_objects(t, holes, 0, UINT64_MAX, true);
    for (int64_t i = 0; i < mask.width * mask.height; i++)
        mask.values[i] |= holes.values[i] != 0;
}

/* Searches ever wider squares. */
static uint32_t squared_distance(plane mask, int64_t x, int64_t y) {
    int64_t best = (int64_t)UINT16_MAX * UINT16_MAX, most = pt_max(mask.width, mask.height);
    for (int64_t reach = 0; reach * reach < best && reach < most; reach++)
        for (int64_t dy = -reach; dy <= reach; dy++)
            for (int64_t dx = -reach; dx <= reach; dx += llabs(dy) == reach ? 1 : 2 * reach)
                if (is_inside(mask, x + dx, y + dy) && !plane_get(mask, x + dx, y + dy))
                    best = pt_min(best, dx * dx + dy * dy);
    return best;
}

/* The index of the peak that a pixel climbs to. */
static int64_t peak_of(plane heights, int64_t x, int64_t y) {
    for (;;) {
        uint32_t highest = 0;
        int way = 4;
        for (int i = 0; i < 9; i++) {
            uint32_t height = plane_get(heights, x + i % 3 - 1, y + i / 3 - 1);
            if (height > highest && (i % 2 || i == 4 || height > 1))
                highest = height, way = i;
        }
        if (way == 4)
            return y * heights.width + x;
        x += way % 3 - 1;
        y += way / 3 - 1;
    }
}

typedef struct saddle {
    int64_t depth, a, b;
} saddle;

static int highest_first(const void *left, const void *right) {
    const saddle *one = left, *other = right;
    int64_t order = one->depth != other->depth ? one->depth - other->depth
                    : one->a != other->a       ? one->a - other->a
                                               : one->b - other->b;
    return (order > 0) - (order < 0);
}

static size_t list_saddles(plane heights, plane basins, bool joins_corners, saddle *saddles) {
    size_t count = 0;
    EACH_PIXEL(basins) {
        for (int i = 0; i < 4; i++) {
            int64_t other_x = x + i % 3 - 1, other_y = y + i / 3 - 1;
            uint32_t a = plane_get(basins, x, y), b = plane_get(basins, other_x, other_y);
            uint32_t own = plane_get(heights, x, y), other = plane_get(heights, other_x, other_y);
            if (a && b && a != b && (i % 2 || joins_corners || own > 1 || other > 1))
                saddles[count++] =
                    (saddle){-(int64_t)pt_min(own, other), pt_min(a, b), pt_max(a, b)};
        }
    }
    qsort(saddles, count, sizeof *saddles, highest_first);
    return count;
}

static uint32_t last_of(const uint32_t *joined_to, uint32_t basin) {
    while (joined_to[basin])
        basin = joined_to[basin];
    return basin;
}

static plane watershed(check *t, plane mask, bool joins_corners) {
    size_t pixels = mask.width * mask.height;
    plane heights = plane_new(t, mask.width, mask.height);
    plane basins = plane_new(t, mask.width, mask.height);
    EACH_PIXEL(mask) {
        plane_set(heights, x, y, squared_distance(mask, x, y));
    }
    EACH_PIXEL(mask) {
        plane_set(basins, x, y, plane_get(mask, x, y) ? peak_of(heights, x, y) + 1 : 0);
    }
    keep_objects(t, basins, 0, UINT64_MAX, false);
    uint32_t *peaks = check_alloc(t, pixels + 1, sizeof *peaks);
    uint32_t *joined_to = check_alloc(t, pixels + 1, sizeof *joined_to);
    for (size_t i = 0; i < pixels; i++)
        peaks[basins.values[i]] = pt_max(peaks[basins.values[i]], heights.values[i]);
    saddle *saddles = check_alloc(t, 4 * pixels, sizeof *saddles);
    for (size_t i = 0, count = list_saddles(heights, basins, joins_corners, saddles); i < count;
         i++) {
        uint32_t a = last_of(joined_to, saddles[i].a), b = last_of(joined_to, saddles[i].b);
        double lower = sqrt(pt_min(peaks[a], peaks[b]));
        if (a != b && lower - sqrt((double)-saddles[i].depth) < fmax(0.7, 0.05 * lower))
            joined_to[peaks[a] < peaks[b] ? a : b] = peaks[a] < peaks[b] ? b : a;
    }
    for (size_t i = 0; i < pixels; i++)
        basins.values[i] = last_of(joined_to, basins.values[i]);
    return basins;
}

static void check_labels(check *t, plane mask, bool splits) {
    bool joins_corners = random_bits(t) & 1, fills = random_bits(t) % 3 == 0;
    bool drops_border = random_bits(t) % 4 == 0;
    unsigned least = random_bits(t) % 3 ? 0 : random_between(t, 1, 9);
    unsigned most = random_bits(t) % 3 ? 0 : random_between(t, 9, 400);
    /* A precision of 0 prints nothing for 0. */
    char *text =
        pt_print(NULL, "label --connectivity %d --min-area %u%s%.0u%s%s%s", joins_corners ? 8 : 4,
                 least, most ? " --max-area " : "", most, fills ? " --fill-holes" : "",
                 drops_border ? " --drop-border" : "", splits ? " --split" : "");
    check_case(t, "%s, %d x %d", text, (int)mask.width, (int)mask.height);
    pt_chain *chain = check_chain(t, "%s", text);
    pt_free(text);
    picture image = mask_picture(t, mask, 1, PT_U8, (double)random_between(t, 1, 255), 0);
    outcome result = check_run(t, chain, check_input(t, &image, 1));
    if (fills)
        fill_holes(t, mask);
    plane labels = splits ? watershed(t, mask, joins_corners) : flood(t, mask, 1, joins_corners);
    keep_objects(t, labels, least, most ? most : UINT64_MAX, drops_border);
    picture expected = plane_picture(labels);
    check_same(t, result.frames, &expected);
    check_clean_up(t);
}

/* Samples of every type, with no-data, NaN and alpha. */
static void check_background(check *t, unsigned round) {
    pt_format format = pt_format_make(random_between(t, 1, 70), random_between(t, 1, 12),
                                      1 + round / 2 % 5, (pt_type)(round * 3 % PT_TYPE_COUNT));
    check_case(t, "%u channels of %s", format.channels, pt_type_name(format.type));
    picture image = picture_random(t, format, TEXTURE_EXTREME);
    pt_meaning meaning = add_gaps(t, &image, round % 3 ? PT_MEANING_NODATA : 0);
    plane mask = plane_new(t, format.width, format.height);
    EXPECT(image.format.channels > 0);
    for (size_t i = 0; i < sample_count(&image); i++)
        if (!is_alpha_at(&image.format, i) && any_sample(&image, i) != 0)
            mask.values[i / format.channels] |= is_present_at(&image, &meaning, i);
    outcome result = check_run(t, check_chain(t, "label --connectivity 4"),
                               input_with_meanings(t, &image, &meaning, 1));
    picture expected = plane_picture(flood(t, mask, 1, false));
    check_same(t, result.frames, &expected);
    check_clean_up(t);
}

CHECK(label_matches_oracle) {
    for (unsigned round = 0; round < (t->small ? 5 : 30) * t->effort; round++) {
        check_labels(t, mask_for_round(t, round), false);
        check_background(t, round);
    }
    check_labels(t, random_mask(t, 60, 24, DISCS), true);
    /* Only here do a GPU's work-groups really race. */
    const pt_device_info *device = pt_queue_device(t->queue);
    for (pattern look = 0; device && device->is_gpu && !t->small && look < PATTERN_COUNT; look++)
        check_labels(t, random_mask(t, 2000, 1500, look), false);
}

UNIT(label_splits_as_a_watershed) {
    for (unsigned round = 0; round < 15 * t->effort; round++)
        check_labels(t,
                     random_mask(t, random_between(t, 1, 60), random_between(t, 1, 400),
                                 round % 3 ? DISCS : round / 3 % PATTERN_COUNT),
                     true);
    plane block = plane_new(t, 30, 400);
    EACH_PIXEL(block) {
        plane_set(block, x, y, y < 330 && !(y == 150 && x > 5));
    }
    check_labels(t, block, true);
}

CHECK(despeckle_matches_oracle) {
    for (unsigned round = 0; round < (t->small ? 1 : 20) * t->effort; round++) {
        plane ink = mask_for_round(t, round);
        bool is_light = random_bits(t) & 1;
        uint32_t channels = samples_builds(t) ? 1 : random_between(t, 1, 4);
        pt_type type = samples_builds(t) ? PT_U8 : round % PT_TYPE_COUNT;
        unsigned most = random_between(t, 1, 30);
        double level = is_light ? 100 : 3, paper = 103 - level;
        check_case(t, "%d x %d, %u channels of %s", (int)ink.width, (int)ink.height, channels,
                   pt_type_name(type));
        picture page = mask_picture(t, ink, channels, type, level, paper);
        pt_chain *chain = check_chain(t, "despeckle --max-area %u --objects %s", most,
                                      is_light ? "light" : "dark");
        plane kept = flood(t, ink, 1, true);
        /* A page of one colour has no specks. */
        if (memchr(flood(t, ink, 0, true).values, 1, ink.width * ink.height * sizeof(uint32_t)))
            keep_objects(t, kept, most + 1, UINT64_MAX, false);
        picture expected = mask_picture(t, kept, channels, type, level, paper);
        check_same(t, check_run(t, chain, check_input(t, &page, 1)).frames, &expected);
        check_clean_up(t);
    }
}
