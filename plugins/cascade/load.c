/* Models by name: a preset, or else a file, or else the JSON itself. */
#include "cascade/model.h"

#include <pixtally/host.h>

#include "base/sizes.h"
#include "base/whole_file.h"

#include <glib.h>
#include <string.h>

/* Parsed JSON takes many times its size in memory. */
#define MAX_MODEL_MIB 4

/* clang-format off */
#define TAP(channel, dx, dy, weight) \
    "{\"channel\":\"" #channel "\",\"dx\":" #dx ",\"dy\":" #dy ",\"weight\":" #weight "}"
#define STAGE(threshold, taps) "{\"threshold\":" #threshold ",\"taps\":[" taps "]}"
#define MODEL(stages) "{\"white\":255,\"stages\":[" stages "]}"

/* The pixel is more than 20 levels above the mean of three others. */
#define OUTSHINES(x1, y1, x2, y2, x3, y3) \
    STAGE(60, TAP(luma, 0, 0, 3) "," \
          TAP(luma, x1, y1, -1) "," TAP(luma, x2, y2, -1) "," TAP(luma, x3, y3, -1))

/* Bright, and brighter than each eighth of a ring around it, which rules out areas and edges. */
static const char spots[] = MODEL(
    STAGE(64, TAP(luma, 0, 0, 1)) ","
    OUTSHINES( 10, -2,  10,  0,  10,  2) "," OUTSHINES(-10, -2, -10,  0, -10,  2) ","
    OUTSHINES( -2, 10,   0, 10,   2, 10) "," OUTSHINES( -2,-10,   0,-10,   2,-10) ","
    OUTSHINES(  9,  5,   7,  7,   5,  9) "," OUTSHINES( -9, -5,  -7, -7,  -5, -9) ","
    OUTSHINES( -9,  5,  -7,  7,  -5,  9) "," OUTSHINES(  9, -5,   7, -7,   5, -9));

#define BALANCE(threshold, a, weight_a, b, weight_b) \
    STAGE(threshold, TAP(a, 0, 0, weight_a) "," TAP(b, 0, 0, weight_b))

#define REDNESS(dx, dy) TAP(red, dx, dy, 1) "," TAP(green, dx, dy, -1)

/* Above 0 for hues nearer to red than 40 degrees. */
#define HUE(dx, dy) TAP(red, dx, dy, 2) "," TAP(green, dx, dy, -3) "," TAP(blue, dx, dy, 1)

/* Red above green above blue, by shares that rule out orange, yellow, pink and grey. The last two
 * stages ask the neighbours, which removes speckle. */
static const char skin[] = MODEL(
    STAGE(8, REDNESS(0, 0)) ","
    STAGE(60, TAP(red, 0, 0, 1)) ","
    BALANCE(0, green, 20, red, -13) ","
    BALANCE(0, blue, 5, red, -2) ","
    BALANCE(5, green, 1, blue, -1) ","
    STAGE(0, HUE(-1, -1) "," HUE(1, -1) "," HUE(-1, 1) "," HUE(1, 1)) ","
    STAGE(76, REDNESS(-4, 0) "," REDNESS(4, 0) "," REDNESS(0, -4) "," REDNESS(0, 4)));
/* clang-format on */

const char *const cascade_preset_names[] = {"spots", "skin", NULL};

static const struct {
    const char *json, *detail;
} presets[] = {
    {spots, "small bright spots on a darker ground, such as stars and beads"},
    {skin, "skin colours in an RGB photograph"},
};

void cascade_list_presets(void (*found)(void *user, const char *name, const char *detail),
                          void *user) {
    for (size_t i = 0; i < PT_COUNT(presets); i++)
        found(user, cascade_preset_names[i], presets[i].detail);
}

cascade_model *cascade_model_load(const char *preset_or_path, pt_error **error) {
    for (size_t i = 0; i < PT_COUNT(presets); i++) {
        if (strcmp(preset_or_path, cascade_preset_names[i]) != 0)
            continue;
        cascade_model *preset =
            cascade_model_parse(preset_or_path, presets[i].json, strlen(presets[i].json), error);
        if (preset)
            preset->finds_white = true;
        return preset;
    }
    if (!g_file_test(preset_or_path, G_FILE_TEST_EXISTS)) {
        if (*preset_or_path == '{')
            return cascade_model_parse("the model", preset_or_path, strlen(preset_or_path), error);
        pt_fail(error, PT_ERROR_IO,
                "no model or file is named '%s'; give a JSON file, or the preset spots or skin",
                preset_or_path);
        return NULL;
    }
    size_t bytes;
    char *json = pt_read_text_file(preset_or_path, MAX_MODEL_MIB, &bytes, error);
    if (!json) {
        pt_error_prefix(error, "%s: ", preset_or_path);
        return NULL;
    }
    cascade_model *model = cascade_model_parse(preset_or_path, json, bytes, error);
    pt_free(json);
    return model;
}
