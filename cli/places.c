#include "places.h"

#include <errno.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

char *cli_resolve(const char *path) {
    char *real = realpath(path, NULL);
    if (real) {
        char *copy = g_strdup(real);
        free(real);
        return copy;
    }
    g_autofree char *parent = g_path_get_dirname(path), *name = g_path_get_basename(path);
    if (strcmp(parent, path) == 0)
        return g_canonicalize_filename(path, NULL);
    g_autofree char *real_parent = cli_resolve(parent);
    return g_canonicalize_filename(name, real_parent);
}

bool cli_make_parents(const char *path, pt_error **error) {
    g_autofree char *parent = g_path_get_dirname(path);
    return g_file_test(parent, G_FILE_TEST_IS_DIR) || g_mkdir_with_parents(parent, 0777) == 0 ||
           pt_fail(error, PT_ERROR_IO, "%s: cannot create the folder: %s", parent,
                   g_strerror(errno));
}
