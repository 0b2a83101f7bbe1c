/* The functions of base/error.h. They are not exported, so each library has its own copy. */
#include "base/error.h"

#include <stdlib.h>
#include <string.h>

bool pt_error_record_file(pt_error **error, const char *path) {
    if (error && *error && !(*error)->is_static) {
        free((*error)->file);
        (*error)->file = path ? strdup(path) : NULL;
    }
    return false;
}

bool pt_error_name_file(pt_error **error, const char *path) {
    pt_error_prefix(error, "%s: ", path);
    return pt_error_record_file(error, path);
}

bool pt_error_is_about(const pt_error *error, const char *path) {
    return error && error->file && strcmp(error->file, path) == 0;
}

bool pt_error_copy(pt_error **error, const pt_error *cause) {
    if (!error || *error)
        return false;
    pt_fail(error, cause->status, "%s", cause->message);
    return pt_error_record_file(error, cause->file);
}
