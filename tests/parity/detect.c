#include <glib.h>
#include <inttypes.h>

#include "base/sizes.h"
#include "detect/models.h"
#include "detect/search/pyramid.h"
#include "detect_oracle.h"

typedef struct recipe {
    int width, height;
    bool lbp, tilted;
    int stages, trees, nodes; /* the last two at most */
    double bar;               /* the stages' threshold; leaves lie between -1 and 1 */
    enum { ANY_LEAVES, TIED_LEAVES, VAST_LEAVES } leaves;
} recipe;

static int pick(check *t, int low, int high) {
    return (int)random_between(t, (uint64_t)low, (uint64_t)high);
}

static double signed_unit(check *t) {
    return 2 * random_unit(t) - 1;
}

/* Rectangles of one size, whose weights cancel, so that either side of a node is taken. */
static void write_feature(check *t, GString *xml, const recipe *model) {
    int width = model->width, height = model->height, side = (int)pt_min(width, height);
    if (model->lbp) {
        int a = pick(t, 1, width / 3), b = pick(t, 1, height / 3), x = pick(t, 0, width - 3 * a);
        g_string_append_printf(xml, "<_><rect>%d %d %d %d</rect></_>\n", x,
                               pick(t, 0, height - 3 * b), a, b);
        return;
    }
    bool tilted = model->tilted && pick(t, 0, 1);
    int a = pick(t, 1, tilted ? side - 1 : width), b = pick(t, 1, tilted ? side - a : height);
    int count = pick(t, 2, 3);
    double weight = pick(t, 0, 1) ? 1 : 0.5 + random_unit(t);
    g_string_append(xml, "<_><rects>");
    for (int i = 0; i < count; i++) {
        int x = pick(t, tilted ? b : 0, width - a), y = pick(t, 0, height - b - (tilted ? a : 0));
        g_string_append_printf(xml, "<_>%d %d %d %d %.9g</_>", x, y, a, b,
                               i ? weight : (1 - count) * weight);
    }
    g_string_append_printf(xml, "</rects><tilted>%d</tilted></_>\n", tilted);
}

enum { FEATURES = 24, MOST_NODES = 5 };

static void write_tree(check *t, GString *xml, const recipe *model) {
    int nodes = pick(t, 1, model->nodes), links[2 * MOST_NODES] = {0}, leaf = 0;
    for (int node = 1; node < nodes;) {
        int slot = pick(t, 0, 2 * node - 1);
        if (!links[slot])
            links[slot] = node++;
    }
    g_string_append(xml, "<_><internalNodes>");
    for (int node = 0; node < nodes; node++) {
        for (int slot = 2 * node; slot < 2 * node + 2; slot++)
            g_string_append_printf(xml, " %d", links[slot] ? links[slot] : leaf--);
        g_string_append_printf(xml, " %d", pick(t, 0, FEATURES - 1));
        for (int word = 0; model->lbp && word < 8; word++)
            g_string_append_printf(xml, " %" PRId32, (int32_t)random_bits(t));
        if (!model->lbp)
            g_string_append_printf(xml, " %.9g", pick(t, 0, 3) ? signed_unit(t) / 100 : 0);
    }
    g_string_append(xml, "</internalNodes><leafValues>");
    for (int i = 0; i <= nodes; i++) {
        double value = signed_unit(t);
        if (model->leaves == TIED_LEAVES) /* sums that meet a threshold of 0, or all but */
            value = (pick(t, 0, 2) - 1) * (pick(t, 0, 1) ? 1 : 0x1p-40);
        if (model->leaves == VAST_LEAVES) /* sums that doubles round */
            value = (pick(t, 0, 1) ? 1 : -1) * (pick(t, 0, 1) ? 0x1p70 : 1);
        g_string_append_printf(xml, " %.9g", value);
    }
    g_string_append(xml, "</leafValues></_>\n");
}

static const pt_detector *make_detector(check *t, const recipe *model) {
    GString *xml = g_string_new("<opencv_storage><cascade><stageType>BOOST</stageType>");
    g_string_append_printf(xml, "<featureType>%s</featureType><width>%d</width><height>%d</height>",
                           model->lbp ? "LBP" : "HAAR", model->width, model->height);
    g_string_append(xml, "<stages>");
    for (int stage = 0; stage < model->stages; stage++) {
        g_string_append_printf(xml, "<_><stageThreshold>%.9g</stageThreshold><weakClassifiers>",
                               model->leaves == TIED_LEAVES ? 1e-5F : model->bar);
        for (int trees = pick(t, 1, model->trees); trees > 0; trees--)
            write_tree(t, xml, model);
        g_string_append(xml, "</weakClassifiers></_>");
    }
    g_string_append(xml, "</stages><features>");
    for (int i = 0; i < FEATURES; i++)
        write_feature(t, xml, model);
    g_string_append(xml, "</features></cascade></opencv_storage>");
    pt_error *error = NULL;
    const pt_detector *detector = pt_detector_open(xml->str, xml->len, &error);
    g_string_free(xml, true);
    check_no_error(t, error);
    return detector;
}

/* Stretches of noise, of contrast near the limit of the variance rule, and of none. */
static picture make_scene(check *t, int width, int height) {
    picture scene = picture_new(t, pt_format_make(width, height, 1, PT_U8));
    static const int contrasts[] = {255, 34, 0, 255, 36};
    int stretch = pick(t, 20, 200), first = t->small ? 0 : pick(t, 0, 4);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            int contrast = contrasts[(first + x / stretch + y / 40) % 5];
            ((uint8_t *)scene.pixels)[y * width + x] = (uint8_t)(255 - pick(t, 0, contrast));
        }
    }
    return scene;
}

static void expect_boxes(check *t, pt_boxes actual, pt_boxes expected) {
    for (size_t i = 0; i < pt_min(actual.count, expected.count); i++) {
        const pt_box *a = &actual.at[i], *b = &expected.at[i];
        if (memcmp(a, b, sizeof *a) != 0)
            check_fail(t, "box %zu of %zu is %d,%d %d wide; of the oracle's %zu, %d,%d %d wide", i,
                       actual.count, (int)a->x, (int)a->y, (int)a->width, expected.count, (int)b->x,
                       (int)b->y, (int)b->width);
    }
    if (actual.count != expected.count)
        check_fail(t, "%zu boxes instead of %zu", actual.count, expected.count);
}

/* Returns how many boxes there were. */
static size_t compare_search(check *t, const pt_detector *detector, const pt_search *search,
                             const picture *scene) {
    pt_band luma = pt_band_new(t->queue, &scene->format, 0, scene->format.height);
    pt_band_write(t->queue, &luma, scene->pixels, scene->format.width);
    pt_boxes actual = pt_detect(t->queue, detector, search, &luma);
    pt_buffer_free(t->queue, &luma.buffer);
    check_finish(t);
    expect_boxes(t, actual, oracle_detect(t, &detector->model, search, scene));
    size_t count = actual.count;
    pt_boxes_free(&actual);
    return count;
}

static size_t compare_recipe(check *t, recipe model, pt_search search, int width, int height) {
    const pt_detector *detector = make_detector(t, &model);
    picture scene = make_scene(t, width, height);
    size_t count = compare_search(t, detector, &search, &scene);
    pt_detector_release(detector);
    check_clean_up(t);
    return count;
}

CHECK(detect_synthetic_cascades) {
    size_t boxes = 0;
    for (unsigned round = 0; round < (t->small ? 3 : 48 * t->effort); round++) {
        recipe model = {.lbp = round % 3 == 2, .tilted = round % 3 == 1, .bar = -0.4};
        model.width = pick(t, 4, t->small ? 6 : 30);
        model.height = pick(t, 4, t->small ? 6 : 30);
        model.stages = pick(t, t->small ? 3 : 1, t->small ? 3 : 6);
        model.trees = round % 5 == 4 ? 40 : 4;
        model.nodes = round % 2 ? MOST_NODES : 1;
        model.leaves = round % 7 == 5 ? TIED_LEAVES : round % 7 == 6 ? VAST_LEAVES : ANY_LEAVES;
        pt_search search = {.scale_factor = t->small ? 2 : 1.1 + random_unit(t)};
        bool wide = round % 4 == 0;
        int width = t->small ? 75 : pick(t, 30, wide ? 1000 : 120);
        int height = t->small ? 16 : pick(t, 30, wide ? 60 : 220);
        if (round % 4 == 3)
            search.min_neighbors = (uint32_t)pick(t, 1, 4);
        if (round % 5 == 3)
            search.batch_pixels = (uint64_t)pick(t, 1, 20000);
        for (int i = 0; round % 8 == 6 && i < 2; i++) {
            search.min_size[i] = (uint32_t)pick(t, 0, 40);
            search.max_size[i] = (uint32_t)pick(t, 20, 90);
        }
        check_case(t, "round %u: a %d x %d window on %d x %d", round, model.width, model.height,
                   width, height);
        boxes += compare_recipe(t, model, search, width, height);
    }
    EXPECT(t->small || boxes > 10000);
}

UNIT(detect_groups_sparse_and_dense_windows) {
    size_t groups = 0;
    for (unsigned round = 0; round < 60 * t->effort; round++) {
        recipe model = {.lbp = true, .stages = 2 + round % 9, .trees = 6, .nodes = 1};
        model.width = pick(t, 4, 30);
        model.height = pick(t, 4, 30);
        pt_search search = {.scale_factor = round % 2 ? 1.03 : 1.2, .min_neighbors = 1 + round % 4};
        check_case(t, "round %u", round);
        groups += compare_recipe(t, model, search, 70, 60);
    }
    EXPECT(groups > 100);
}

CHECK(detect_keeps_every_window) {
    recipe all = {6, 6, .lbp = true, .stages = 3, .trees = 2, .nodes = 1, .bar = -9};
    int side = t->small ? 40 : 600;
    size_t count = compare_recipe(t, all, (pt_search){.scale_factor = 2}, side, side);
    EXPECT(count > (size_t)(side - 16) * (side - 16) / 2);
}

CHECK(detect_extreme_shapes) {
    if (t->small)
        return;
    recipe model = {256, 256, .tilted = true, .stages = 2, .trees = 3, .nodes = 2, .bar = -1};
    check_case(t, "the largest window, which no device holds");
    compare_recipe(t, model, (pt_search){.scale_factor = 1.1}, 300, 290);
    model = (recipe){70, 60, .stages = 2, .trees = 3, .nodes = 2, .bar = -1};
    check_case(t, "a window that leaves room for few rows");
    compare_recipe(t, model, (pt_search){.scale_factor = 1.3}, 300, 200);
    model.width = model.height = 4;
    check_case(t, "a very wide image");
    compare_recipe(t, model, (pt_search){.scale_factor = 1.5}, 70001, 6);
    check_case(t, "large scales");
    compare_recipe(t, model, (pt_search){.scale_factor = 1.2, .min_size = {17, 17}}, 900, 500);
    check_case(t, "more layers than a batch takes");
    compare_recipe(t, model, (pt_search){.scale_factor = 1.004}, 23, 19);
    check_case(t, "an image smaller than the window");
    EXPECT(compare_recipe(t, model, (pt_search){.scale_factor = 1.1}, 3, 100) == 0);
}

static void compare_installed(void *user, const char *name, const char *path) {
    enum { WIDTH = 130, HEIGHT = 100 };
    check *t = user;
    check_case(t, "%s", name);
    pt_error *error = NULL;
    const pt_detector *whole = pt_models_load(path, &error);
    check_no_error(t, error);
    if (g_str_has_prefix(path, "/usr/share/opencv4")) /* as the manual says */
        EXPECT(pt_device_can_search(&(pt_device_info){.local_bytes = 32 * PT_KIB}, whole));
    picture scene = picture_new(t, pt_format_make(WIDTH, HEIGHT, 1, PT_U8));
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            picture_set(&scene, x, y, 0,
                        rint(100 * sin(x / 5.0) * cos(y / 7.0)) + pick(t, 100, 150));
    /* A whole model accepts next to nothing here, but its first stages do. */
    pt_detector shortened = *whole;
    shortened.model.stage_count = (uint32_t)pt_min(3, whole->model.stage_count);
    compare_search(t, &shortened, &(pt_search){.scale_factor = 1.4}, &scene);
    compare_search(t, whole, &(pt_search){.scale_factor = 1.4}, &scene);
    pt_detector_release(whole);
    check_clean_up(t);
}

static void count_model(void *user, const char *name, const char *path) {
    (void)name, (void)path;
    ++*(size_t *)user;
}

CHECK(detect_installed_models) {
    size_t count = 0;
    pt_models_list(count_model, &count);
    if (!count)
        check_skip(t, "no models: install opencv-data, or set PIXTALLY_MODEL_PATH");
    if (!t->small)
        pt_models_list(compare_installed, t);
}

static void expect_root(check *t, uint64_t spread) {
    if (pt_inverse_root_emulated(spread) != (float)(1 / sqrt((double)spread)))
        check_fail(t, "the emulated inverse root of %" PRIu64 " is off", spread);
}

UNIT(detect_emulated_root_equals_doubles) {
    for (int bits = 1; bits < 52; bits++)
        for (uint64_t near = 0; near < 3; near++)
            expect_root(t, ((uint64_t)1 << bits) + near - 1);
    for (unsigned round = 0; round < 50000 * t->effort; round++) {
        uint64_t bits = random_bits(t);
        expect_root(t, 1 + (bits >> pick(t, 13, 63)));
        /* Next to the middle between two floats, where the earlier roundings can decide. */
        double odd = 2 * pick(t, 1 << 23, (1 << 24) - 1) + 1, middle = ldexp(odd, -pick(t, 46, 49));
        expect_root(t, (uint64_t)llrint(1 / (middle * middle)));
    }
}

UNIT(detect_digest_depends_on_every_byte_and_on_the_earlier_one) {
    uint8_t bytes[300] = {0};
    const pt_digest none = {0}, zeros = pt_digest_of(none, bytes, sizeof bytes);
    EXPECT(pt_digest_equal(zeros, pt_digest_of(none, bytes, sizeof bytes)));
    EXPECT(!pt_digest_equal(zeros, pt_digest_of(none, bytes, sizeof bytes - 1)));
    EXPECT(!pt_digest_equal(zeros, pt_digest_of((pt_digest){{0, 1}}, bytes, sizeof bytes)));
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = 1;
        EXPECT(!pt_digest_equal(zeros, pt_digest_of(none, bytes, sizeof bytes)));
        bytes[i] = 0;
    }
}
