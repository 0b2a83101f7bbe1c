/* Small files, such as models, that are read at once. */
#ifndef PT_BASE_WHOLE_FILE_H
#define PT_BASE_WHOLE_FILE_H

#include <pixtally/error.h>

/* The path may name a pipe. Errors do not name the file. The caller frees the bytes with pt_free.
 */
char *pt_read_whole_file(const char *path, size_t most_mib, size_t *size, pt_error **error);

#endif
