#include "jobs/paths.h"

#include <pixtally/files.h>

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 16, MOST_LINKS = 8 };

bool pt_path_is_standard(const char *path) {
    return strcmp(path, "-") == 0;
}

bool pt_path_is_folder(const char *path) {
    return !pt_path_is_standard(path) && g_file_test(path, G_FILE_TEST_IS_DIR);
}

bool pt_path_is_descriptor(const char *path) {
    return pt_path_is_standard(path) || g_str_has_prefix(path, "/dev/std") ||
           g_str_has_prefix(path, "/dev/fd/") || g_str_has_prefix(path, "/proc/self/fd/");
}

const char *pt_path_extension(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? dot + 1 : name + strlen(name);
}

static char *resolve(const char *path, int links_left) {
    char *real = realpath(path, NULL);
    if (real) {
        char *copy = g_strdup(real);
        free(real);
        return copy;
    }
    g_autofree char *parent = g_path_get_dirname(path), *name = g_path_get_basename(path);
    if (strcmp(parent, path) == 0)
        return g_canonicalize_filename(path, NULL);
    g_autofree char *real_parent = resolve(parent, links_left);
    g_autofree char *whole = g_canonicalize_filename(name, real_parent);
    /* Writing to a link that leads nowhere yet creates its target. */
    g_autofree char *link = links_left ? g_file_read_link(whole, NULL) : NULL;
    if (!link)
        return g_steal_pointer(&whole);
    g_autofree char *target =
        g_path_is_absolute(link) ? g_strdup(link) : g_build_filename(real_parent, link, NULL);
    return resolve(target, links_left - 1);
}

char *pt_path_resolve(const char *path) {
    return resolve(path, MOST_LINKS);
}

bool pt_path_is_within(const char *path, const char *folder) {
    if (!folder || !g_str_has_prefix(path, folder))
        return false;
    char next = path[strlen(folder)];
    return !next || next == '/' || g_str_has_suffix(folder, "/");
}

bool pt_path_make_parents(const char *path, pt_error **error) {
    g_autofree char *parent = g_path_get_dirname(path);
    return g_file_test(parent, G_FILE_TEST_IS_DIR) || g_mkdir_with_parents(parent, 0777) == 0 ||
           pt_fail(error, PT_ERROR_IO, "%s: cannot create the folder: %s", parent,
                   g_strerror(errno));
}

bool pt_write_whole_file(const char *path, const void *data, size_t bytes, pt_error **error) {
    pt_file *file = pt_file_create(path, error);
    bool written = file && pt_file_write(file, data, bytes, error) && pt_file_commit(file, error);
    pt_file_close(&file);
    return written;
}

bool pt_fail_on_path(const char *path, const char *action, pt_error **error) {
    return pt_fail(error, PT_ERROR_IO, "%s: cannot %s it: %s", path, action, g_strerror(errno));
}

bool pt_copy_whole_file(const char *from, const char *to, pt_error **error) {
    FILE *source = fopen(from, "rb");
    if (!source)
        return pt_fail_on_path(from, "open", error);
    pt_file *copy = pt_file_create(to, error);
    char block[BLOCK_BYTES];
    bool ok = copy != NULL;
    for (size_t got = sizeof block; ok && got == sizeof block;) {
        got = fread(block, 1, sizeof block, source);
        ok = ferror(source) ? pt_fail_on_path(from, "read", error)
                            : pt_file_write(copy, block, got, error);
    }
    ok = ok && pt_file_commit(copy, error);
    pt_file_close(&copy);
    fclose(source);
    return ok;
}

bool pt_path_flush(const char *path, pt_error **error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    /* Some file systems have nothing to flush for a folder. */
    bool flushed = (descriptor >= 0 && (fsync(descriptor) == 0 || errno == EINVAL)) ||
                   pt_fail_on_path(path, "flush", error);
    if (descriptor >= 0)
        close(descriptor);
    return flushed;
}
