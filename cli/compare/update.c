/* Accepts the actual images. Every copy is complete on disk before the first takes its place, so a
 * failed copy changes nothing, and no expected file is ever half written. */
#include <errno.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "compare.h"
#include "places.h"

enum { BLOCK_BYTES = 1 << 16 };

static bool fail_on(const char *path, const char *action, pt_error **error) {
    return pt_fail(error, PT_ERROR_IO, "%s: cannot %s it: %s", path, action, g_strerror(errno));
}

static bool copy_file(const char *from, const char *to, pt_error **error) {
    FILE *source = fopen(from, "rb");
    if (!source)
        return fail_on(from, "open", error);
    pt_file *copy = pt_file_create(to, error);
    char block[BLOCK_BYTES];
    bool ok = copy != NULL;
    for (size_t got = sizeof block; ok && got == sizeof block;) {
        got = fread(block, 1, sizeof block, source);
        ok = ferror(source) ? fail_on(from, "read", error) : pt_file_write(copy, block, got, error);
    }
    ok = ok && pt_file_commit(copy, error);
    pt_file_close(&copy);
    fclose(source);
    return ok;
}

/* Copies the actual file to beside the expected one. A link stays, and its target is replaced. */
static bool stage(const compare_entry *entry, GPtrArray *copies, GPtrArray *targets,
                  pt_error **error) {
    const char *expected = entry->paths[COMPARE_EXPECTED];
    GStatBuf old;
    bool replaces = g_stat(expected, &old) == 0;
    if (replaces && !S_ISREG(old.st_mode))
        return pt_fail(error, PT_ERROR_IO, "%s: it is not a plain file", expected);
    if (!cli_make_parents(expected, error))
        return false;
    char *real = realpath(expected, NULL), *target = g_strdup(real ? real : expected);
    free(real);
    g_autofree char *folder = g_path_get_dirname(target);
    char *copy = g_strdup_printf("%s/.pixtally-update-%ld-%u", folder, (long)getpid(), copies->len);
    g_ptr_array_add(targets, target);
    g_ptr_array_add(copies, copy);
    if (!copy_file(entry->paths[COMPARE_ACTUAL], copy, error))
        return pt_error_prefix(error, "%s: ", expected);
    if (replaces)
        g_chmod(copy, (int)(old.st_mode & 0777));
    return true;
}

bool compare_update(const compare_run *run, bool prune, pt_error **error) {
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) targets = g_ptr_array_new_with_free_func(g_free);
    bool ok = true;
    for (size_t i = 0; ok && i < run->entries->len; i++) {
        const compare_entry *entry = compare_entry_at(run, i);
        if (entry->status == COMPARE_CHANGED || entry->status == COMPARE_NEW)
            ok = stage(entry, copies, targets, error) ||
                 pt_error_prefix(error, "nothing was updated: ");
    }
    for (size_t i = 0; i < copies->len; i++) {
        if (ok && g_rename(copies->pdata[i], targets->pdata[i]) != 0)
            ok = fail_on(targets->pdata[i], "replace", error);
        if (!ok)
            g_unlink(copies->pdata[i]);
    }
    for (size_t i = 0; ok && prune && i < run->entries->len; i++) {
        const compare_entry *entry = compare_entry_at(run, i);
        if (entry->status == COMPARE_MISSING && g_unlink(entry->paths[COMPARE_EXPECTED]) != 0)
            ok = fail_on(entry->paths[COMPARE_EXPECTED], "remove", error);
    }
    return ok;
}
