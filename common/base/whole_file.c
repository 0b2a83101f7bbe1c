#include "base/whole_file.h"

#include <pixtally/host.h>

#include <errno.h>
#include <glib.h>
#include <glib/gstdio.h>

#include "base/sizes.h"

static bool read_all(FILE *file, size_t most_mib, char **bytes, size_t *size, pt_error **error) {
    size_t most = most_mib * PT_MIB;
    for (size_t capacity = PT_MIB - 1;; capacity = pt_min(4 * capacity, most + 1)) {
        char *grown = pt_resize(*bytes, capacity, 1, error);
        if (!grown)
            return false;
        *bytes = grown;
        *size += fread(grown + *size, 1, capacity - *size, file);
        if (ferror(file))
            return pt_fail(error, PT_ERROR_IO, "cannot read: %s", g_strerror(errno));
        if (*size > most)
            return pt_fail(error, PT_ERROR_LIMIT, "the file may have at most %zu MiB", most_mib);
        if (*size < capacity)
            return true;
    }
}

char *pt_read_whole_file(const char *path, size_t most_mib, size_t *size, pt_error **error) {
    *size = 0;
    FILE *file = g_fopen(path, "rb");
    if (!file) {
        pt_fail(error, PT_ERROR_IO, "cannot open: %s", g_strerror(errno));
        return NULL;
    }
    char *bytes = NULL;
    bool ok = read_all(file, most_mib, &bytes, size, error);
    fclose(file);
    if (ok)
        return bytes;
    pt_free(bytes);
    return NULL;
}
