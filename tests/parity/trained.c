/* Random trained cascades against an oracle that makes whole planes and walks one tree at a time.
 */
#include "harness/harness.h"

#include "base/sizes.h"
#include "cascade/trained/contrast.h"

#include <glib.h>

/* The planes of a whole image, with a margin that is mirrored from it. */
typedef struct planes {
    int64_t margin, width, height;
    int *levels;
    bool *missing;
} planes;

static int *level_at(const planes *all, uint32_t plane, int64_t x, int64_t y) {
    x = CLAMP(x + all->margin, 0, all->width - 1);
    y = CLAMP(y + all->margin, 0, all->height - 1);
    return &all->levels[(plane * all->height + y) * all->width + x];
}

static uint64_t reflect(int64_t at, uint64_t size) {
    uint64_t turn = (uint64_t)(at + 1000 * (int64_t)size) % (2 * size);
    return turn < size ? turn : 2 * size - 1 - turn;
}

static float amount_at(const picture *image, uint64_t x, uint64_t y, uint32_t channel) {
    const pt_format *format = &image->format;
    if (format->alpha && (float)picture_get(image, x, y, format->channels - 1) == 0)
        return NAN;
    if (channel < TRAINED_LUMA || format->color != PT_RGB)
        return (float)picture_get(image, x, y, channel < TRAINED_LUMA ? channel : 0);
    float r = (float)picture_get(image, x, y, 0), g = (float)picture_get(image, x, y, 1);
    float b = (float)picture_get(image, x, y, 2);
    return channel == TRAINED_RED_GREEN ? r - g
           : channel == TRAINED_BLUE_GREEN
               ? b - g
               : 9798 / 32768.F * r + 19235 / 32768.F * g + 3735 / 32768.F * b;
}

static int source_level(const planes *all, const picture *image, trained_source source, int64_t x,
                        int64_t y) {
    uint64_t column = reflect(x, image->format.width), row = reflect(y, image->format.height);
    float amount = amount_at(image, column, row, source.channel);
    all->missing[row * image->format.width + column] |= !isfinite(amount);
    if (!isfinite(amount))
        return (int)source.base;
    return (int)(fminf(fmaxf((amount - source.origin) * source.gain + source.base, 0), 4095) +
                 0.5F);
}

static int derived_level(const planes *all, const trained_plane *plane, int64_t x, int64_t y) {
    if (plane->kind == TRAINED_DISTANCE)
        return MIN(
            4 * abs(*level_at(all, plane->from[0], x, y) - *level_at(all, plane->from[1], x, y)),
            4095);
    int sum = 8, least = 4095, most = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int64_t step = plane->step;
            int level = *level_at(all, plane->from[0], x + dx * step, y + dy * step);
            sum += level * (2 - abs(dx)) * (2 - abs(dy));
            least = MIN(least, level);
            most = MAX(most, level);
        }
    return plane->kind == TRAINED_BLUR ? sum / 16 : plane->kind == TRAINED_MIN ? least : most;
}

static planes make_planes(check *t, const trained_fit *fit, const picture *image) {
    const trained_model *model = fit->model;
    int64_t margin = model->reach, width = image->format.width, height = image->format.height;
    planes all = {.margin = margin, .width = width + 2 * margin, .height = height + 2 * margin};
    all.levels = check_alloc(t, model->plane_count * all.width * all.height, sizeof(int));
    all.missing = check_alloc(t, width * height, sizeof(bool));
    for (uint32_t i = 0; i < model->plane_count; i++)
        for (int64_t y = -margin; y < height + margin; y++)
            for (int64_t x = -margin; x < width + margin; x++)
                *level_at(&all, i, x, y) = i < model->source_count
                                               ? source_level(&all, image, fit->sources[i], x, y)
                                               : derived_level(&all, &model->planes[i], x, y);
    return all;
}

static int directed_value(const planes *all, const trained_feature *feature, int64_t x, int64_t y) {
    int64_t step = feature->step, slant = (7 * step + 5) / 10;
    const int64_t ways[4][2] = {{step, 0}, {0, step}, {slant, slant}, {-slant, slant}};
    int least = INT_MAX, most = INT_MIN;
    for (size_t way = 0; way < 4; way++) {
        int on[5];
        for (int i = 0; i < 5; i++)
            on[i] = *level_at(all, feature->from[0], x + (i - 2) * ways[way][0],
                              y + (i - 2) * ways[way][1]);
        int value = feature->kind == TRAINED_SLOPE ? abs(on[3] - on[1])
                    : feature->kind <= TRAINED_RIDGE
                        ? on[1] - 2 * on[2] + on[3]
                        : (on[0] + on[1] + on[2] + on[3] + on[4] -
                           5 * *level_at(all, feature->from[1], x, y)) >>
                              1;
        least = MIN(least, value);
        most = MAX(most, value);
    }
    return feature->kind == TRAINED_RIDGE || feature->kind == TRAINED_DARK_LINE ? least : most;
}

static int value_of(const planes *all, const trained_feature *feature, int64_t x, int64_t y) {
    int a = *level_at(all, feature->from[0], x, y), b = *level_at(all, feature->from[1], x, y);
    int c = *level_at(all, feature->from[2], x, y);
    return feature->kind == TRAINED_LEVEL        ? a
           : feature->kind == TRAINED_DIFFERENCE ? a - b
           : feature->kind == TRAINED_BETWEEN    ? 64 * (2 * a - b - c) / (abs(b - c) + 32)
                                                 : directed_value(all, feature, x, y);
}

static int byte_of(const planes *all, const trained_feature *feature, int64_t x, int64_t y) {
    int scaled = (value_of(all, feature, x, y) - feature->offset) >> feature->shift;
    return CLAMP(scaled, -128, 127);
}

/* Counts the pixel into `rows`, which are those of --stats. */
static bool judge(const trained_model *model, const planes *all, int64_t x, int64_t y, int shift,
                  uint64_t (*rows)[5]) {
    int score = 0;
    for (uint32_t stage = 0;; stage++) {
        for (uint32_t i = model->stages[stage].first_tree; i < model->stages[stage].end_tree; i++) {
            const trained_tree *tree = &model->trees[i];
            uint32_t node = 1;
            while (node < 16)
                node = 2 * node + (byte_of(all, &model->features[tree->features[node]], x, y) >
                                   tree->thresholds[node]);
            score += tree->leaves[node - 16];
        }
        trained_exits exits = model->stages[stage].exits;
        bool is_last = stage + 1 == model->stage_count;
        if (is_last ? score + shift > 0 : score + MIN(shift, 0) > exits.accept) {
            for (; stage < model->stage_count; stage++)
                rows[stage][4]++;
            return true;
        }
        if (is_last || score + MAX(shift, 0) < exits.reject)
            return false;
        rows[stage][3]++;
    }
}

static uint32_t below(check *t, uint64_t end) {
    return (uint32_t)random_between(t, 0, end - 1);
}

static void add_random_planes(check *t, trained_model *model, const pt_format *format) {
    model->channels = model->source_count = format->channels - format->alpha;
    bool has_luma = model->channels == 1 || (format->color == PT_RGB && below(t, 3));
    for (uint32_t i = 0; i < model->source_count; i++)
        model->planes[i] = (trained_plane){.channel = has_luma ? TRAINED_LUMA + i : i,
                                           .light_background = below(t, 2)};
    model->plane_count = model->source_count + 5;
    for (uint32_t i = model->source_count; i < model->plane_count; i++)
        model->planes[i] = (trained_plane){.kind = 1 + below(t, 4),
                                           .from = {below(t, i), below(t, i)},
                                           .step = 1U << below(t, t->small ? 2 : 5)};
    model->feature_count = 9;
    for (uint32_t i = 0; i < model->feature_count; i++) {
        trained_feature *feature = &model->features[i];
        *feature = (trained_feature){
            .kind = i % 8, .step = 1 + below(t, t->small ? 2 : 7), .shift = (int32_t)below(t, 8)};
        for (uint32_t k = 0; k < trained_feature_kinds[feature->kind].planes; k++)
            feature->from[k] = below(t, model->plane_count);
    }
    trained_model_link(model);
}

/* Offsets and thresholds are some pixels' own values, so that splits go both ways. */
static void add_random_trees(check *t, trained_model *model, const planes *all,
                             const pt_format *format) {
    for (uint32_t i = 0; i < model->feature_count; i++)
        model->features[i].offset =
            value_of(all, &model->features[i], below(t, format->width), below(t, format->height));
    model->stage_count = t->small ? 4 : 1 + below(t, 6);
    for (uint32_t stage = 0; stage < model->stage_count; stage++) {
        trained_exits exits = {-(int32_t)below(t, 200), (int32_t)below(t, 200)};
        uint32_t first = model->tree_count;
        model->tree_count += 1 + below(t, stage + 1);
        model->stages[stage] = (trained_stage){first, model->tree_count, exits};
    }
    for (trained_tree *tree = model->trees; tree < model->trees + model->tree_count; tree++) {
        for (uint32_t node = 0; node < 16; node++) {
            tree->features[node] = (uint16_t)below(t, model->feature_count);
            int byte = byte_of(all, &model->features[tree->features[node]], below(t, format->width),
                               below(t, format->height));
            tree->thresholds[node] = (int8_t)MIN(byte, 126);
            tree->leaves[node] = (int8_t)((int)below(t, 255) - 127);
        }
        trained_tree_set_leaf(tree, 1 + below(t, 31), 5);
    }
}

/* The classes of a histogram have checks of their own, so the oracle takes the scale as given. */
static trained_fit scale_on_cpu(check *t, const trained_model *model, const picture *image) {
    pt_context *context = pt_context_new(NULL);
    EXPECT(pt_context_set(context, "device", "cpu", NULL));
    pt_queue *queue = pt_queue_open(context, NULL);
    pt_meaning meaning = {.size = sizeof meaning};
    trained_fit fit;
    EXPECT(trained_fit_open(&fit, model, &image->format, &meaning, NULL));
    trained_contrast contrast;
    trained_contrast_open(&contrast, queue, &fit, &meaning);
    pt_band band =
        pt_band_from(queue, &image->format, image->pixels, pt_format_row_bytes(&image->format));
    do
        trained_contrast_add(&contrast, &band);
    while (!trained_contrast_end_pass(&contrast) && !pt_queue_failed(queue));
    EXPECT(!pt_queue_failed(queue));
    trained_fit_scale(&fit, contrast.classes);
    pt_buffer_free(queue, &band.buffer);
    pt_queue_close(&queue);
    pt_context_free(&context);
    return fit;
}

static void check_random_model(check *t, pt_format format, texture look) {
    picture image = picture_random(t, format, look);
    trained_model *model = check_alloc(t, 1, sizeof *model);
    add_random_planes(t, model, &format);
    trained_fit fit = scale_on_cpu(t, model, &image);
    planes all = make_planes(t, &fit, &image);
    add_random_trees(t, model, &all, &format);

    int shift = 32 * ((int)below(t, 3) - 1);
    uint64_t rows[TRAINED_MAX_STAGES][5] = {0};
    picture mask = picture_new(t, pt_format_make(format.width, format.height, 1, PT_U8));
    for (uint64_t at = 0; at < format.width * format.height; at++)
        ((uint8_t *)mask.pixels)[at] = !all.missing[at] && judge(model, &all, at % format.width,
                                                                 at / format.width, shift, rows)
                                           ? 255
                                           : 0;
    for (uint32_t stage = 0; stage < model->stage_count; stage++) {
        rows[stage][0] = stage + 1;
        rows[stage][1] = rows[stage][3] + rows[stage][4];
        rows[stage][2] = model->stages[stage].end_tree;
    }

    char *json = trained_model_write(model, &(trained_accuracy){0}, NULL);
    for (int direct = 0; direct < 2 - t->small; direct++) {
        check_case(t, "%zu x %zu x %u %s, texture %d, direct %d", (size_t)format.width,
                   (size_t)format.height, format.channels, pt_type_name(format.type), look, direct);
        pt_chain *chain = check_chain(t, "cascade --sensitivity %g --strategy %s", shift / 128.0,
                                      direct ? "direct" : "auto");
        pt_filter *filter = pt_chain_filter(chain, 0);
        EXPECT(pt_filter_set(filter, "model", json, NULL) &&
               pt_filter_set(filter, "stats", "true", NULL));
        outcome result = check_run(t, chain, check_input(t, &image, 1));
        check_same(t, &result.frames[0], &mask);
        const gathered *stats = outcome_table(t, &result, "stats");
        EXPECT(stats->rows == model->stage_count);
        EXPECT(memcmp(stats->cells, rows, stats->rows * sizeof *rows) == 0);
    }
    pt_free(json);
    check_clean_up(t);
}

/* Each common type costs a device builds of the histogram, and all others share one set. */
CHECK(trained_random_models) {
    static const struct {
        uint32_t channels;
        pt_type type;
    } kinds[] = {{1, PT_U8},  {5, PT_U16}, {1, PT_F32}, {4, PT_I32}, {2, PT_F64}, {3, PT_I8},
                 {3, PT_U64}, {3, PT_U8},  {4, PT_U16}, {2, PT_I16}, {3, PT_F32}, {4, PT_U8}};
    size_t kind_count = pt_queue_device(t->queue) && t->effort == 1 ? 7 : PT_COUNT(kinds);
    if (t->small) {
        check_random_model(t, pt_format_make(35, 9, 2, PT_U8), TEXTURE_NOISE);
        return;
    }
    for (unsigned round = 0; round < 14 * t->effort; round++) {
        pt_format format = random_format(t, round % 14, kinds[round % kind_count].channels,
                                         kinds[round % kind_count].type);
        /* The oracle's margins make long thin images slow. */
        format.width = pt_min(format.width, format.height < 8 ? 8300 : 300);
        format.height = pt_min(format.height, format.width > 300 ? 2 : 150);
        check_random_model(t, format, (texture)random_between(t, TEXTURE_FEW, TEXTURE_EXTREME));
    }
}
