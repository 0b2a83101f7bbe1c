/* Version 2 models as JSON, with a line for each plane, feature and tree. */
#include "cascade/trained/model.h"

#include <pixtally/host.h>

#include "base/text.h"

#include <glib.h>
#include <inttypes.h>

static void add_real(GString *json, const char *key, double value) {
    char text[PT_REAL_TEXT_SIZE];
    g_string_append_printf(json, ", \"%s\": %s", key, pt_real_text(value, text));
}

static void add_accuracy(GString *json, const trained_accuracy *accuracy) {
    g_string_append_printf(json, " \"held_out\": {\"pixels\": %" PRIu64, accuracy->pixels);
    add_real(json, "accuracy", rint(accuracy->all * 1e4) / 1e4);
    add_real(json, "light", rint(accuracy->light * 1e4) / 1e4);
    add_real(json, "dark", rint(accuracy->dark * 1e4) / 1e4);
    g_string_append(json, "},\n");
}

static void add_operands(GString *json, const trained_kind *kind, const uint32_t *from,
                         uint32_t step) {
    g_string_append_printf(json, "{\"kind\": \"%s\"", kind->name);
    for (uint32_t i = 0; i < kind->planes; i++)
        g_string_append_printf(json, "%s%u%s", i ? ", " : ", \"from\": [", from[i],
                               i + 1 < kind->planes ? "" : "]");
    if (kind->steps)
        g_string_append_printf(json, ", \"step\": %u", step);
}

static void add_plane(GString *json, const trained_plane *plane) {
    add_operands(json, &trained_plane_kinds[plane->kind], plane->from, plane->step);
    if (plane->kind != TRAINED_CHANNEL)
        return;
    if (plane->channel < TRAINED_LUMA)
        g_string_append_printf(json, ", \"channel\": %u", plane->channel);
    else
        g_string_append_printf(json, ", \"channel\": \"%s\"",
                               trained_channel_names[plane->channel - TRAINED_LUMA]);
    if (!trained_has_histogram(plane->channel))
        return;
    g_string_append_printf(json, ", \"background\": \"%s\"",
                           plane->light_background ? "light" : "dark");
    add_real(json, "least_contrast", plane->least_contrast);
    if (plane->light > plane->dark) {
        add_real(json, "dark", plane->dark);
        add_real(json, "light", plane->light);
    }
}

static void add_node(GString *json, const trained_tree *tree, uint32_t node) {
    while (node < TRAINED_LEAVES && tree->thresholds[node] == INT8_MAX)
        node *= 2;
    if (node >= TRAINED_LEAVES) {
        g_string_append_printf(json, "%d", tree->leaves[node - TRAINED_LEAVES]);
        return;
    }
    g_string_append_printf(json, "[%u,%d,", tree->features[node], tree->thresholds[node]);
    add_node(json, tree, 2 * node);
    g_string_append_c(json, ',');
    add_node(json, tree, 2 * node + 1);
    g_string_append_c(json, ']');
}

static void add_stage(GString *json, const trained_model *model, uint32_t index) {
    const trained_stage *stage = &model->stages[index];
    g_string_append(json, index ? ",\n  {" : "\n  {");
    if (index + 1 < model->stage_count)
        g_string_append_printf(json, "\"reject\": %d, \"accept\": %d, ", stage->exits.reject,
                               stage->exits.accept);
    for (uint32_t i = stage->first_tree; i < stage->end_tree; i++) {
        g_string_append(json, i > stage->first_tree ? ",\n   " : "\"trees\": [\n   ");
        add_node(json, &model->trees[i], 1);
    }
    g_string_append(json, "]}");
}

char *trained_model_write(const trained_model *model, const trained_accuracy *held_out,
                          pt_error **error) {
    g_autoptr(GString) json = g_string_new(NULL);
    g_string_printf(json, "{\"version\": %d,\n \"channels\": %u,\n", TRAINED_VERSION,
                    model->channels);
    if (held_out->pixels)
        add_accuracy(json, held_out);
    for (uint32_t i = 0; i < model->plane_count; i++) {
        g_string_append(json, i ? "},\n  " : " \"planes\": [\n  ");
        add_plane(json, &model->planes[i]);
    }
    for (uint32_t i = 0; i < model->feature_count; i++) {
        const trained_feature *feature = &model->features[i];
        g_string_append(json, i ? ",\n  " : "}],\n \"features\": [\n  ");
        add_operands(json, &trained_feature_kinds[feature->kind], feature->from, feature->step);
        g_string_append_printf(json, ", \"offset\": %d, \"shift\": %d}", feature->offset,
                               feature->shift);
    }
    g_string_append(json, "],\n \"stages\": [");
    for (uint32_t i = 0; i < model->stage_count; i++)
        add_stage(json, model, i);
    return pt_print(error, "%s]}\n", json->str);
}
