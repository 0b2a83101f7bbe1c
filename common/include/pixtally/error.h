/* Errors. A call that can fail takes `pt_error **error` last and returns false or NULL. */
#ifndef PIXTALLY_ERROR_H
#define PIXTALLY_ERROR_H

#include <pixtally/export.h>

#include <stdarg.h>

PT_BEGIN_DECLS

typedef enum pt_status {
    PT_OK = 0,
    PT_ERROR_ARGUMENT,    /* a bad name, option or combination */
    PT_ERROR_DATA,        /* a malformed image, model or table */
    PT_ERROR_UNSUPPORTED, /* well-formed, but not something that we handle */
    PT_ERROR_LIMIT,       /* past a stated limit */
    PT_ERROR_IO,
    PT_ERROR_MEMORY,
    PT_ERROR_DEVICE, /* OpenCL is missing or failed; the only status that `auto` recovers from */
    PT_ERROR_CANCELLED,
} pt_status;

/* Owned by the caller that passed `error`, and used by one thread at a time. `error` itself may be
 * NULL everywhere, to discard the cause; otherwise `*error` starts as NULL. */
typedef struct pt_error pt_error;

/* PT_OK for NULL. */
PT_API pt_status pt_error_status(const pt_error *error);

/* One line of UTF-8 that lives as long as the error; empty for NULL. */
PT_API const char *pt_error_message(const pt_error *error);

/* Frees the error, if there is one, and nulls the handle. */
PT_API void pt_error_free(pt_error **error);

/* A message names an option as `depth` or `depth=8`. After this call, for the whole process, it
 * does so as --depth or --depth 8. For a command-line tool, before it starts threads. */
PT_API void pt_messages_use_flags(void);

/* In the format of an error, a note or a log line, {{depth}} and {{depth=8}} name an option.
 * Stores a new error unless `*error` holds one: the first cause wins. Always returns false. */
PT_API bool pt_fail(pt_error **error, pt_status status, const char *format, ...) PT_PRINTF(3, 4);

/* The same with a va_list. */
PT_API bool pt_fail_with_list(pt_error **error, pt_status status, const char *format,
                              va_list values) PT_PRINTF(3, 0);

/* Puts text before the message of `*error`, if there is one. Always returns false. */
PT_API bool pt_error_prefix(pt_error **error, const char *format, ...) PT_PRINTF(2, 3);

/* Hands `*from` to `to` under the rule of pt_fail and nulls it. True if there was no error. */
PT_API bool pt_error_move(pt_error **to, pt_error **from);

PT_END_DECLS

#endif
