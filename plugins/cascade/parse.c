/* Models from JSON. Each level puts its own place before an error from the level below. */
#include "cascade/model.h"

#include <pixtally/format.h>
#include <pixtally/host.h>

#include "cascade/fields.h"
#include "cascade/trained/model.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define NEWEST_VERSION TRAINED_VERSION
#define MAX_DISTANCE 1000000

static bool read_channel(const json_t *tap, uint32_t *channel, pt_error **error) {
    const char *name = json_string_value(json_object_get(tap, "channel"));
    if (!name) {
        int32_t number = 0;
        bool valid = cascade_read_whole(tap, "channel", 0, PT_MAX_CHANNELS - 1, &number, error);
        *channel = (uint32_t)number;
        return valid;
    }
    for (uint32_t i = 0; cascade_channel_names[i]; i++)
        if (strcmp(name, cascade_channel_names[i]) == 0) {
            *channel = CASCADE_LUMA + i;
            return true;
        }
    return pt_fail(error, PT_ERROR_DATA,
                   "unknown channel \"%s\"; use a number from 0, luma, red, green, blue or alpha",
                   name);
}

static bool read_tap(json_t *object, model_tap *tap, pt_error **error) {
    static const char *const keys[] = {"dx", "dy", "channel", "weight", NULL};
    *tap = (model_tap){.weight = 1};
    return cascade_check_keys(object, keys, "dx, dy, channel and weight", error) &&
           cascade_read_whole(object, "dx", -MAX_DISTANCE, MAX_DISTANCE, &tap->dx, error) &&
           cascade_read_whole(object, "dy", -MAX_DISTANCE, MAX_DISTANCE, &tap->dy, error) &&
           read_channel(object, &tap->channel, error) &&
           cascade_read_real(object, "weight", -1e38, 1e38, &tap->weight, error);
}

static bool starts_with(const model_tap *taps, const model_tap *start, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (taps[i].dx != start[i].dx || taps[i].dy != start[i].dy ||
            taps[i].channel != start[i].channel || taps[i].weight != start[i].weight)
            return false;
    return true;
}

/* Keeps the taps that were just read, sharing those that repeat the stage before. */
static void keep_taps(cascade_model *model, uint32_t index, uint32_t count) {
    model_stage *stage = &model->stages[index];
    model_tap *taps = model->taps + model->tap_count;
    stage->first = model->tap_count;
    stage->count = count;
    if (index > 0 && stage[-1].count <= count &&
        starts_with(taps, model->taps + stage[-1].first, stage[-1].count)) {
        stage->first = stage[-1].first;
        memmove(taps, taps + stage[-1].count, (count - stage[-1].count) * sizeof *taps);
    }
    model->tap_count = stage->first + count;
}

static json_t *read_stage_head(json_t *object, model_stage *stage, pt_error **error) {
    static const char *const keys[] = {"threshold", "taps", NULL};
    stage->threshold = NAN;
    if (!cascade_check_keys(object, keys, "threshold and taps", error) ||
        !cascade_read_real(object, "threshold", -DBL_MAX, DBL_MAX, &stage->threshold, error))
        return NULL;
    if (!isnan(stage->threshold))
        return cascade_read_list(object, "taps", CASCADE_MAX_STAGE_TAPS, error);
    pt_fail(error, PT_ERROR_DATA, "\"threshold\" is missing");
    return NULL;
}

static bool read_stage(json_t *object, cascade_model *model, uint32_t index, pt_error **error) {
    const json_t *list = read_stage_head(object, &model->stages[index], error);
    if (!list)
        return pt_error_prefix(error, "stage %u: ", index + 1);
    uint32_t count = (uint32_t)json_array_size(list);
    model_tap *taps = pt_resize(model->taps, (size_t)model->tap_count + count, sizeof *taps, error);
    if (!taps)
        return false;
    model->taps = taps;
    for (uint32_t i = 0; i < count; i++)
        if (!read_tap(json_array_get(list, i), &taps[model->tap_count + i], error))
            return pt_error_prefix(error, "stage %u, tap %u: ", index + 1, i + 1);
    keep_taps(model, index, count);
    return true;
}

/* Comes first, as a newer model may have keys that are unknown here. */
static bool read_version(const json_t *root, int32_t *version, pt_error **error) {
    if (!cascade_read_whole(root, "version", 1, INT32_MAX, version, error))
        return false;
    return *version <= NEWEST_VERSION ||
           pt_fail(error, PT_ERROR_UNSUPPORTED,
                   "the model has version %d, but this Pixtally reads up to version %d; update it",
                   *version, NEWEST_VERSION);
}

static cascade_model *read_trained(json_t *root, const char *name, pt_error **error) {
    cascade_model *model = cascade_model_new(name, 0, error);
    if (model && (model->trained = trained_model_read(root, error)))
        return model;
    cascade_model_free(model);
    return NULL;
}

static cascade_model *read_model(json_t *root, const char *name, pt_error **error) {
    static const char *const keys[] = {"version", "white", "stages", NULL};
    double white = 0;
    int32_t version = 1;
    if (!read_version(root, &version, error))
        return NULL;
    if (version == TRAINED_VERSION)
        return read_trained(root, name, error);
    if (!cascade_check_keys(root, keys, "version, white and stages", error) ||
        !cascade_read_real(root, "white", 1e-30, 1e30, &white, error))
        return NULL;
    const json_t *stages = cascade_read_list(root, "stages", CASCADE_MAX_STAGES, error);
    cascade_model *model =
        stages ? cascade_model_new(name, (uint32_t)json_array_size(stages), error) : NULL;
    if (!model)
        return NULL;
    model->white = white;
    for (uint32_t i = 0; i < model->stage_count; i++)
        if (!read_stage(json_array_get(stages, i), model, i, error)) {
            cascade_model_free(model);
            return NULL;
        }
    return model;
}

cascade_model *cascade_model_parse(const char *name, const char *json, size_t bytes,
                                   pt_error **error) {
    json_error_t problem;
    json_t *root =
        json_loadb(json, bytes, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &problem);
    if (!root) {
        pt_fail(error, PT_ERROR_DATA, "%s: line %d, column %d: not a JSON model: %s", name,
                problem.line, problem.column, problem.text);
        return NULL;
    }
    cascade_model *model = read_model(root, name, error);
    json_decref(root);
    if (!model)
        pt_error_prefix(error, "%s: ", name);
    return model;
}
