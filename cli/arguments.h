/* The command line, parsed and checked. Parsing opens no file. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include <glib.h>
#include <pixtally/jobs.h>

#include "options.h"

typedef struct cli_command cli_command;

/* Its strings are those of the command line, and its arrays end with NULL. */
typedef struct cli_call {
    const pt_descriptor *about; /* the last filter or command named, if any */
    pt_chain *chain;            /* NULL unless filters were named */
    GPtrArray *operands;
    /* Settings, as in base/value.h: */
    GPtrArray *for_library; /* of the job, or of the library's call behind a command */
    GPtrArray *for_program;
    pt_context *context; /* with the general options applied; the caller sets it */
} cli_call;

/* `words` ends with NULL, and leaves out the program's name. Free `call` whatever the result. */
bool cli_call_parse(cli_call *call, const char *const *words, pt_error **error);
void cli_call_free(cli_call *call);

static inline const char *const *cli_strings(const GPtrArray *array) {
    return (const char *const *)array->pdata;
}

/* The last value of a general option or of one that the program itself obeys, or NULL. */
const char *cli_value(const cli_call *call, const char *key);
bool cli_flag(const cli_call *call, const char *key);

#endif
