/* Pairs up the files of the two sides. */
#include <string.h>

#include "jobs/compare/compare.h"
#include "jobs/paths.h"
#include "jobs/walk.h"

typedef struct listing {
    pt_comparison *run;
    int side;
    GHashTable *indices;  /* from a name to its entry's index plus one */
    char *root;           /* resolved */
    char *own_folders[2]; /* where this run writes pictures, resolved; or NULL */
} listing;

static void add_found(void *user, const char *path, const char *relative) {
    (void)path;
    listing *list = user;
    pt_comparison *run = list->run;
    g_autofree char *real = g_build_filename(list->root, relative, NULL);
    if (pt_path_is_within(real, list->own_folders[0]) ||
        pt_path_is_within(real, list->own_folders[1]))
        return;
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(list->indices, relative));
    if (!number) {
        compare_entry entry = {.name = g_strdup(relative)};
        for (int side = 0; side < COMPARE_SIDES; side++)
            entry.paths[side] = g_build_filename(run->roots[side], relative, NULL);
        g_array_append_val(run->entries, entry);
        number = run->entries->len;
        g_hash_table_insert(list->indices, entry.name, GSIZE_TO_POINTER(number)); /* NOLINT */
    }
    compare_entry_at(run, number - 1)->exists[list->side] = true;
}

static void add_unreadable(void *user, const char *path, const char *reason) {
    compare_entry entry = {
        .name = g_strdup(path),
        .status = PT_VERDICT_ERROR,
        .reason = g_strdup_printf("%s: cannot read the folder: %s", path, reason),
    };
    g_array_append_val(((listing *)user)->run->entries, entry);
}

/* Whether a folder inside one tree has a twin in the other, and so is part of the comparison. */
static bool has_twin(const char *folder, const char *root, const char *other) {
    if (!folder || !pt_path_is_within(folder, root))
        return false;
    g_autofree char *twin = g_build_filename(other, folder + strlen(root), NULL);
    return pt_path_is_folder(twin) && !pt_path_is_within(folder, other);
}

static bool list_trees(pt_comparison *run, const bool *exists, pt_error **error) {
    const char *diff = pt_setting(run->settings, "diff"),
               *report = pt_setting(run->settings, "report");
    g_autofree char *pictures = report ? g_build_filename(report, COMPARE_PICTURES, NULL) : NULL;
    g_autofree char *real_diff = diff ? pt_path_resolve(diff) : NULL;
    g_autofree char *real_pictures = report ? pt_path_resolve(pictures) : NULL;
    g_autoptr(GHashTable) indices = g_hash_table_new(g_str_hash, g_str_equal);
    size_t others = 0;
    if (diff && !pt_path_is_folder(diff) &&
        (pt_codec_find(pt_path_extension(diff)) || strcmp(diff, "-") == 0))
        return pt_fail(error, PT_ERROR_ARGUMENT, "for two folders, {{diff}} names a folder, not %s",
                       diff);
    for (int side = 0; side < COMPARE_SIDES; side++) {
        g_autofree char *root = pt_path_resolve(run->roots[side]);
        g_autofree char *other = pt_path_resolve(run->roots[!side]);
        if (pt_path_is_within(root, real_diff) || pt_path_is_within(root, real_pictures) ||
            has_twin(real_diff, root, other))
            return pt_fail(error, PT_ERROR_ARGUMENT,
                           "pictures could replace the images in %s; give {{diff}} and {{report}} "
                           "folders of their own",
                           run->roots[side]);
        listing list = {run, side, indices, root, {real_diff, real_pictures}};
        if (exists[side])
            others += pt_walk(run->roots[side],
                              &(pt_walker){true, other, add_found, add_unreadable, &list});
    }
    pt_report_other_files(&run->reporter, others);
    return run->entries->len ||
           pt_fail(error, PT_ERROR_ARGUMENT, "there are no images in %s or in %s", run->roots[0],
                   run->roots[1]);
}

/* A folder opposite a file stands for the file of that name in it. */
static bool list_pair(pt_comparison *run, bool update, pt_error **error) {
    bool has_folder = false;
    compare_entry entry = {0};
    for (int side = 0; side < COMPARE_SIDES; side++) {
        g_autofree char *name = g_path_get_basename(run->roots[!side]);
        const char *root = run->roots[side];
        bool is_folder = pt_path_is_folder(root) || g_str_has_suffix(root, "/");
        has_folder |= is_folder;
        entry.paths[side] = is_folder ? g_build_filename(root, name, NULL) : g_strdup(root);
        entry.exists[side] =
            side == COMPARE_ACTUAL || !update || g_file_test(entry.paths[side], G_FILE_TEST_EXISTS);
    }
    entry.name = g_strdup(entry.paths[COMPARE_ACTUAL]);
    g_array_append_val(run->entries, entry);

    /* Which file of a tree it stands for is a guess, and too weak a one to overwrite it on. */
    if (update && has_folder)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "{{update}} takes two files or two folders, not %s and %s",
                       run->roots[COMPARE_EXPECTED], run->roots[COMPARE_ACTUAL]);
    const char *kept = pt_codec_find(pt_path_extension(entry.paths[COMPARE_EXPECTED]));
    const char *made = pt_codec_find(pt_path_extension(entry.paths[COMPARE_ACTUAL]));
    if (update && kept && made && strcmp(kept, made) != 0)
        return pt_fail(
            error, PT_ERROR_ARGUMENT,
            "{{update}} copies files, so it cannot put %s in the place of %s; use convert",
            entry.paths[COMPARE_ACTUAL], entry.paths[COMPARE_EXPECTED]);
    return true;
}

static void clear_entry(void *element) {
    compare_entry *entry = element;
    g_free(entry->name);
    g_free(entry->paths[COMPARE_EXPECTED]);
    g_free(entry->paths[COMPARE_ACTUAL]);
    g_free(entry->mask);
    g_free(entry->reason);
    compare_rules_clear(&entry->rules);
    g_clear_pointer(&entry->findings, g_array_unref);
}

bool compare_list_entries(pt_comparison *run, pt_error **error) {
    bool update = pt_setting_flag(run->settings, "update");
    const char *expected = run->roots[COMPARE_EXPECTED], *actual = run->roots[COMPARE_ACTUAL];
    bool exists[COMPARE_SIDES];
    run->entries = g_array_new(false, false, sizeof(compare_entry));
    g_array_set_clear_func(run->entries, clear_entry);
    for (int side = 0; side < COMPARE_SIDES; side++) {
        const char *root = run->roots[side];
        exists[side] = strcmp(root, "-") == 0 || g_file_test(root, G_FILE_TEST_EXISTS);
        if (!exists[side] && pt_path_is_folder(run->roots[!side]) &&
            (side == COMPARE_ACTUAL || !update))
            return pt_fail(error, PT_ERROR_IO, "%s: there is no such file or folder%s", root,
                           side == COMPARE_EXPECTED ? "; {{update}} creates it" : "");
    }
    run->trees =
        pt_path_is_folder(actual) && (pt_path_is_folder(expected) || !exists[COMPARE_EXPECTED]);
    return run->trees ? list_trees(run, exists, error) : list_pair(run, update, error);
}
