/* Lists of file names, as programs print them and as people save them. */
#include <string.h>

#include <pixtally/host.h>

#include "base/whole_file.h"
#include "jobs/inputs.h"

enum { MAX_LIST_MIB = 1024 };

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

static char **split(char *text, size_t size, bool zero_ended) {
    GPtrArray *names = g_ptr_array_new();
    for (size_t at = 0, length; at < size; at += length + 1) {
        char *name = text + at;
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

char **pt_read_name_list(const char *path, bool zero_ended, pt_error **error) {
    size_t size;
    char *text = pt_read_text_file(path, MAX_LIST_MIB, &size, error), **names = NULL;
    if (text && !zero_ended && strlen(text) != size)
        pt_fail(error, PT_ERROR_DATA,
                "the list holds zero bytes; add {{null}}, or save it in UTF-8");
    else if (text)
        names = split(text, size, zero_ended);
    pt_free(text);
    if (!names)
        pt_error_prefix(error, "%s: ", path);
    return names;
}
