/* The list of filters: built in, or loaded from plugins. It is made once and never freed. */
#include <gmodule.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/adopt.h"
#include "base/text.h"
#include "engine/builtin.h"
#include "engine/filter.h"

/* `descriptors` lacks those of `builtins` that are only parts, or whose names plugins have taken.
 */
static GPtrArray *descriptors, *builtins, *problems;

/* Any other name may have been a plugin's before it was ours, so the plugin keeps it. */
static const char *const names_of_version_1_0[] = {
    "accumulate", "cascade",  "clahe",           "convert",  "detect",    "equalize",
    "histogram",  "integral", "match-histogram", "max-pool", "mean-pool", "min-pool",
    "redact",     "stack",    "stretch",         "sums",     NULL};

static const pt_descriptor *lookup(const GPtrArray *list, const char *name) {
    for (guint i = 0; i < list->len; i++)
        if (strcmp(((const pt_descriptor *)list->pdata[i])->name, name) == 0)
            return list->pdata[i];
    return NULL;
}

/* Names become options, GObject properties and shell words. */
static bool is_name(const char *name) {
    return name && g_ascii_islower(*name) && strcmp(name, "then") != 0 &&
           !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")];
}

static const char *either(const char *text, const char *fallback) {
    return text ? text : fallback;
}

static bool adopt_param(pt_param *param, const pt_param *theirs, pt_error **error) {
    pt_adopt(param, sizeof *param, theirs);
    if (!is_name(param->key))
        return pt_fail(error, PT_ERROR_DATA, "a parameter needs its size and a lower-case key");
    if ((unsigned)param->type > PT_PARAM_TABLE ||
        (param->type == PT_PARAM_CHOICE && (!param->choices || !param->choices[0])))
        return pt_fail(error, PT_ERROR_DATA, "%s has an unknown type, or no choices", param->key);
    param->title = either(param->title, param->key);
    param->help = either(param->help, "");
    pt_value value;
    return (!param->default_value || pt_value_parse(param, param->default_value, &value, error)) &&
           (!param->layer_default || pt_value_parse(param, param->layer_default, &value, error));
}

static bool is_unique(const pt_param *params, size_t index, pt_error **error) {
    for (size_t i = 0; i < index; i++)
        if (strcmp(params[i].key, params[index].key) == 0)
            return pt_fail(error, PT_ERROR_DATA, "two parameters have the key %s", params[i].key);
    return true;
}

/* Makes a copy in this release's layout, in one block with its parameters. */
static pt_descriptor *adopt_descriptor(const pt_descriptor *theirs, pt_error **error) {
    pt_descriptor ours;
    pt_adopt(&ours, sizeof ours, theirs);
    bool computes = ours.plan && (ours.apply || !(ours.flags & PT_FILTER_MAKES_IMAGE));
    if (!is_name(ours.name) || !(computes || ours.compose)) {
        pt_fail(error, PT_ERROR_DATA,
                "a descriptor needs its size, a lower-case name, `plan`, and `apply` for an image");
        return NULL;
    }
    size_t count = 0;
    while (ours.params && ours.params[count])
        count++;
    pt_descriptor *copy =
        g_malloc0(sizeof ours + count * sizeof(pt_param) + (count + 1) * sizeof(void *));
    pt_param *params = (pt_param *)(copy + 1);
    const pt_param **list = (const pt_param **)(params + count);
    for (size_t i = 0; i < count; i++) {
        list[i] = &params[i];
        if (!adopt_param(&params[i], ours.params[i], error) || !is_unique(params, i, error)) {
            pt_error_prefix(error, "%s: ", ours.name);
            g_free(copy);
            return NULL;
        }
    }
    *copy = ours;
    copy->params = list;
    copy->title = either(copy->title, copy->name);
    copy->summary = either(copy->summary, copy->title);
    copy->help = either(copy->help, "");
    return copy;
}

static bool add_plugin(const pt_plugin *plugin, pt_error **error) {
    if (plugin->version != PT_PLUGIN_VERSION)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "it was built for plugin version %u, and this Pixtally has version %d; "
                       "rebuild it",
                       plugin->version, PT_PLUGIN_VERSION);
    for (const pt_descriptor *const *each = plugin->filters; each && *each; each++) {
        pt_descriptor *descriptor = adopt_descriptor(*each, error);
        if (!descriptor)
            return false;
        if (lookup(descriptors, descriptor->name) ||
            g_strv_contains(names_of_version_1_0, descriptor->name)) {
            pt_fail(error, PT_ERROR_DATA, "there is a filter named %s already", descriptor->name);
            g_free(descriptor);
            return false;
        }
        g_ptr_array_add(descriptors, descriptor);
    }
    return true;
}

static void add_or_refuse(const char *path, const pt_plugin *plugin, pt_error *error) {
    guint before = descriptors->len;
    if (plugin && add_plugin(plugin, &error))
        return;
    g_ptr_array_set_size(descriptors, (gint)before);
    g_ptr_array_add(problems,
                    g_strdup_printf("plugin %s refused: %s", path, pt_error_message(error)));
    pt_error_free(&error);
}

static void load_file(const char *path) {
    pt_error *error = NULL;
    void *entry = NULL;
    GModule *module = g_module_open(path, G_MODULE_BIND_LOCAL);
    if (!module)
        pt_fail(&error, PT_ERROR_IO, "%s", g_module_error());
    else if (!g_module_symbol(module, "pt_plugin_entry", &entry))
        pt_fail(&error, PT_ERROR_DATA, "it has no pt_plugin_entry; define one with PT_PLUGIN");
    add_or_refuse(path, entry, error);
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void load_folder(const char *folder) {
    GDir *listing = g_dir_open(folder, 0, NULL);
    if (!listing)
        return;
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, "." G_MODULE_SUFFIX))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_dir_close(listing);
    g_ptr_array_sort(paths, by_text);
    for (guint i = 0; i < paths->len; i++)
        load_file(paths->pdata[i]);
    g_ptr_array_unref(paths);
}

static int by_name(const void *a, const void *b) {
    return strcmp((*(const pt_descriptor *const *)a)->name,
                  (*(const pt_descriptor *const *)b)->name);
}

static void add_builtin(const pt_descriptor *builtin) {
    pt_error *error = NULL;
    pt_descriptor *descriptor = adopt_descriptor(builtin, &error);
    if (!descriptor) {
        add_or_refuse("(built in)", NULL, error);
        return;
    }
    g_ptr_array_add(builtins, descriptor);
    /* One without a summary is only a part of others. */
    if (builtin->summary && !lookup(descriptors, descriptor->name))
        g_ptr_array_add(descriptors, descriptor);
}

static void fill(void) {
    descriptors = g_ptr_array_new_with_free_func(g_free);
    builtins = g_ptr_array_new();
    problems = g_ptr_array_new();
    char **folders =
        g_strsplit(either(getenv("PIXTALLY_PLUGIN_PATH"), ""), G_SEARCHPATH_SEPARATOR_S, -1);
    for (char **folder = folders; *folder; folder++)
        if (**folder)
            load_folder(*folder);
    g_strfreev(folders);
    for (const pt_descriptor *const *builtin = pt_builtins; *builtin; builtin++)
        add_builtin(*builtin);
    g_ptr_array_sort(descriptors, by_name);
}

static void ensure_filled(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill);
}

const pt_descriptor *pt_builtin_find(const char *name) {
    ensure_filled();
    return lookup(builtins, name);
}

const pt_descriptor *pt_descriptor_at(size_t index) {
    ensure_filled();
    return index < descriptors->len ? descriptors->pdata[index] : NULL;
}

const char *pt_plugin_problem(size_t index) {
    ensure_filled();
    return index < problems->len ? problems->pdata[index] : NULL;
}

const pt_descriptor *pt_descriptor_find(const char *name, pt_error **error) {
    ensure_filled();
    const pt_descriptor *found = lookup(descriptors, name), *near;
    if (found)
        return found;
    for (size_t i = 0; (near = pt_descriptor_at(i)); i++)
        if (pt_text_is_near(name, near->name))
            pt_fail(error, PT_ERROR_ARGUMENT, "unknown filter '%s'; did you mean %s?", name,
                    near->name);
    pt_fail(error, PT_ERROR_ARGUMENT, "unknown filter '%s'", name);
    return NULL;
}

const pt_param *pt_descriptor_param(const pt_descriptor *descriptor, const char *key) {
    return pt_option_find(descriptor->params, key);
}
