/* Finding the images in a folder. */
#ifndef CLI_WALK_H
#define CLI_WALK_H

#include <pixtally/error.h>

typedef struct cli_walker {
    bool recursive;
    const char *avoid; /* a folder below the root that is left out, or NULL */
    /* `relative` is the end of `path`, below the root. Both live for the call. */
    void (*found)(void *user, const char *path, const char *relative);
    /* A folder that cannot be read; the walk goes on. */
    void (*failed)(void *user, const char *path, const char *reason);
    void *user;
} cli_walker;

/* Reports each file with an image's extension, in natural order ("2" before "10") that is the same
 * on every machine. Links are followed, but not in circles. */
void cli_walk(const char *root, const cli_walker *walker);

/* What follows the last dot of the file's name; empty if there is none. Points into `path`. */
const char *cli_extension(const char *path);

bool cli_is_folder(const char *path);

#endif
