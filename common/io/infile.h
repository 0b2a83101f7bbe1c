/* The bytes of an input at any offset, from a file, a pipe or memory. Thread-safe. */
#ifndef PT_IO_INFILE_H
#define PT_IO_INFILE_H

#include <pixtally/context.h>

typedef struct pt_infile pt_infile;

/* A pipe is read as far as asked, and kept. */
pt_infile *pt_infile_open(pt_context *context, const char *path, pt_error **error);

/* `data` must outlive the source. */
pt_infile *pt_infile_wrap(const void *data, size_t bytes, pt_error **error);
void pt_infile_close(pt_infile **source);

bool pt_infile_is_pipe(const pt_infile *source);

/* Whether a pipe's further bytes are kept. If not, they must be read once and in order. */
void pt_infile_keep(pt_infile *source, bool keep);

/* Drains a pipe. */
bool pt_infile_size(pt_infile *source, uint64_t *size, pt_error **error);

/* `*got` is short only at the end. */
bool pt_infile_read_some(pt_infile *source, uint64_t offset, void *data, size_t bytes, size_t *got,
                         pt_error **error);

/* Fails as truncated unless all bytes are there. */
bool pt_infile_read(pt_infile *source, uint64_t offset, void *data, size_t bytes, pt_error **error);

/* Rows that are packed in the source; on several threads where that helps. */
bool pt_infile_read_rows(pt_infile *source, pt_context *context, uint64_t offset, size_t row_bytes,
                         uint64_t rows, uint8_t *pixels, size_t pitch, pt_error **error);

/* All bytes at once, after pt_infile_size; NULL if that cannot be done. Borrowed. It costs a copy
 * of the file, which spills past the budget. Trim it now and then to keep it out of the resident
 * size. */
const uint8_t *pt_infile_view(pt_infile *source);
void pt_infile_trim_view(pt_infile *source);

/* Always returns false. */
bool pt_fail_truncated(pt_error **error);

#endif
