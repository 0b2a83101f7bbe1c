/* Accepts the actual images. Every copy is complete on disk before the first takes its place, so a
 * failed copy changes nothing, and no expected file is ever half written. */
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "jobs/compare/compare.h"
#include "jobs/paths.h"
#include "jobs/walk.h"

/* Copies the actual file to beside the expected one. A link stays, and its target is replaced. */
static bool stage(const compare_entry *entry, GPtrArray *copies, GPtrArray *targets,
                  pt_error **error) {
    const char *expected = entry->paths[COMPARE_EXPECTED];
    GStatBuf old;
    bool replaces = g_stat(expected, &old) == 0;
    if (replaces && !S_ISREG(old.st_mode))
        return pt_fail(error, PT_ERROR_IO, "%s: it is not a plain file", expected);
    if (!pt_path_make_parents(expected, error))
        return false;
    char *target = pt_path_resolve(expected);
    g_autofree char *folder = g_path_get_dirname(target);
    char *copy = g_strdup_printf("%s/" PT_OWN_FILE_PREFIX "update-%ld-%u", folder, (long)getpid(),
                                 copies->len);
    g_ptr_array_add(targets, target);
    g_ptr_array_add(copies, copy);
    if (!pt_copy_whole_file(entry->paths[COMPARE_ACTUAL], copy, error) ||
        (replaces && !pt_path_flush(copy, error)))
        return pt_error_prefix(error, "%s: ", expected);
    if (replaces)
        g_chmod(copy, (int)(old.st_mode & 0777));
    return true;
}

bool compare_is_copied(const compare_entry *entry) {
    return entry->status == PT_VERDICT_CHANGED || entry->status == PT_VERDICT_NEW;
}

/* A file below a linked folder lies in another tree, or has another name in this one. */
bool compare_is_pruned(const pt_comparison *run, const compare_entry *entry) {
    if (entry->status != PT_VERDICT_MISSING || !pt_setting_flag(run->settings, "prune"))
        return false;
    g_autofree char *root = pt_path_resolve(run->roots[COMPARE_EXPECTED]);
    g_autofree char *path = g_build_filename(root, entry->name, NULL),
                    *folder = g_path_get_dirname(path);
    g_autofree char *real_folder = pt_path_resolve(folder);
    return strcmp(folder, real_folder) == 0;
}

static bool copy_all(const pt_comparison *run, pt_error **error) {
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) targets = g_ptr_array_new_with_free_func(g_free);
    bool ok = true;
    for (size_t i = 0; ok && i < run->entries->len; i++) {
        const compare_entry *entry = compare_entry_at(run, i);
        if (compare_is_copied(entry))
            ok = stage(entry, copies, targets, error) ||
                 pt_error_prefix(error, "nothing was updated: ");
    }
    for (size_t i = 0; i < copies->len; i++) {
        if (ok && g_rename(copies->pdata[i], targets->pdata[i]) != 0)
            ok = pt_fail_on_path(targets->pdata[i], "replace", error);
        if (!ok)
            g_unlink(copies->pdata[i]);
    }
    return ok;
}

static bool prune(const pt_comparison *run, size_t *removed, pt_error **error) {
    for (size_t i = 0; i < run->entries->len; i++) {
        const compare_entry *entry = compare_entry_at(run, i);
        if (!compare_is_pruned(run, entry))
            continue;
        if (g_unlink(entry->paths[COMPARE_EXPECTED]) != 0)
            return pt_fail_on_path(entry->paths[COMPARE_EXPECTED], "remove", error);
        ++*removed;
    }
    return true;
}

bool compare_update(pt_comparison *run, pt_error **error) {
    const char *root = run->roots[COMPARE_EXPECTED];
    bool prunes = pt_setting_flag(run->settings, "prune");
    size_t missing = run->counts[PT_VERDICT_MISSING], removed = 0;
    size_t copied = run->counts[PT_VERDICT_CHANGED] + run->counts[PT_VERDICT_NEW];
    if (run->counts[PT_VERDICT_ERROR])
        return pt_fail(error, PT_ERROR_DATA,
                       "nothing was updated; mend or remove the files that cannot be read");
    if (prunes && !run->has_actual_images)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "%s has no images, so {{prune}} would remove them all",
                       run->roots[COMPARE_ACTUAL]);
    if (!compare_guard_update(run, error))
        return pt_error_prefix(error, "nothing was updated: ");
    if (!copy_all(run, error) || !prune(run, &removed, error))
        return false;
    if (copied)
        pt_report(&run->reporter, PT_REPORT_NOTE, "%s: accepted %zu image%s", root, copied,
                  copied == 1 ? "" : "s");
    if (removed)
        pt_report(&run->reporter, PT_REPORT_NOTE, "%s: removed %zu without an actual image", root,
                  removed);
    if (removed < missing)
        pt_report(&run->reporter, PT_REPORT_NOTE,
                  prunes ? "%s: kept %zu without an actual image, as they lie below a linked folder"
                         : "%s: kept %zu without an actual image; {{prune}} removes them",
                  root, missing - removed);
    run->passed = removed == missing;
    return true;
}
