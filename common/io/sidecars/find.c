#include <glib.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/os_input.h"
#include "io/sidecars/sidecars.h"

enum { SUFFIX_SIZE = 16 };

/* What comes before a sidecar's suffix. */
typedef enum name_base {
    WHOLE_NAME, /* scene.tif */
    STEM,       /* scene */
    SHORT_NAME, /* scene.tf */
} name_base;

/* Those that readers use come first, in the order that GDAL prefers. */
static const struct {
    pt_sidecar_kind kind;
    name_base base;
    const char *suffix;
} names[] = {
    {PT_SIDECAR_AUXILIARY, WHOLE_NAME, ".aux.xml"},
    {PT_SIDECAR_WORLD, SHORT_NAME, "w"},
    {PT_SIDECAR_WORLD, WHOLE_NAME, "w"},
    {PT_SIDECAR_WORLD, STEM, ".wld"},
    {PT_SIDECAR_MASK, WHOLE_NAME, ".msk"},
    {PT_SIDECAR_OVERVIEWS, WHOLE_NAME, ".ovr"},
    {PT_SIDECAR_OVERVIEWS, WHOLE_NAME, ".ovr.ovr"},
    {PT_SIDECAR_OVERVIEWS, WHOLE_NAME, ".ovr.aux.xml"},
    {PT_SIDECAR_OVERVIEWS, WHOLE_NAME, ".msk.ovr"},
    {PT_SIDECAR_OVERVIEWS, WHOLE_NAME, ".msk.aux.xml"},
    {PT_SIDECAR_ERDAS, WHOLE_NAME, ".aux"},
    {PT_SIDECAR_ERDAS, STEM, ".aux"},
    {PT_SIDECAR_MODEL, STEM, ".tab"},
    {PT_SIDECAR_MODEL, STEM, ".rpb"},
    {PT_SIDECAR_MODEL, STEM, "_rpc.txt"},
};

_Static_assert(4 * PT_COUNT(names) <= PT_MAX_SIDECARS, "each is tried in two cases and two places");

/* Other programs, such as LaTeX, use these extensions too. */
static bool is_of_kind(const char *path, pt_sidecar_kind kind) {
    const char *mark = kind == PT_SIDECAR_ERDAS ? "EHFA_HEADER_TAG"
                       : kind == PT_SIDECAR_MODEL && g_ascii_tolower(path[strlen(path) - 2]) == 'a'
                           ? "!table"
                           : NULL;
    char start[SUFFIX_SIZE] = "";
    pt_os_input input;
    size_t got;
    if (mark && pt_os_input_open(&input, path, NULL)) {
        pt_os_input_read(&input, 0, start, strlen(mark), &got, NULL);
        pt_os_input_close(&input);
    }
    return !mark || g_ascii_strcasecmp(start, mark) == 0;
}

/* Takes over `path`. */
static void add_if_there(pt_sidecars *sidecars, char *path, pt_sidecar_kind kind) {
    pt_identity identity = pt_identity_of(path);
    bool is_new = identity.inode && is_of_kind(path, kind);
    for (size_t i = 0; is_new && i < sidecars->count; i++)
        is_new = !pt_identity_is_same(identity, sidecars->list[i].identity);
    if (is_new)
        sidecars->list[sidecars->count++] = (pt_sidecar){path, kind, identity};
    else
        g_free(path);
}

static const char *extension_dot(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') && strlen(dot) > 2 ? dot : NULL;
}

char *pt_world_file_name(const char *path) {
    const char *dot = extension_dot(path);
    return dot ? g_strdup_printf("%.*s.%c%cw", (int)(dot - path), path, g_ascii_tolower(dot[1]),
                                 g_ascii_tolower(dot[strlen(dot) - 1]))
               : NULL;
}

static void find_beside(pt_sidecars *sidecars, const char *path, pt_sidecar_kind last) {
    const char *dot = extension_dot(path), *end = path + strlen(path);
    for (size_t i = 0; i < 2 * PT_COUNT(names) && names[i / 2].kind <= last; i++) {
        name_base base = names[i / 2].base;
        if (!dot && (base != WHOLE_NAME || names[i / 2].kind == PT_SIDECAR_WORLD))
            continue;
        char suffix[SUFFIX_SIZE];
        if (base == SHORT_NAME)
            g_snprintf(suffix, sizeof suffix, ".%c%cw", dot[1], end[-1]);
        else
            g_strlcpy(suffix, names[i / 2].suffix, sizeof suffix);
        for (char *letter = suffix; *letter; letter++)
            *letter = i % 2 ? g_ascii_toupper(*letter) : g_ascii_tolower(*letter);
        int length = (int)((base == WHOLE_NAME ? end : dot) - path);
        add_if_there(sidecars, g_strdup_printf("%.*s%s", length, path, suffix), names[i / 2].kind);
    }
}

static void find_up_to(pt_sidecars *sidecars, const char *path, pt_sidecar_kind last) {
    char target[PATH_MAX];
    if (strcmp(path, "-") == 0 || !pt_identity_of(path).inode)
        return;
    find_beside(sidecars, path, last);
    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK) && realpath(path, target))
        find_beside(sidecars, target, last);
}

void pt_sidecars_find(pt_sidecars *sidecars, const char *path) {
    find_up_to(sidecars, path, PT_SIDECAR_MODEL);
}

void pt_sidecars_find_read(pt_sidecars *sidecars, const char *path) {
    find_up_to(sidecars, path, PT_SIDECAR_MASK);
}

void pt_sidecars_clear(pt_sidecars *sidecars) {
    while (sidecars->count)
        g_free(sidecars->list[--sidecars->count].path);
}

const char *pt_sidecar_path(const pt_sidecars *sidecars, pt_sidecar_kind kind) {
    for (size_t i = 0; i < sidecars->count; i++)
        if (sidecars->list[i].kind == kind)
            return sidecars->list[i].path;
    return NULL;
}
