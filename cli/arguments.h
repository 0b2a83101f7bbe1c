/* The command line, parsed and checked. Parsing opens no file. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include <glib.h>
#include <pixtally/chain.h>

#include "options.h"

typedef struct cli_command cli_command;

/* The step of an option that is no filter's. */
#define CLI_NO_STEP SIZE_MAX

typedef struct cli_setting {
    const pt_param *option;
    size_t step;
    const char *value;
} cli_setting;

/* Its strings are those of the command line. Any thread may read it. */
typedef struct cli_call {
    const pt_descriptor *about; /* the last filter or command named, if any */
    pt_chain *chain;            /* NULL unless filters were named */
    GArray *settings;           /* of cli_setting, in order; a filter's only if they name files */
    GPtrArray *operands;        /* of const char * */
    pt_context *context;        /* with the general options applied; the caller sets it */
} cli_call;

/* `words` leaves out the program's name. Free `call` whatever the result. */
bool cli_call_parse(cli_call *call, char *const *words, size_t count, pt_error **error);
void cli_call_free(cli_call *call);

/* The last value of a shared option or of the command's own; else its default, or NULL. */
const char *cli_value(const cli_call *call, const char *key);
bool cli_flag(const cli_call *call, const char *key);
double cli_number(const cli_call *call, const char *key); /* 0 if unset */

/* Each value of an option that may be repeated; NULL past the end. */
const char *cli_value_at(const cli_call *call, const char *key, size_t index);

#endif
