#include "detect/models.h"

#include <glib.h>
#include <pixtally/host.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "base/whole_file.h"

#define SYSTEM_FOLDER "/usr/share/opencv4"
#define MAX_MODEL_MIB 64

typedef struct entry {
    char *name, *path;
} entry;

/* The first file of each name, in the order of the folders. */
typedef struct catalog {
    entry *entries;
    size_t count;
    pt_error *error;
} catalog;

static const char *after(const char *text, const char *prefix) {
    return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : NULL;
}

/* Haar and LBP models have names in common, so those of LBP keep a prefix. */
static char *short_name(const char *file, pt_error **error) {
    const char *haar = after(file, "haarcascade_"), *lbp = after(file, "lbpcascade_");
    const char *stem = haar ? haar : lbp ? lbp : file;
    size_t length = strlen(stem) - (g_str_has_suffix(stem, ".xml") ? strlen(".xml") : 0);
    return pt_print(error, "%s%.*s", lbp ? "lbp_" : "", (int)length, stem);
}

static const entry *look_up(const catalog *models, const char *name) {
    for (size_t i = 0; i < models->count; i++)
        if (strcmp(models->entries[i].name, name) == 0)
            return &models->entries[i];
    return NULL;
}

static void add_file(catalog *models, const char *folder, const char *file) {
    entry model = {short_name(file, &models->error),
                   pt_print(&models->error, "%s" G_DIR_SEPARATOR_S "%s", folder, file)};
    entry *grown = NULL;
    if (model.name && model.path && !look_up(models, model.name))
        grown = pt_resize(models->entries, models->count + 1, sizeof *grown, &models->error);
    if (grown) {
        models->entries = grown;
        grown[models->count++] = model;
    } else {
        pt_free(model.name);
        pt_free(model.path);
    }
}

static void add_folder(catalog *models, const char *root, size_t length) {
    static const char *const parts[] = {"", G_DIR_SEPARATOR_S "haarcascades",
                                        G_DIR_SEPARATOR_S "lbpcascades"};
    for (size_t i = 0; length && i < PT_COUNT(parts); i++) {
        char *folder = pt_print(&models->error, "%.*s%s", (int)length, root, parts[i]);
        GDir *listing = folder ? g_dir_open(folder, 0, NULL) : NULL;
        for (const char *file; listing && (file = g_dir_read_name(listing));)
            if (g_str_has_suffix(file, ".xml"))
                add_file(models, folder, file);
        if (listing)
            g_dir_close(listing);
        pt_free(folder);
    }
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const entry *)a)->name, ((const entry *)b)->name);
}

static catalog open_catalog(void) {
    catalog models = {0};
    for (const char *at = getenv("PIXTALLY_MODEL_PATH"); at && *at;) {
        size_t length = strcspn(at, G_SEARCHPATH_SEPARATOR_S);
        add_folder(&models, at, length);
        at += length + (at[length] != '\0');
    }
    add_folder(&models, SYSTEM_FOLDER, strlen(SYSTEM_FOLDER));
    if (models.count)
        qsort(models.entries, models.count, sizeof *models.entries, by_name);
    return models;
}

static void close_catalog(catalog *models) {
    for (size_t i = 0; i < models->count; i++) {
        pt_free(models->entries[i].name);
        pt_free(models->entries[i].path);
    }
    pt_free(models->entries);
    pt_error_free(&models->error);
}

void pt_models_list(void (*found)(void *user, const char *name, const char *path), void *user) {
    catalog models = open_catalog();
    for (size_t i = 0; i < models.count; i++)
        found(user, models.entries[i].name, models.entries[i].path);
    close_catalog(&models);
}

static const pt_detector *load_file(const char *path, pt_error **error) {
    size_t size;
    char *bytes = pt_read_whole_file(path, MAX_MODEL_MIB, &size, error);
    const pt_detector *detector = bytes ? pt_detector_open(bytes, size, error) : NULL;
    pt_free(bytes);
    if (!detector)
        pt_error_prefix(error, "model %s: ", path);
    return detector;
}

static void explain_absence(const catalog *models, const char *name, pt_error **error) {
    for (size_t i = 0; i < models->count; i++)
        if (pt_text_is_near(name, models->entries[i].name))
            pt_fail(error, PT_ERROR_ARGUMENT, "no model or file is named '%s'; did you mean '%s'?",
                    name, models->entries[i].name);
    pt_fail(error, PT_ERROR_ARGUMENT, "no model or file is named '%s'%s", name,
            models->count ? "" : "; install opencv-data, or name a folder in PIXTALLY_MODEL_PATH");
}

const pt_detector *pt_models_load(const char *name, pt_error **error) {
    if (strpbrk(name, "/" G_DIR_SEPARATOR_S) || g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return load_file(name, error);
    const pt_detector *detector = NULL;
    catalog models = open_catalog();
    char *wanted = short_name(name, &models.error);
    if (pt_error_move(error, &models.error)) {
        const entry *model = look_up(&models, wanted);
        if (model)
            detector = load_file(model->path, error);
        else
            explain_absence(&models, name, error);
    }
    pt_free(wanted);
    close_catalog(&models);
    return detector;
}
