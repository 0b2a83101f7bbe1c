/* Where a path leads. Thread-safe. */
#ifndef CLI_PLACES_H
#define CLI_PLACES_H

#include <pixtally/error.h>

/* The absolute path, with links followed as far as it exists. Freed with g_free. */
char *cli_resolve(const char *path);

/* Creates the folders above a file. */
bool cli_make_parents(const char *path, pt_error **error);

#endif
