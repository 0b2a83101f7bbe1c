#include "jobs/walk.h"

#include <dirent.h>
#include <errno.h>
#include <glib.h>
#include <pixtally/files.h>
#include <string.h>
#include <sys/stat.h>

#include "jobs/paths.h"

enum { IMAGE = 'f', FOLDER = 'd', BROKEN_LINK = 'l', OTHER = 'o' };

/* The folders that the walk is inside. */
typedef struct trail {
    const struct trail *parent;
    struct stat status;
} trail;

static int natural_order(const void *left, const void *right) {
    const char *first = *(char *const *)left + 1, *second = *(char *const *)right + 1;
    const char *a = first, *b = second;
    while (*a && *b) {
        if (g_ascii_isdigit(*a) && g_ascii_isdigit(*b)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            size_t digits = strspn(a, "0123456789"), others = strspn(b, "0123456789");
            int order = digits == others ? memcmp(a, b, digits) : digits < others ? -1 : 1;
            if (order)
                return order;
            a += digits;
            b += digits;
        } else if (*a == *b) {
            a++;
            b++;
        } else {
            break;
        }
    }
    return *a == *b ? strcmp(first, second) : (unsigned char)*a - (unsigned char)*b;
}

bool pt_is_foreign_image(const char *path) {
    static const char *const extensions[] = {
        "apng", "arw",  "bmp", "cr2", "cr3", "czi", "dcm", "dds", "dib", "dng", "exr",
        "fit",  "fits", "gif", "ico", "j2k", "jp2", "jxl", "lif", "lsm", "mpo", "nd2",
        "ndpi", "nef",  "orf", "pam", "pbm", "pcx", "pef", "pfm", "pgm", "pnm", "ppm",
        "psd",  "qoi",  "raf", "rw2", "srw", "svs", "tga", "xcf", "xpm", NULL};
    g_autofree char *extension = g_ascii_strdown(pt_path_extension(path), -1);
    return g_strv_contains(extensions, extension);
}

/* 0 for what is not worth a word. A broken link counts, so that it is reported. */
static char entry_kind(DIR *folder, const struct dirent *entry) {
    const char *name = entry->d_name, *extension = pt_path_extension(name);
    /* macOS leaves a "._" twin, which is no image, beside each file that it copies. */
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || g_str_has_prefix(name, "._") ||
        g_str_has_prefix(name, PT_OWN_FILE_PREFIX))
        return 0;
    struct stat status = {.st_mode = S_IFREG};
    bool is_broken = entry->d_type != DT_REG && fstatat(dirfd(folder), name, &status, 0) != 0;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? FOLDER : OTHER;
    if (pt_codec_find(extension) || pt_is_foreign_image(name))
        return IMAGE;
    return is_broken && !g_ascii_isalpha(*extension) ? BROKEN_LINK : OTHER;
}

/* Adds each name after the letter of its kind. Returns an errno. */
static int list_folder(const char *path, GPtrArray *entries) {
    DIR *folder = opendir(path);
    if (!folder)
        return errno;
    const struct dirent *entry;
    for (errno = 0; (entry = readdir(folder)); errno = 0) {
        const char kind[] = {entry_kind(folder, entry), '\0'};
        if (*kind)
            g_ptr_array_add(entries, g_strconcat(kind, entry->d_name, NULL));
    }
    int problem = errno;
    closedir(folder);
    g_ptr_array_sort(entries, natural_order);
    return problem;
}

static bool same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_barred(const pt_walker *walker, const trail *folder) {
    for (const trail *above = folder->parent; above; above = above->parent)
        if (same_file(&above->status, &folder->status))
            return true;
    /* Asked anew each time, as another shard may create it during the walk. */
    struct stat avoided;
    return walker->avoid && stat(walker->avoid, &avoided) == 0 &&
           same_file(&avoided, &folder->status);
}

/* `path` ends with a slash. */
static size_t visit(const pt_walker *walker, GString *path, size_t root_length,
                    const trail *parent) {
    size_t length = path->len;
    trail self = {.parent = parent};
    if (stat(path->str, &self.status) == 0 && parent && is_barred(walker, &self))
        return 0;
    size_t others = 0;
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    int problem = list_folder(path->str, entries);
    if (problem)
        walker->failed(walker->user, path->str, g_strerror(problem));
    for (size_t i = 0; i < entries->len; i++) {
        const char *entry = entries->pdata[i];
        g_string_append(g_string_truncate(path, length), entry + 1);
        if (*entry == IMAGE)
            walker->found(walker->user, path->str, path->str + root_length);
        else if (*entry == BROKEN_LINK)
            walker->failed(walker->user, path->str, "the link leads nowhere");
        else if (*entry == OTHER)
            others++;
        else if (walker->recursive)
            others += visit(walker, g_string_append_c(path, '/'), root_length, &self);
    }
    return others;
}

size_t pt_walk(const char *root, const pt_walker *walker) {
    g_autoptr(GString) path = g_string_new(root);
    if (!g_str_has_suffix(root, "/"))
        g_string_append_c(path, '/');
    return visit(walker, path, path->len, NULL);
}
