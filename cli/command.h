/* Commands that are not filters. Each lives in its own file and ends with CLI_COMMAND. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "arguments.h"
#include "base/escape.h"

enum { CLI_DONE = 0, CLI_DIFFERENT = 1, CLI_FAILED = 2 };

struct cli_command {
    /* Only name, summary, help and params: enough for the parser, the help and the manual. */
    pt_descriptor about;
    const char *operands; /* for the usage line; NULL if it takes none */
    unsigned groups;      /* the CLI_GROUP_* that it obeys, besides CLI_GROUP_GENERAL */
    /* Returns the exit status. If it stores an error, that is printed and the status is 2. */
    int (*run)(const cli_call *call, pt_error **error);
};

extern const pt_param cli_json_option;

/* Each writes a command's result to standard output, and returns the exit status. The second takes
 * over its value. */
int cli_print(const GString *text, pt_error **error);
int cli_print_json(json_t *value, pt_error **error);

void cli_command_register(const cli_command *command);

#define CLI_COMMAND(command)                                                                       \
    __attribute__((constructor)) static void register_##command(void) {                            \
        cli_command_register(&(command));                                                          \
    }

/* The filters and then the other commands, each by name; NULL past the end. */
const pt_descriptor *cli_about_at(size_t index);

/* The command that `about` belongs to, or NULL for a filter. */
const cli_command *cli_command_of(const pt_descriptor *about);

/* The CLI_GROUP_* that a filter or command obeys. */
unsigned cli_groups_of(const pt_descriptor *about);

/* The filter or command of this name. The error suggests a near one. */
const pt_descriptor *cli_about_find(const char *name, pt_error **error);

#endif
