/* Finding the images in a folder. */
#ifndef PT_JOBS_WALK_H
#define PT_JOBS_WALK_H

#include <pixtally/error.h>

/* The start of the names of our own working files, which no walk reports. */
#define PT_OWN_FILE_PREFIX ".pixtally-"

typedef struct pt_walker {
    bool recursive;
    const char *avoid; /* a folder below the root that is left out, or NULL */
    /* `relative` is the end of `path`, below the root. Both live for the call. */
    void (*found)(void *user, const char *path, const char *relative);
    /* A folder that cannot be read, or a link that may have led to one; the walk goes on. */
    void (*failed)(void *user, const char *path, const char *reason);
    void *user;
} pt_walker;

/* Reports each file with an image's extension, readable or not, in natural order ("2" before "10")
 * that is the same on every machine. Links are followed, but not in circles. Returns how many other
 * files there are. */
size_t pt_walk(const char *root, const pt_walker *walker);

/* Whether its extension is that of an image which no codec reads. */
bool pt_is_foreign_image(const char *path);

#endif
