/* What reading and writing files asks of the operating system. Errors do not name the file. */
#ifndef PT_BASE_OS_FILE_H
#define PT_BASE_OS_FILE_H

#include <pixtally/error.h>

#include <sys/stat.h>

typedef struct pt_os_input {
    int descriptor;
    bool seekable;
    uint64_t start, size; /* if seekable; standard input need not start at 0 */
    struct stat opened;   /* the file as it was then */
} pt_os_input;

/* "-" is standard input. */
bool pt_os_input_open(pt_os_input *input, const char *path, pt_error **error);

/* `*got` is short only at the end. Without `seekable`, the offset is ignored; with it, threads may
 * read at once, and it is an error if the file has changed since it was opened. */
bool pt_os_input_read(const pt_os_input *input, uint64_t offset, void *data, size_t bytes,
                      size_t *got, pt_error **error);
void pt_os_input_close(pt_os_input *input);

/* False unless the path names a regular file. Opens nothing, so a pipe is not disturbed. */
bool pt_os_input_size(const char *path, uint64_t *size);

/* A read-only view of a file's first bytes, or NULL. The file must be our own, because a view of
 * one that is truncated raises a signal. Trimming takes what was touched out of the resident size.
 */
void *pt_os_view(int descriptor, uint64_t bytes);
void pt_os_view_trim(void *view, uint64_t bytes);
void pt_os_view_close(void *view, uint64_t bytes);

/* A file that takes the place of its path on commit, or a device or pipe. It is flushed to the disk
 * before it replaces an old file, whose permissions and extended attributes it takes over. */
typedef struct pt_os_output pt_os_output;

/* "-" is standard output. */
pt_os_output *pt_os_output_create(const char *path, pt_error **error);
bool pt_os_output_seekable(const pt_os_output *output);

/* Unless the output is seekable, the offset is ignored. */
bool pt_os_output_write(pt_os_output *output, uint64_t offset, const void *data, size_t bytes,
                        pt_error **error);

/* The file will get, before its name, the modification time that `path` has now. */
bool pt_os_output_take_time(pt_os_output *output, const char *path, pt_error **error);
bool pt_os_output_commit(pt_os_output *output, pt_error **error);

/* Discards what was not committed. */
void pt_os_output_close(pt_os_output **output);

/* Removes all temporary files, and lets no more appear. Async-signal-safe. */
void pt_os_outputs_abandon(void);

#endif
