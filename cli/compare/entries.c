/* Pairs up the files of the two sides. */
#include <string.h>

#include "base/sizes.h"
#include "compare.h"
#include "places.h"
#include "walk.h"

typedef struct listing {
    compare_run *run;
    int side;
    GHashTable *indices;  /* from a name to its entry's index plus one */
    char *root;           /* resolved */
    char *own_folders[2]; /* where this run writes pictures, resolved; or NULL */
} listing;

static bool is_within(const char *path, const char *folder) {
    if (!folder || !g_str_has_prefix(path, folder))
        return false;
    char next = path[strlen(folder)];
    return !next || next == '/' || g_str_has_suffix(folder, "/");
}

static void add_found(void *user, const char *path, const char *relative) {
    (void)path;
    listing *list = user;
    compare_run *run = list->run;
    g_autofree char *real = g_build_filename(list->root, relative, NULL);
    if (is_within(real, list->own_folders[0]) || is_within(real, list->own_folders[1]))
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
        .status = COMPARE_ERROR,
        .reason = g_strdup_printf("%s: cannot read the folder: %s", path, reason),
    };
    g_array_append_val(((listing *)user)->run->entries, entry);
}

/* Whether a folder inside one tree has a twin in the other, and so is part of the comparison. */
static bool has_twin(const char *folder, const char *root, const char *other) {
    if (!folder || !is_within(folder, root))
        return false;
    g_autofree char *twin = g_build_filename(other, folder + strlen(root), NULL);
    return cli_is_folder(twin) && !is_within(folder, other);
}

static bool list_trees(compare_run *run, const bool *exists, pt_error **error) {
    const char *diff = cli_value(run->call, "diff"), *report = cli_value(run->call, "report");
    g_autofree char *pictures = report ? g_build_filename(report, COMPARE_PICTURES, NULL) : NULL;
    g_autofree char *real_diff = diff ? cli_resolve(diff) : NULL;
    g_autofree char *real_pictures = report ? cli_resolve(pictures) : NULL;
    g_autoptr(GHashTable) indices = g_hash_table_new(g_str_hash, g_str_equal);
    if (diff && !cli_is_folder(diff) &&
        (pt_codec_find(cli_extension(diff)) || strcmp(diff, "-") == 0))
        return pt_fail(error, PT_ERROR_ARGUMENT, "for two folders, --diff names a folder, not %s",
                       diff);
    for (int side = 0; side < COMPARE_SIDES; side++) {
        g_autofree char *root = cli_resolve(run->roots[side]);
        g_autofree char *other = cli_resolve(run->roots[!side]);
        if (is_within(root, real_diff) || is_within(root, real_pictures) ||
            has_twin(real_diff, root, other))
            return pt_fail(error, PT_ERROR_ARGUMENT,
                           "pictures could replace the images in %s; give --diff and --report "
                           "folders of their own",
                           run->roots[side]);
        listing list = {run, side, indices, root, {real_diff, real_pictures}};
        if (exists[side])
            cli_walk(run->roots[side],
                     &(cli_walker){true, other, add_found, add_unreadable, &list});
    }
    return run->entries->len ||
           pt_fail(error, PT_ERROR_ARGUMENT, "there are no images in %s or in %s", run->roots[0],
                   run->roots[1]);
}

/* A folder opposite a file stands for the file of that name in it. */
static bool list_pair(compare_run *run, bool update, pt_error **error) {
    static const char *const outputs[] = {"diff", "junit"};
    compare_entry entry = {0};
    for (int side = 0; side < COMPARE_SIDES; side++) {
        g_autofree char *name = g_path_get_basename(run->roots[!side]);
        const char *root = run->roots[side];
        bool is_folder = cli_is_folder(root) || g_str_has_suffix(root, "/");
        entry.paths[side] = is_folder ? g_build_filename(root, name, NULL) : g_strdup(root);
        entry.exists[side] =
            side == COMPARE_ACTUAL || !update || g_file_test(entry.paths[side], G_FILE_TEST_EXISTS);
    }
    entry.name = g_strdup(entry.paths[COMPARE_ACTUAL]);
    g_array_append_val(run->entries, entry);

    for (size_t i = 0; i < COMPARE_SIDES * PT_COUNT(outputs); i++) {
        const char *key = outputs[i / COMPARE_SIDES], *output = cli_value(run->call, key);
        if (!output || strcmp(output, "-") == 0)
            continue;
        g_autofree char *written = cli_resolve(output),
                        *read = cli_resolve(entry.paths[i % COMPARE_SIDES]);
        if (strcmp(written, read) == 0)
            return pt_fail(error, PT_ERROR_ARGUMENT, "%s: --%s would replace this image", output,
                           key);
    }
    const char *kept = pt_codec_find(cli_extension(entry.paths[COMPARE_EXPECTED]));
    const char *made = pt_codec_find(cli_extension(entry.paths[COMPARE_ACTUAL]));
    if (update && kept && made && strcmp(kept, made) != 0)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "--update copies files, so it cannot put %s in the place of %s; use convert",
                       entry.paths[COMPARE_ACTUAL], entry.paths[COMPARE_EXPECTED]);
    return true;
}

bool compare_list_entries(compare_run *run, pt_error **error) {
    bool update = cli_flag(run->call, "update");
    const char *expected = run->roots[COMPARE_EXPECTED], *actual = run->roots[COMPARE_ACTUAL];
    bool exists[COMPARE_SIDES];
    run->entries = g_array_new(false, false, sizeof(compare_entry));
    for (int side = 0; side < COMPARE_SIDES; side++) {
        const char *root = run->roots[side];
        exists[side] = strcmp(root, "-") == 0 || g_file_test(root, G_FILE_TEST_EXISTS);
        if (!exists[side] && cli_is_folder(run->roots[!side]) &&
            (side == COMPARE_ACTUAL || !update))
            return pt_fail(error, PT_ERROR_IO, "%s: there is no such file or folder%s", root,
                           side == COMPARE_EXPECTED ? "; --update creates it" : "");
    }
    run->trees = cli_is_folder(actual) && (cli_is_folder(expected) || !exists[COMPARE_EXPECTED]);
    return run->trees ? list_trees(run, exists, error) : list_pair(run, update, error);
}

void compare_free_entries(compare_run *run) {
    for (size_t i = 0; run->entries && i < run->entries->len; i++) {
        compare_entry *entry = compare_entry_at(run, i);
        g_free(entry->name);
        g_free(entry->paths[COMPARE_EXPECTED]);
        g_free(entry->paths[COMPARE_ACTUAL]);
        g_free(entry->reason);
    }
    g_clear_pointer(&run->entries, g_array_unref);
}
