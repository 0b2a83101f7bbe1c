/* Writing files that appear only once they are complete. Errors do not name the file. */
#ifndef PT_BASE_OS_OUTPUT_H
#define PT_BASE_OS_OUTPUT_H

#include <pixtally/error.h>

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
