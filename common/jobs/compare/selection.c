/* Which entries are compared, and by which rules. */
#include <string.h>

#include "jobs/compare/compare.h"
#include "jobs/paths.h"

typedef struct only_glob {
    const char *typed;
    char *glob;
    bool used;
} only_glob;

static void clear_glob(void *element) {
    g_free(((only_glob *)element)->glob);
}

static GArray *globs_of(const char *const *settings) {
    GArray *globs = g_array_new(false, false, sizeof(only_glob));
    g_array_set_clear_func(globs, clear_glob);
    for (; settings && *settings; settings += 2)
        if (strcmp(settings[0], "only") == 0)
            g_array_append_vals(
                globs, &(only_glob){settings[1], compare_normal_name(settings[1]), false}, 1);
    return globs;
}

static bool is_asked_for(GArray *globs, const char *name) {
    bool matches = !globs->len;
    for (size_t i = 0; i < globs->len; i++) {
        only_glob *only = &g_array_index(globs, only_glob, i);
        if (compare_glob_matches(only->glob, name))
            matches = only->used = true;
    }
    return matches;
}

static GPtrArray *resolved_masks(const compare_rule_book *book) {
    GPtrArray *masks = g_ptr_array_new_with_free_func(g_free);
    if (book->base.mask)
        g_ptr_array_add(masks, pt_path_resolve(book->base.mask));
    for (size_t i = 0; book->lines && i < book->lines->len; i++) {
        const GPtrArray *settings = g_array_index(book->lines, compare_rule, i).settings;
        const char *mask = pt_setting((const char *const *)settings->pdata, "ignore-mask");
        if (mask)
            g_ptr_array_add(masks, pt_path_resolve(mask));
    }
    return masks;
}

/* A mask that is kept among the expected images is not missing from the actual ones. */
static bool is_mask(const pt_comparison *run, const compare_entry *entry, const GPtrArray *masks) {
    if (!masks->len || !entry->exists[COMPARE_EXPECTED] || entry->exists[COMPARE_ACTUAL])
        return false;
    g_autofree char *path = pt_path_resolve(entry->paths[COMPARE_EXPECTED]);
    g_autofree char *root = pt_path_resolve(run->roots[COMPARE_EXPECTED]);
    for (size_t i = 0; i < masks->len; i++)
        if (pt_path_is_within(path, masks->pdata[i]) && !pt_path_is_within(root, masks->pdata[i]))
            return true;
    return false;
}

/* A folder of masks need not have one for every name. A PNG may stand in for another format. */
static char *find_mask(const char *mask, const char *name) {
    if (!mask || !pt_path_is_folder(mask))
        return g_strdup(mask);
    g_autofree char *path = g_build_filename(mask, name, NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&path);
    g_autofree char *png = g_strdup_printf("%.*spng", (int)(pt_path_extension(path) - path), path);
    return g_file_test(png, G_FILE_TEST_EXISTS) ? g_steal_pointer(&png) : NULL;
}

static void note_unused(pt_comparison *run, const GArray *globs) {
    for (size_t i = 0; i < globs->len; i++)
        if (!g_array_index(globs, only_glob, i).used)
            pt_report(&run->reporter, PT_REPORT_NOTE, "no image matches {{only}} '%s'",
                      g_array_index(globs, only_glob, i).typed);
    for (size_t i = 0; run->trees && !globs->len && run->book.lines && i < run->book.lines->len;
         i++) {
        const compare_rule *rule = &g_array_index(run->book.lines, compare_rule, i);
        if (!rule->used)
            pt_report(&run->reporter, PT_REPORT_NOTE, "%s: line %u: no image matches '%s'",
                      pt_setting(run->settings, "rules"), rule->line, rule->glob);
    }
}

bool compare_select_entries(pt_comparison *run, pt_error **error) {
    g_autoptr(GArray) globs = globs_of(run->settings);
    g_autoptr(GPtrArray) masks = resolved_masks(&run->book);
    size_t kept = 0;
    for (size_t i = 0; i < run->entries->len; i++) {
        compare_entry *entry = compare_entry_at(run, i);
        g_autofree char *relative =
            run->trees ? g_strdup(entry->name) : g_path_get_basename(entry->name);
        g_autofree char *name = compare_normal_name(relative);
        run->has_actual_images |= entry->exists[COMPARE_ACTUAL];
        /* A folder that cannot be read may hold what is asked for. */
        if (entry->status != PT_VERDICT_ERROR &&
            (!is_asked_for(globs, name) || is_mask(run, entry, masks)))
            continue;
        entry->rules = compare_rules_for(&run->book, name);
        entry->mask = find_mask(entry->rules.mask, relative);
        compare_entry dropped = *compare_entry_at(run, kept);
        *compare_entry_at(run, kept++) = *entry;
        *entry = dropped;
    }
    g_array_set_size(run->entries, kept);
    if (!kept && globs->len)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "no image matches {{only}} '%s'; names start below the two folders",
                       g_array_index(globs, only_glob, 0).typed);
    note_unused(run, globs);
    return kept || pt_fail(error, PT_ERROR_ARGUMENT, "there are no images but masks");
}
