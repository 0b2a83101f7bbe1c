/* Small files, such as models and lists, that are read at once. */
#ifndef PT_BASE_WHOLE_FILE_H
#define PT_BASE_WHOLE_FILE_H

#include <pixtally/error.h>

/* The path may name a pipe, and "-" is standard input. Errors do not name the file. A zero byte
 * follows the result, which the caller frees with pt_free. */
char *pt_read_whole_file(const char *path, size_t most_mib, size_t *size, pt_error **error);

/* The same for text, without its byte-order mark. It is converted to UTF-8 if that mark names
 * another encoding. Otherwise its bytes stay as they are, because file names need not be UTF-8.
 * With a `size` of NULL, text that holds a zero byte is refused. */
char *pt_read_text_file(const char *path, size_t most_mib, size_t *size, pt_error **error);

typedef struct pt_byte_order_mark {
    const char *bytes;
    size_t size;
    const char *encoding; /* as iconv names it; NULL for UTF-8 */
} pt_byte_order_mark;

/* The mark that the text starts with; its size is 0 if there is none. */
pt_byte_order_mark pt_byte_order_mark_of(const char *text, size_t size);

#endif
