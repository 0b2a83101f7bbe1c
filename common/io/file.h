/* What encoders need of a pt_file beyond the public calls. Unlike those, these leave the file's
 * name out of their errors. */
#ifndef PT_IO_FILE_H
#define PT_IO_FILE_H

#include <pixtally/files.h>

/* For messages. */
const char *pt_file_name(const char *path);

bool pt_file_append(pt_file *file, const void *data, size_t bytes, pt_error **error);
bool pt_file_append_rows(pt_file *file, const uint8_t *pixels, size_t pitch, size_t row_bytes,
                         uint64_t rows, pt_error **error);
uint64_t pt_file_size(const pt_file *file);

/* The commit gives it the modification time that `path` has now, unless it is a device or pipe. */
bool pt_file_take_time(pt_file *file, const char *path, pt_error **error);

/* Call before the first byte, to allow pt_file_patch. A pipe then gets nothing until the commit. */
bool pt_file_allow_patches(pt_file *file, pt_context *context, pt_error **error);
bool pt_file_patch(pt_file *file, uint64_t offset, const void *data, size_t bytes,
                   pt_error **error);

#endif
