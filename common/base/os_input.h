/* What reading files asks of the operating system. Errors do not name the file. */
#ifndef PT_BASE_OS_INPUT_H
#define PT_BASE_OS_INPUT_H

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

#endif
