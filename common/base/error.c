#include "base/error.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "base/message.h"

/* Stands in when there is no memory for the real one. */
static pt_error out_of_memory = {PT_ERROR_MEMORY, "out of memory", .is_static = true};

PT_PRINTF(3, 0)
static pt_error *make_error(pt_status status, const char *tail, const char *format,
                            va_list values) {
    va_list again;
    va_copy(again, values);
    int measured = pt_format_message(NULL, 0, format, again);
    va_end(again);
    size_t head = measured > 0 ? (size_t)measured : 0, rest = strlen(tail) + 1;
    pt_error *error = malloc(sizeof *error + head + rest);
    if (!error)
        return &out_of_memory;
    char *message = (char *)(error + 1);
    pt_format_message(message, head + 1, format, values);
    memcpy(message + head, tail, rest);
    /* Names from files must not break the line or steer a terminal. */
    for (size_t i = 0; i < head; i++)
        if ((unsigned char)message[i] < ' ' || message[i] == 0x7f)
            message[i] = message[i] == '\n' || message[i] == '\t' ? ' ' : '?';
    *error = (pt_error){.status = status, .message = message};
    return error;
}

pt_status pt_error_status(const pt_error *error) {
    return error ? error->status : PT_OK;
}

const char *pt_error_message(const pt_error *error) {
    return error ? error->message : "";
}

void pt_error_free(pt_error **error) {
    if (!error)
        return;
    if (*error && !(*error)->is_static) {
        free((*error)->file);
        free(*error);
    }
    *error = NULL;
}

bool pt_fail_with_list(pt_error **error, pt_status status, const char *format, va_list values) {
    if (error && !*error)
        *error = make_error(status, "", format, values);
    return false;
}

bool pt_fail(pt_error **error, pt_status status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    pt_fail_with_list(error, status, format, values);
    va_end(values);
    return false;
}

bool pt_error_prefix(pt_error **error, const char *format, ...) {
    if (!error || !*error)
        return false;
    va_list values;
    va_start(values, format);
    pt_error *longer = make_error((*error)->status, (*error)->message, format, values);
    va_end(values);
    if (!longer->is_static) {
        if (!(*error)->is_static)
            longer->file = g_steal_pointer(&(*error)->file);
        pt_error_free(error);
        *error = longer;
    }
    return false;
}

bool pt_error_move(pt_error **to, pt_error **from) {
    if (!*from)
        return true;
    if (to && !*to) {
        *to = *from;
        *from = NULL;
    }
    pt_error_free(from);
    return false;
}
