/* Lists of file names, as programs print them and as people save them. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "jobs/inputs.h"
#include "jobs/paths.h"

static bool read_all(const char *path, GString *bytes, pt_error **error) {
    FILE *file = pt_path_is_standard(path) ? stdin : fopen(path, "re");
    if (!file)
        return pt_fail(error, PT_ERROR_IO, "%s: cannot open the list: %s", path, g_strerror(errno));
    char block[4096];
    for (size_t got = sizeof block; got == sizeof block;) {
        got = fread(block, 1, sizeof block, file);
        g_string_append_len(bytes, block, (gssize)got);
    }
    bool whole = !ferror(file) || pt_fail(error, PT_ERROR_IO, "%s: cannot read the list: %s", path,
                                          g_strerror(errno));
    if (file != stdin)
        fclose(file);
    return whole;
}

/* Names are bytes, unless a byte-order mark says otherwise. */
static bool decode(const char *path, GString *bytes, pt_error **error) {
    if (g_str_has_prefix(bytes->str, "\xef\xbb\xbf"))
        g_string_erase(bytes, 0, 3);
    if (g_str_has_prefix(bytes->str, "\xff\xfe") || g_str_has_prefix(bytes->str, "\xfe\xff")) {
        g_autofree char *text =
            g_convert(bytes->str, (gssize)bytes->len, "UTF-8", "UTF-16", NULL, NULL, NULL);
        if (!text)
            return pt_fail(error, PT_ERROR_DATA, "%s: the list is not valid UTF-16", path);
        g_string_assign(bytes, text);
    }
    return true;
}

static bool has_zeros(const GString *bytes) {
    return strlen(bytes->str) != bytes->len;
}

/* Spaces or quotes around a name are a part of it only if there is such a file. */
static void trim(char *name) {
    if (g_file_test(name, G_FILE_TEST_EXISTS))
        return;
    size_t length = strlen(g_strstrip(name));
    if (length > 1 && name[0] == '"' && name[length - 1] == '"') {
        memmove(name, name + 1, length - 2);
        name[length - 2] = '\0';
    }
}

char *pt_read_text(const char *path, pt_error **error) {
    g_autoptr(GString) bytes = g_string_new(NULL);
    return read_all(path, bytes, error) && decode(path, bytes, error) &&
                   (!has_zeros(bytes) || pt_fail(error, PT_ERROR_DATA,
                                                 "%s: it is no text, as it holds zero bytes", path))
               ? g_strdup(bytes->str)
               : NULL;
}

char **pt_read_name_list(const char *path, bool zero_ended, pt_error **error) {
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (!read_all(path, bytes, error) || (!zero_ended && !decode(path, bytes, error)))
        return NULL;
    if (!zero_ended && has_zeros(bytes)) {
        pt_fail(error, PT_ERROR_DATA, "%s: the list holds zero bytes; add {{null}}", path);
        return NULL;
    }
    GPtrArray *names = g_ptr_array_new();
    for (size_t at = 0, length; at < bytes->len; at += length + 1) {
        char *name = bytes->str + at;
        length = strcspn(name, zero_ended ? "" : "\r\n");
        name[length] = '\0';
        if (!zero_ended)
            trim(name);
        if (*name)
            g_ptr_array_add(names, g_strdup(name));
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, false);
}
