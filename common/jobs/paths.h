/* Where a path leads. Thread-safe. */
#ifndef PT_JOBS_PATHS_H
#define PT_JOBS_PATHS_H

#include <pixtally/error.h>

/* Whether it is "-", for standard input or output. */
bool pt_path_is_standard(const char *path);
bool pt_path_is_folder(const char *path);

/* Whether it names a descriptor that the process has open, as "-" and /dev/stdout do. */
bool pt_path_is_descriptor(const char *path);

/* What follows the last dot of the file's name; empty if there is none. Points into `path`. */
const char *pt_path_extension(const char *path);

/* The absolute path, with links followed as far as they lead. Freed with g_free. */
char *pt_path_resolve(const char *path);

/* For resolved paths. `folder` may be NULL. */
bool pt_path_is_within(const char *path, const char *folder);

/* Creates the folders above a file. */
bool pt_path_make_parents(const char *path, pt_error **error);

/* Each writes a whole file, which takes its place only when it is complete. */
bool pt_write_whole_file(const char *path, const void *data, size_t bytes, pt_error **error);
bool pt_copy_whole_file(const char *from, const char *to, pt_error **error);

/* Waits until a file, or a folder's list of names, is on disk. */
bool pt_path_flush(const char *path, pt_error **error);

/* Stores an error from errno: "PATH: cannot ACTION it: ...". Always returns false. */
bool pt_fail_on_path(const char *path, const char *action, pt_error **error);

#endif
