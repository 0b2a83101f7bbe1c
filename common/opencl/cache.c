#include "opencl/cache.h"

#include <pixtally/host.h>

#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

#define MAX_PROGRAM_BYTES (256 * PT_MIB)

/* Drivers crash on a damaged binary, so each file starts with this. */
typedef struct seal {
    uint64_t bytes;
    uint64_t checksum;
} seal;

static uint64_t checksum(const unsigned char *data, size_t bytes) {
    uint64_t sum = 0xcbf29ce484222325U; /* FNV-1a */
    for (size_t i = 0; i < bytes; i++)
        sum = (sum ^ data[i]) * 0x100000001b3U;
    return sum;
}

char *pt_cache_path(const char *const *key) {
    const char *folder = getenv("PIXTALLY_CACHE");
    if (folder && strcmp(folder, "off") == 0)
        return NULL;
    GChecksum *hash = g_checksum_new(G_CHECKSUM_SHA256);
    for (; *key; key++)
        g_checksum_update(hash, (const guchar *)*key, (gssize)strlen(*key) + 1);
    const char *name = g_checksum_get_string(hash);
    char *path = folder && *folder ? pt_print(NULL, "%s/%s", folder, name)
                                   : pt_print(NULL, "%s/pixtally/%s", g_get_user_cache_dir(), name);
    g_checksum_free(hash);
    return path;
}

void *pt_cache_load(const char *path, size_t *bytes) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return NULL;
    seal head;
    void *data = NULL;
    if (fread(&head, sizeof head, 1, file) == 1 && head.bytes && head.bytes <= MAX_PROGRAM_BYTES) {
        *bytes = head.bytes;
        data = pt_alloc(*bytes, 1, NULL);
    }
    if (data && (fread(data, *bytes, 1, file) != 1 || checksum(data, *bytes) != head.checksum)) {
        pt_free(data);
        data = NULL;
    }
    fclose(file);
    return data;
}

void pt_cache_store(const char *path, const void *data, size_t bytes) {
    seal *head = pt_alloc(sizeof *head + bytes, 1, NULL);
    if (!head)
        return;
    *head = (seal){bytes, checksum(data, bytes)};
    memcpy(head + 1, data, bytes);
    char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    g_file_set_contents_full(path, (const char *)head, (gssize)(sizeof *head + bytes),
                             G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                             0600, NULL);
    g_free(folder);
    pt_free(head);
}
