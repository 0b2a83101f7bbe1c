/* Inside an error, which knows the file that its message is about. */
#ifndef PT_BASE_ERROR_H
#define PT_BASE_ERROR_H

#include <pixtally/error.h>

struct pt_error {
    pt_status status;
    const char *message;
    char *file;     /* from malloc, or NULL */
    bool is_static; /* all threads share it, so it never changes */
};

/* Puts "PATH: " before the message, and records the file. The second is for a message that names it
 * already. Both always return false. */
bool pt_error_name_file(pt_error **error, const char *path);
bool pt_error_record_file(pt_error **error, const char *path);

/* Whether this is the file that was recorded last. */
bool pt_error_is_about(const pt_error *error, const char *path);

/* As pt_fail, with a copy of `cause`. */
bool pt_error_copy(pt_error **error, const pt_error *cause);

#endif
