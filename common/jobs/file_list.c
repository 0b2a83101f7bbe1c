#include "jobs/file_list.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "jobs/paths.h"

/* A file by its inode, or a name in a folder by its resolved path. */
typedef struct identity {
    dev_t device;
    ino_t inode;
    const char *place;
} identity;

typedef struct claim {
    identity file;
    const char *path, *owner;
    pt_file_use use;
    bool is_own_image;
} claim;

struct pt_file_list {
    GArray *claims;
    GStringChunk *strings;
    bool is_sorted, changes_a_file;
    char *folder, *real_folder; /* the latest, since neighbours share theirs */
};

pt_file_list *pt_file_list_new(void) {
    pt_file_list *list = g_new0(pt_file_list, 1);
    list->claims = g_array_new(false, false, sizeof(claim));
    list->strings = g_string_chunk_new(4096);
    return list;
}

void pt_file_list_free(pt_file_list *list) {
    g_array_unref(list->claims);
    g_string_chunk_free(list->strings);
    g_free(list->folder);
    g_free(list->real_folder);
    g_free(list);
}

static char *place_of(pt_file_list *list, const char *path) {
    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return pt_path_resolve(path);
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    if (g_strcmp0(folder, list->folder) != 0) {
        g_free(list->folder);
        g_free(list->real_folder);
        list->folder = g_strdup(folder);
        list->real_folder = pt_path_resolve(folder);
    }
    return g_build_filename(list->real_folder, name, NULL);
}

static bool find_status(const char *path, pt_file_use use, struct stat *status) {
    if (pt_path_is_standard(path))
        return fstat(use == PT_READS ? STDIN_FILENO : STDOUT_FILENO, status) == 0;
    return stat(path, status) == 0;
}

/* A file with several hard links can be lost in two ways: under one name, or under all. Returns how
 * many identities the use has; a device or a pipe has none, as it holds nothing. */
static size_t identify(pt_file_list *list, pt_file_use use, const char *path, identity found[2]) {
    struct stat status;
    bool is_standard = pt_path_is_standard(path), exists = find_status(path, use, &status);
    /* A name such as out/../in/a.png leads to a file only once its folders are made. */
    g_autofree char *place =
        is_standard || (exists && status.st_nlink == 1) ? NULL : place_of(list, path);
    exists = exists || (place && stat(place, &status) == 0);
    size_t count = 0;
    if (is_standard && use != PT_READS)
        found[count++] = (identity){.place = "-"};
    if (exists && !S_ISREG(status.st_mode))
        return count;
    list->changes_a_file |= exists && use != PT_READS;
    bool one_name = exists && status.st_nlink == 1;
    if (one_name || (exists && (use == PT_READS || use == PT_OVERWRITES)))
        found[count++] = (identity){status.st_dev, status.st_ino, NULL};
    if (!one_name && place)
        found[count++] = (identity){.place = g_string_chunk_insert(list->strings, place)};
    return count;
}

void pt_file_list_add(pt_file_list *list, pt_file_use use, const char *path, const char *owner,
                      bool is_own_image) {
    /* Deleting a link leaves its target alone. */
    if (!path || (use == PT_DELETES && g_file_test(path, G_FILE_TEST_IS_SYMLINK)))
        return;
    if (use == PT_REPLACES && pt_path_is_descriptor(path)) {
        use = PT_OVERWRITES;
        is_own_image = false;
    }
    identity found[2];
    size_t count = identify(list, use == PT_CONSULTS ? PT_READS : use, path, found);
    const char *kept = path == owner ? owner : g_string_chunk_insert(list->strings, path);
    for (size_t i = 0; i < count; i++)
        g_array_append_vals(list->claims, &(claim){found[i], kept, owner, use, is_own_image}, 1);
    list->is_sorted = false;
}

bool pt_file_list_changes_a_file(const pt_file_list *list) {
    return list->changes_a_file;
}

static int by_identity(const void *left, const void *right) {
    const identity *a = left, *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    if (a->inode != b->inode)
        return a->inode < b->inode ? -1 : 1;
    return g_strcmp0(a->place, b->place);
}

static const claim *sorted_claims(pt_file_list *list) {
    if (!list->is_sorted)
        g_array_sort(list->claims, by_identity); /* stable */
    list->is_sorted = true;
    return (const claim *)list->claims->data;
}

static bool check_two_writes(const claim *a, const claim *b, pt_error **error) {
    /* Two names of the program's own streams only add to them. */
    bool both_stream = pt_path_is_descriptor(a->path) && pt_path_is_descriptor(b->path) &&
                       strcmp(a->path, b->path) != 0;
    if (both_stream || (a->use == PT_DELETES && b->use == PT_DELETES))
        return true;
    if (a->use == PT_DELETES || b->use == PT_DELETES)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "%s would be both written and deleted; choose another output", a->path);
    if (a->owner && b->owner && a->owner != b->owner)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "%s and %s would both be written to %s; rename one, or choose outputs that "
                       "keep them apart",
                       a->owner, b->owner, a->path);
    return pt_fail(error, PT_ERROR_ARGUMENT,
                   "two outputs would both be written to %s; give each a file of its own",
                   pt_path_is_standard(a->path) ? "standard output" : a->path);
}

static bool check_read(const claim *read, const claim *write, pt_error **error) {
    if ((read->is_own_image && write->is_own_image && read->owner == write->owner) ||
        (read->use == PT_CONSULTS && write->use == PT_DELETES))
        return true;
    const char *name = pt_path_is_standard(read->path) ? "standard input" : read->path;
    if (write->use == PT_DELETES)
        return pt_fail(error, PT_ERROR_ARGUMENT, "%s is an input, but it would be deleted as %s",
                       name, write->path);
    if (read->is_own_image && write->owner && write->owner != read->owner)
        return pt_fail(
            error, PT_ERROR_ARGUMENT,
            "%s is an input, but the result of %s would replace it; choose another output", name,
            write->owner);
    return pt_fail(error, PT_ERROR_ARGUMENT,
                   "%s is an input, but an output would replace it; choose another output", name);
}

static bool only_reads(const claim *use) {
    return use->use == PT_READS || use->use == PT_CONSULTS;
}

/* For the claims on one file. */
static bool check_file(const claim *first, const claim *end, pt_error **error) {
    const claim *write = NULL;
    for (const claim *each = first; each < end; each++) {
        if (!only_reads(each) && write && !check_two_writes(write, each, error))
            return false;
        write = only_reads(each) ? write : each;
    }
    for (const claim *each = first; write && each < end; each++)
        if (only_reads(each) && !check_read(each, write, error))
            return false;
    return true;
}

bool pt_file_list_check(pt_file_list *list, pt_error **error) {
    const claim *claims = sorted_claims(list);
    for (size_t first = 0, end = 0; first < list->claims->len; first = end) {
        while (end < list->claims->len && by_identity(&claims[first], &claims[end]) == 0)
            end++;
        if (!check_file(claims + first, claims + end, error))
            return false;
    }
    return true;
}

/* The first of the sorted claims on the file, or else on those after it. */
static size_t find_claims(pt_file_list *list, const identity *file) {
    const claim *claims = sorted_claims(list);
    size_t low = 0, high = list->claims->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (by_identity(&claims[middle], file) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool writes(pt_file_list *list, const char *path, const char *owner, bool for_owner) {
    const claim *claims = sorted_claims(list);
    identity found[2];
    for (size_t count = identify(list, PT_READS, path, found); count--;)
        for (size_t i = find_claims(list, &found[count]);
             i < list->claims->len && by_identity(&claims[i], &found[count]) == 0; i++)
            if (claims[i].use == PT_REPLACES && (claims[i].owner == owner) == for_owner)
                return true;
    return false;
}

bool pt_file_list_reads(pt_file_list *list, const char *path) {
    const claim *claims = sorted_claims(list);
    identity found[2];
    for (size_t count = identify(list, PT_REPLACES, path, found); count--;)
        for (size_t i = find_claims(list, &found[count]);
             i < list->claims->len && by_identity(&claims[i], &found[count]) == 0; i++)
            if (claims[i].use == PT_READS)
                return true;
    return false;
}

bool pt_file_list_writes_for(pt_file_list *list, const char *path, const char *owner) {
    return writes(list, path, owner, true);
}

bool pt_file_list_writes_for_other(pt_file_list *list, const char *path, const char *owner) {
    return writes(list, path, owner, false);
}
