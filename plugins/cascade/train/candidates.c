#include "cascade/train/candidates.h"

#include "base/sizes.h"

/* The planes that can be made of a source. Each is named for the last step that it takes, so BLUR_4
 * is blurred at steps of 1, 2 and 4. TEXTURE is the distance from the first blur, and GRAIN its
 * least nearby, which tells a rough ground from a clean one. */
typedef enum plane_name {
    SOURCE,
    BLUR_1,
    BLUR_2,
    BLUR_4,
    BLUR_8,
    BLUR_16,
    MIN_2,
    MIN_4,
    MIN_8,
    MAX_2,
    MAX_4,
    MAX_8,
    TEXTURE,
    TEXTURE_1,
    TEXTURE_2,
    TEXTURE_4,
    GRAIN_8,
    GRAIN_16,
    PLANE_NAMES,
} plane_name;

typedef struct recipe {
    uint32_t kind;
    plane_name from[3];
    uint32_t step;
} recipe;

static const recipe plane_recipes[PLANE_NAMES] = {
    [BLUR_1] = {TRAINED_BLUR, {SOURCE}, 1},
    [BLUR_2] = {TRAINED_BLUR, {BLUR_1}, 2},
    [BLUR_4] = {TRAINED_BLUR, {BLUR_2}, 4},
    [BLUR_8] = {TRAINED_BLUR, {BLUR_4}, 8},
    [BLUR_16] = {TRAINED_BLUR, {BLUR_8}, 16},
    [MIN_2] = {TRAINED_MIN, {BLUR_1}, 2},
    [MIN_4] = {TRAINED_MIN, {MIN_2}, 4},
    [MIN_8] = {TRAINED_MIN, {MIN_4}, 8},
    [MAX_2] = {TRAINED_MAX, {BLUR_1}, 2},
    [MAX_4] = {TRAINED_MAX, {MAX_2}, 4},
    [MAX_8] = {TRAINED_MAX, {MAX_4}, 8},
    [TEXTURE] = {TRAINED_DISTANCE, {SOURCE, BLUR_1}, 1},
    [TEXTURE_1] = {TRAINED_BLUR, {TEXTURE}, 1},
    [TEXTURE_2] = {TRAINED_BLUR, {TEXTURE_1}, 2},
    [TEXTURE_4] = {TRAINED_BLUR, {TEXTURE_2}, 4},
    [GRAIN_8] = {TRAINED_MIN, {TEXTURE_4}, 8},
    [GRAIN_16] = {TRAINED_MIN, {GRAIN_8}, 16},
};

/* The most useful come first, as each of many bands has room for the first few only. */
static const recipe feature_recipes[] = {
    {TRAINED_LEVEL, {SOURCE}, 1},
    {TRAINED_LEVEL, {BLUR_1}, 1},
    {TRAINED_LEVEL, {BLUR_2}, 1},
    {TRAINED_LEVEL, {BLUR_4}, 1},
    {TRAINED_DIFFERENCE, {BLUR_1, BLUR_4}, 1},
    {TRAINED_DIFFERENCE, {BLUR_1, BLUR_8}, 1},
    {TRAINED_LEVEL, {BLUR_8}, 1},
    {TRAINED_SLOPE, {BLUR_1}, 2},
    /* The differences of colours have no more than those. */
    {TRAINED_DIFFERENCE, {SOURCE, BLUR_2}, 1},
    {TRAINED_DIFFERENCE, {BLUR_2, BLUR_8}, 1},
    {TRAINED_VALLEY, {BLUR_1}, 3},
    {TRAINED_RIDGE, {BLUR_1}, 3},
    {TRAINED_VALLEY, {BLUR_2}, 6},
    {TRAINED_RIDGE, {BLUR_2}, 6},
    {TRAINED_SLOPE, {BLUR_2}, 3},
    {TRAINED_DIFFERENCE, {BLUR_1, BLUR_2}, 1},
    {TRAINED_DIFFERENCE, {BLUR_2, BLUR_4}, 1},
    {TRAINED_DIFFERENCE, {SOURCE, BLUR_1}, 1},
    {TRAINED_DIFFERENCE, {SOURCE, BLUR_4}, 1},
    {TRAINED_DIFFERENCE, {SOURCE, BLUR_8}, 1},
    {TRAINED_DIFFERENCE, {BLUR_4, BLUR_8}, 1},
    {TRAINED_SLOPE, {SOURCE}, 1},
    {TRAINED_SLOPE, {BLUR_4}, 4},
    {TRAINED_VALLEY, {BLUR_1}, 1},
    {TRAINED_RIDGE, {BLUR_1}, 1},
    {TRAINED_VALLEY, {BLUR_2}, 3},
    {TRAINED_RIDGE, {BLUR_2}, 3},
    {TRAINED_VALLEY, {BLUR_4}, 10},
    {TRAINED_RIDGE, {BLUR_4}, 10},
    {TRAINED_LEVEL, {TEXTURE_2}, 1},
    {TRAINED_LEVEL, {TEXTURE_4}, 1},
    {TRAINED_BETWEEN, {BLUR_1, MIN_4, MAX_4}, 1},
    {TRAINED_BETWEEN, {SOURCE, MIN_4, MAX_4}, 1},
    {TRAINED_BETWEEN, {SOURCE, MIN_2, MAX_2}, 1},
    {TRAINED_BETWEEN, {BLUR_2, MIN_4, MAX_4}, 1},
    {TRAINED_DIFFERENCE, {BLUR_1, MIN_2}, 1},
    {TRAINED_DIFFERENCE, {BLUR_1, MAX_2}, 1},
    {TRAINED_DIFFERENCE, {BLUR_1, MIN_4}, 1},
    {TRAINED_DIFFERENCE, {BLUR_1, MAX_4}, 1},
    {TRAINED_DIFFERENCE, {MAX_4, MIN_4}, 1},
    {TRAINED_LEVEL, {MIN_2}, 1},
    {TRAINED_LEVEL, {MAX_2}, 1},
    {TRAINED_LEVEL, {MIN_4}, 1},
    {TRAINED_LEVEL, {MAX_4}, 1},
    {TRAINED_DARK_LINE, {SOURCE, BLUR_2}, 1},
    {TRAINED_LIGHT_LINE, {SOURCE, BLUR_2}, 1},
    {TRAINED_DARK_LINE, {BLUR_1, BLUR_4}, 3},
    {TRAINED_LIGHT_LINE, {BLUR_1, BLUR_4}, 3},
    {TRAINED_DARK_LINE, {BLUR_2, BLUR_8}, 6},
    {TRAINED_LIGHT_LINE, {BLUR_2, BLUR_8}, 6},
    {TRAINED_VALLEY, {BLUR_1}, 6},
    {TRAINED_RIDGE, {BLUR_1}, 6},
    {TRAINED_VALLEY, {BLUR_2}, 12},
    {TRAINED_RIDGE, {BLUR_2}, 12},
    {TRAINED_SLOPE, {BLUR_8}, 8},
    {TRAINED_VALLEY, {BLUR_8}, 16},
    {TRAINED_RIDGE, {BLUR_8}, 16},
    {TRAINED_BETWEEN, {BLUR_1, MIN_8, MAX_8}, 1},
    {TRAINED_DIFFERENCE, {BLUR_1, MIN_8}, 1},
    {TRAINED_DIFFERENCE, {BLUR_1, MAX_8}, 1},
    {TRAINED_LEVEL, {BLUR_16}, 1},
    {TRAINED_DIFFERENCE, {BLUR_1, BLUR_16}, 1},
    {TRAINED_DIFFERENCE, {BLUR_2, BLUR_16}, 1},
    {TRAINED_DIFFERENCE, {BLUR_4, BLUR_16}, 1},
    {TRAINED_DIFFERENCE, {BLUR_8, BLUR_16}, 1},
    {TRAINED_LEVEL, {GRAIN_8}, 1},
    {TRAINED_LEVEL, {GRAIN_16}, 1},
    {TRAINED_LEVEL, {MIN_8}, 1},
    {TRAINED_LEVEL, {MAX_8}, 1},
    {TRAINED_BETWEEN, {SOURCE, MIN_8, MAX_8}, 1},
};

#define COLOR_FEATURES 8

/* The planes of one source that a model has so far. */
typedef struct source_planes {
    trained_model *model;
    uint32_t numbers[PLANE_NAMES];
} source_planes;

static uint32_t plane_named(source_planes *made, plane_name name) {
    if (name == SOURCE || made->numbers[name])
        return made->numbers[name];
    const recipe *how = &plane_recipes[name];
    trained_plane plane = {.kind = how->kind, .step = how->step};
    for (uint32_t i = 0; i < trained_plane_kinds[how->kind].planes; i++)
        plane.from[i] = plane_named(made, how->from[i]);
    made->model->planes[made->model->plane_count] = plane;
    return made->numbers[name] = made->model->plane_count++;
}

static void add_features(source_planes *made, size_t count) {
    for (const recipe *how = feature_recipes; how < feature_recipes + count; how++) {
        trained_feature feature = {.kind = how->kind, .step = how->step};
        for (uint32_t i = 0; i < trained_feature_kinds[how->kind].planes; i++)
            feature.from[i] = plane_named(made, how->from[i]);
        made->model->features[made->model->feature_count++] = feature;
    }
}

void train_choose_sources(trained_model *model, pt_color color, uint32_t channels) {
    memset(model, 0, sizeof *model);
    model->channels = model->source_count = model->plane_count = channels;
    bool has_luma = color == PT_RGB || channels == 1;
    for (uint32_t i = 0; i < channels; i++)
        model->planes[i].channel = has_luma ? TRAINED_LUMA + i : i;
}

void train_add_candidates(trained_model *model) {
    /* Each band also has its difference from the one before, as in a vegetation index. */
    bool has_bands = model->planes[0].channel != TRAINED_LUMA;
    size_t most =
        pt_min(TRAINED_MAX_CANDIDATES / model->source_count - 1, PT_COUNT(feature_recipes));
    uint32_t previous = 0;
    for (uint32_t i = 0; i < model->source_count; i++) {
        source_planes made = {model, {[SOURCE] = i}};
        add_features(&made, i && !has_bands ? COLOR_FEATURES : most);
        if (i && has_bands)
            model->features[model->feature_count++] = (trained_feature){
                .kind = TRAINED_DIFFERENCE, .from = {made.numbers[BLUR_1], previous}, .step = 1};
        previous = made.numbers[BLUR_1];
    }
    trained_model_link(model);
}
