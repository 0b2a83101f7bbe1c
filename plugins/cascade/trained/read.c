/* Version 2 models from JSON. Each level puts its own place before an error from the level below.
 */
#include "cascade/trained/model.h"

#include <pixtally/host.h>

#include "cascade/fields.h"

#include <float.h>
#include <glib.h>

static bool require(const json_t *object, const char *key, pt_error **error) {
    return json_object_get(object, key) || pt_fail(error, PT_ERROR_DATA, "\"%s\" is missing", key);
}

static bool read_item(const json_t *array, size_t index, const char *what, int32_t low,
                      int32_t high, int32_t *value, pt_error **error) {
    const json_t *item = json_array_get(array, index);
    double number = json_number_value(item);
    if (!json_is_number(item) || number < low || number > high || number != floor(number))
        return pt_fail(error, PT_ERROR_DATA, "%s must be a whole number from %d to %d", what, low,
                       high);
    *value = (int32_t)number;
    return true;
}

static const trained_kind *read_kind(const json_t *object, const trained_kind *kinds,
                                     pt_error **error) {
    const char *name = json_string_value(json_object_get(object, "kind"));
    for (const trained_kind *kind = kinds; name && kind->name; kind++)
        if (strcmp(name, kind->name) == 0)
            return kind;
    GString *names = g_string_new(kinds->name);
    for (const trained_kind *kind = kinds + 1; kind->name; kind++)
        g_string_append_printf(names, kind[1].name ? ", %s" : " or %s", kind->name);
    pt_fail(error, PT_ERROR_DATA, "\"kind\" must be %s", names->str);
    g_string_free(names, true);
    return NULL;
}

/* What a plane or feature is made from: some of the first `planes`, and perhaps a step. */
static bool read_operands(const json_t *object, const trained_kind *kind, uint32_t planes,
                          uint32_t *from, uint32_t *step, pt_error **error) {
    const json_t *list = json_object_get(object, "from");
    if (!planes)
        return pt_fail(error, PT_ERROR_DATA, "the first plane must be a channel");
    if (json_array_size(list) != kind->planes)
        return pt_fail(error, PT_ERROR_DATA, "for the kind %s, \"from\" must list %u plane%s",
                       kind->name, kind->planes, kind->planes > 1 ? "s" : "");
    int32_t number = 0;
    for (uint32_t i = 0; i < kind->planes; i++) {
        if (!read_item(list, i, "a plane in \"from\"", 0, (int32_t)planes - 1, &number, error))
            return false;
        from[i] = (uint32_t)number;
    }
    if (!kind->steps && json_object_get(object, "step"))
        return pt_fail(error, PT_ERROR_DATA, "the kind %s has no \"step\"", kind->name);
    number = 1;
    bool valid = cascade_read_whole(object, "step", 1, TRAINED_MAX_REACH, &number, error);
    *step = (uint32_t)number;
    return valid;
}

static bool read_channel(const json_t *object, const trained_model *model, uint32_t *channel,
                         pt_error **error) {
    const char *name = json_string_value(json_object_get(object, "channel"));
    if (!name && model->channels == 1)
        return pt_fail(error, PT_ERROR_DATA, "in a model of one channel, \"channel\" must be luma");
    if (!name) {
        int32_t number = 0;
        bool valid =
            cascade_read_whole(object, "channel", 0, (int32_t)model->channels - 1, &number, error);
        *channel = (uint32_t)number;
        return valid;
    }
    uint32_t index = 0;
    while (trained_channel_names[index] && strcmp(name, trained_channel_names[index]) != 0)
        index++;
    *channel = TRAINED_LUMA + index;
    if (!trained_channel_names[index])
        return pt_fail(error, PT_ERROR_DATA,
                       "unknown channel \"%s\"; use a number from 0, luma, red-green or blue-green",
                       name);
    if (model->channels != 3 && (index || model->channels != 1))
        return pt_fail(error, PT_ERROR_DATA, "there is no %s where \"channels\" is %u", name,
                       model->channels);
    return !index || model->planes[0].channel == TRAINED_LUMA ||
           pt_fail(error, PT_ERROR_DATA, "%s needs luma as plane 0", name);
}

static bool read_source(json_t *object, trained_model *model, uint32_t index, pt_error **error) {
    static const char *const keys[] = {"kind", "channel", "background", "least_contrast",
                                       "dark", "light",   NULL};
    trained_plane *plane = &model->planes[index];
    if (index != model->source_count++)
        return pt_fail(error, PT_ERROR_DATA, "channels must come before all other planes");
    if (index == TRAINED_MAX_CHANNELS)
        return pt_fail(error, PT_ERROR_LIMIT, "at most %d planes may be channels",
                       TRAINED_MAX_CHANNELS);
    if (!cascade_check_keys(object, keys,
                            "kind, channel, background, least_contrast, dark and light", error) ||
        !require(object, "channel", error) ||
        !read_channel(object, model, &plane->channel, error) ||
        !cascade_read_real(object, "least_contrast", 0, 1000, &plane->least_contrast, error) ||
        !cascade_read_real(object, "dark", -FLT_MAX, FLT_MAX, &plane->dark, error) ||
        !cascade_read_real(object, "light", -FLT_MAX, FLT_MAX, &plane->light, error))
        return false;
    if (plane->light < plane->dark)
        return pt_fail(error, PT_ERROR_DATA, "\"light\" must be above \"dark\"");
    const json_t *background = json_object_get(object, "background");
    const char *side = background ? json_string_value(background) : "dark";
    plane->light_background = g_strcmp0(side, "light") == 0;
    return plane->light_background || g_strcmp0(side, "dark") == 0 ||
           pt_fail(error, PT_ERROR_DATA, "\"background\" must be dark or light");
}

static bool read_plane(json_t *object, trained_model *model, uint32_t index, pt_error **error) {
    static const char *const keys[] = {"kind", "from", "step", NULL};
    trained_plane *plane = &model->planes[index];
    const trained_kind *kind = read_kind(object, trained_plane_kinds, error);
    if (!kind)
        return false;
    plane->kind = (trained_plane_kind)(kind - trained_plane_kinds);
    if (plane->kind == TRAINED_CHANNEL)
        return read_source(object, model, index, error);
    return cascade_check_keys(object, keys, "kind, from and step", error) &&
           read_operands(object, kind, index, plane->from, &plane->step, error) &&
           (!(plane->step & (plane->step - 1)) ||
            pt_fail(error, PT_ERROR_DATA, "a plane's \"step\" must be a power of two"));
}

static bool read_feature(json_t *object, trained_model *model, uint32_t index, pt_error **error) {
    static const char *const keys[] = {"kind", "from", "step", "offset", "shift", NULL};
    trained_feature *feature = &model->features[index];
    if (!cascade_check_keys(object, keys, "kind, from, step, offset and shift", error))
        return false;
    const trained_kind *kind = read_kind(object, trained_feature_kinds, error);
    if (!kind)
        return false;
    feature->kind = (trained_feature_kind)(kind - trained_feature_kinds);
    return read_operands(object, kind, model->plane_count, feature->from, &feature->step, error) &&
           cascade_read_whole(object, "offset", -TRAINED_MAX_OFFSET, TRAINED_MAX_OFFSET,
                              &feature->offset, error) &&
           cascade_read_whole(object, "shift", 0, TRAINED_MAX_SHIFT, &feature->shift, error);
}

/* Reads item `index` of `parent`. */
static bool read_node(const json_t *parent, size_t index, const trained_model *model,
                      trained_tree *tree, uint32_t node, pt_error **error) {
    const json_t *split = json_array_get(parent, index);
    int32_t feature = 0, number = 0;
    if (!json_is_array(split)) {
        if (!read_item(parent, index, "a leaf", -INT8_MAX, INT8_MAX, &number, error))
            return false;
        trained_tree_set_leaf(tree, node, (int8_t)number);
        return true;
    }
    if (node >= TRAINED_LEAVES)
        return pt_fail(error, PT_ERROR_LIMIT, "a tree may be at most %d splits deep",
                       TRAINED_DEPTH);
    if (json_array_size(split) != 4)
        return pt_fail(error, PT_ERROR_DATA, "a split must be [feature, threshold, tree, tree]");
    if (!read_item(split, 0, "a feature", 0, (int32_t)model->feature_count - 1, &feature, error) ||
        !read_item(split, 1, "a threshold", INT8_MIN, INT8_MAX - 1, &number, error))
        return false;
    tree->features[node] = (uint16_t)feature;
    tree->thresholds[node] = (int8_t)number;
    return read_node(split, 2, model, tree, 2 * node, error) &&
           read_node(split, 3, model, tree, 2 * node + 1, error);
}

static bool read_stage(json_t *object, trained_model *model, uint32_t index, pt_error **error) {
    static const char *const keys[] = {"reject", "accept", "trees", NULL};
    trained_exits exits = {-INT16_MAX, INT16_MAX};
    if (!cascade_check_keys(object, keys, "reject, accept and trees", error) ||
        !cascade_read_whole(object, "reject", -INT16_MAX, INT16_MAX, &exits.reject, error) ||
        !cascade_read_whole(object, "accept", -INT16_MAX, INT16_MAX, &exits.accept, error))
        return false;
    if (index + 1 == model->stage_count &&
        (json_object_get(object, "reject") || json_object_get(object, "accept")))
        return pt_fail(
            error, PT_ERROR_DATA,
            "the last stage accepts scores above 0, and has no \"reject\" or \"accept\"");
    if (exits.reject > exits.accept + 1)
        return pt_fail(error, PT_ERROR_DATA,
                       "a score of %d is below \"reject\" and above \"accept\"", exits.accept + 1);
    const json_t *trees = cascade_read_list(object, "trees", TRAINED_MAX_TREES, error);
    if (!trees)
        return false;
    uint32_t first = model->tree_count, count = (uint32_t)json_array_size(trees);
    if (first + count > TRAINED_MAX_TREES)
        return pt_fail(error, PT_ERROR_LIMIT, "a model may have at most %d trees in all",
                       TRAINED_MAX_TREES);
    model->tree_count += count;
    model->stages[index] = (trained_stage){first, model->tree_count, exits};
    for (uint32_t i = 0; i < count; i++)
        if (!read_node(trees, i, model, &model->trees[first + i], 1, error))
            return pt_error_prefix(error, "tree %u: ", i + 1);
    return true;
}

/* Planes and features are counted from 0, as the model itself does, and stages from 1. */
typedef struct part {
    const char *key, *name;
    uint32_t first_number, most;
    bool (*read)(json_t *object, trained_model *model, uint32_t index, pt_error **error);
} part;

static bool read_part(const json_t *root, part what, trained_model *model, uint32_t *count,
                      pt_error **error) {
    const json_t *list = cascade_read_list(root, what.key, what.most, error);
    *count = (uint32_t)json_array_size(list);
    for (uint32_t i = 0; i < *count; i++)
        if (!what.read(json_array_get(list, i), model, i, error))
            return pt_error_prefix(error, "%s %u: ", what.name, i + what.first_number);
    return list != NULL;
}

static bool read_whole_model(json_t *root, trained_model *model, pt_error **error) {
    static const char *const keys[] = {"version",  "channels", "held_out", "planes",
                                       "features", "stages",   NULL};
    static const part planes = {"planes", "plane", 0, TRAINED_MAX_PLANES, read_plane};
    static const part features = {"features", "feature", 0, TRAINED_MAX_FEATURES, read_feature};
    static const part stages = {"stages", "stage", 1, TRAINED_MAX_STAGES, read_stage};
    int32_t channels = 1;
    if (!cascade_check_keys(root, keys, "version, channels, held_out, planes, features and stages",
                            error) ||
        !cascade_read_whole(root, "channels", 1, TRAINED_MAX_CHANNELS, &channels, error))
        return false;
    model->channels = (uint32_t)channels;
    if (!read_part(root, planes, model, &model->plane_count, error) ||
        !read_part(root, features, model, &model->feature_count, error) ||
        !read_part(root, stages, model, &model->stage_count, error))
        return false;
    trained_model_link(model);
    return model->reach <= TRAINED_MAX_REACH ||
           pt_fail(error, PT_ERROR_LIMIT, "the steps add up to %u pixels, but the limit is %d",
                   model->reach, TRAINED_MAX_REACH);
}

trained_model *trained_model_read(json_t *root, pt_error **error) {
    trained_model *model = pt_alloc_zeroed(1, sizeof *model, error);
    if (model && read_whole_model(root, model, error))
        return model;
    pt_free(model);
    return NULL;
}
