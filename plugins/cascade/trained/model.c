#include "cascade/trained/model.h"

#include "base/sizes.h"

const trained_kind trained_plane_kinds[] = {
    {"channel", 0, 0}, {"blur", 1, 1}, {"min", 1, 1}, {"max", 1, 1}, {"distance", 2, 0}, {0},
};

const trained_kind trained_feature_kinds[] = {
    {"level", 1, 0},     {"difference", 2, 0}, {"between", 3, 0},
    {"slope", 1, 1},     {"valley", 1, 1},     {"ridge", 1, 1},
    {"dark-line", 2, 2}, {"light-line", 2, 2}, {0},
};

const char *const trained_channel_names[] = {"luma", "red-green", "blue-green", NULL};

static void need_planes(trained_model *model, const trained_kind *kind, const uint32_t *from,
                        uint32_t step, uint32_t margin, uint32_t stage) {
    for (uint32_t i = 0; i < kind->planes; i++) {
        trained_plane *plane = &model->planes[from[i]];
        plane->margin = pt_max(plane->margin, margin + (i ? 0 : kind->steps * step));
        plane->stage = pt_min(plane->stage, stage);
    }
}

static void find_first_uses(trained_model *model) {
    for (uint32_t i = 0; i < model->feature_count; i++)
        model->features[i].stage = model->stage_count;
    for (uint32_t stage = model->stage_count; stage-- > 0;)
        for (uint32_t i = model->stages[stage].first_tree; i < model->stages[stage].end_tree; i++)
            for (uint32_t node = 1; node < TRAINED_LEAVES; node++)
                if (model->trees[i].thresholds[node] != INT8_MAX)
                    model->features[model->trees[i].features[node]].stage = stage;
}

void trained_model_link(trained_model *model) {
    find_first_uses(model);
    for (uint32_t i = 0; i < model->plane_count; i++) {
        model->planes[i].margin = 0;
        model->planes[i].stage = model->stage_count;
    }
    for (uint32_t i = 0; i < model->feature_count; i++) {
        const trained_feature *feature = &model->features[i];
        need_planes(model, &trained_feature_kinds[feature->kind], feature->from, feature->step, 0,
                    feature->stage);
    }
    model->reach = 0;
    for (uint32_t i = model->plane_count; i-- > 0;) {
        const trained_plane *plane = &model->planes[i];
        need_planes(model, &trained_plane_kinds[plane->kind], plane->from, plane->step,
                    plane->margin, plane->stage);
        model->reach = pt_max(model->reach, plane->margin);
    }
}

static void prune_features(trained_model *model) {
    uint16_t numbers[TRAINED_MAX_CANDIDATES] = {0};
    uint32_t kept = 0;
    for (uint32_t i = 0; i < model->feature_count; i++)
        if (model->features[i].stage < model->stage_count) {
            numbers[i] = (uint16_t)kept;
            model->features[kept++] = model->features[i];
        }
    model->feature_count = pt_max(kept, 1);
    for (uint32_t i = 0; i < model->tree_count; i++)
        for (uint32_t node = 1; node < TRAINED_LEAVES; node++)
            model->trees[i].features[node] = numbers[model->trees[i].features[node]];
}

static void prune_planes(trained_model *model) {
    uint32_t numbers[TRAINED_MAX_PLANES] = {0}, kept = 0;
    model->source_count = 0;
    for (uint32_t i = 0; i < model->plane_count; i++) {
        trained_plane plane = model->planes[i];
        /* The differences of colours are scaled by luma. */
        if (plane.stage == model->stage_count && (i || plane.channel != TRAINED_LUMA))
            continue;
        for (size_t k = 0; k < PT_COUNT(plane.from); k++)
            plane.from[k] = numbers[plane.from[k]];
        model->source_count += plane.kind == TRAINED_CHANNEL;
        numbers[i] = kept;
        model->planes[kept++] = plane;
    }
    if (!kept)
        kept = model->source_count = 1;
    model->plane_count = kept;
    for (uint32_t i = 0; i < model->feature_count; i++)
        for (size_t k = 0; k < PT_COUNT(model->features[i].from); k++)
            model->features[i].from[k] = numbers[model->features[i].from[k]];
}

void trained_model_prune(trained_model *model) {
    trained_model_link(model);
    prune_features(model);
    prune_planes(model);
    if (model->source_count == 1 && model->planes[0].channel == TRAINED_LUMA)
        model->channels = 1;
    trained_model_link(model);
}

trained_probe trained_probe_of(const trained_feature *feature, size_t pitch, size_t plane_step) {
    /* A diagonal step is about as long as a straight one. */
    int32_t step = (int32_t)feature->step, slant = (7 * step + 5) / 10, row = (int32_t)pitch;
    trained_probe probe = {.ways = {step, step * row, slant * (row + 1), slant * (row - 1)},
                           .offset = (int16_t)feature->offset,
                           .shift = (uint8_t)feature->shift,
                           .kind = (uint8_t)feature->kind};
    for (size_t i = 0; i < PT_COUNT(probe.planes); i++)
        probe.planes[i] = (int32_t)(feature->from[i] * plane_step);
    return probe;
}

void trained_tree_set_leaf(trained_tree *tree, uint32_t node, int8_t score) {
    if (node >= TRAINED_LEAVES) {
        tree->leaves[node - TRAINED_LEAVES] = score;
        return;
    }
    tree->thresholds[node] = INT8_MAX;
    trained_tree_set_leaf(tree, 2 * node, score);
    trained_tree_set_leaf(tree, 2 * node + 1, score);
}

trained_walk trained_walk_of(const trained_tree *tree, const uint32_t *places) {
    trained_walk walk = {0};
    for (uint32_t node = 1; node < TRAINED_LEAVES; node++)
        if (tree->thresholds[node] != INT8_MAX)
            walk.places[node] = places[tree->features[node]];
    memcpy(walk.thresholds, tree->thresholds, sizeof walk.thresholds);
    memcpy(walk.leaves, tree->leaves, sizeof walk.leaves);
    return walk;
}

static int32_t as_score(double score) {
    return (int32_t)fmin(fmax(score, -INT16_MAX), INT16_MAX);
}

trained_exits trained_exits_of(const trained_model *model, uint32_t stage, double sensitivity) {
    double shift = rint(sensitivity * TRAINED_SCORE_UNIT);
    if (stage + 1 == model->stage_count)
        return (trained_exits){as_score(1 - shift), as_score(-shift)};
    trained_exits exits = model->stages[stage].exits;
    return (trained_exits){as_score(exits.reject - fmax(shift, 0)),
                           as_score(exits.accept - fmin(shift, 0))};
}
