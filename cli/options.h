/* The options that commands share. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <pixtally/descriptor.h>

enum {
    CLI_GROUP_OUTPUT = 1 << 0,   /* --output and --format */
    CLI_GROUP_ENCODING = 1 << 1, /* the writer's keys */
    CLI_GROUP_SAMPLES = 1 << 2,  /* the parameters of CLI_CONVERTER */
    CLI_GROUP_PAGE = 1 << 3,
    CLI_GROUP_INPUTS = 1 << 4, /* --recursive, --files-from, --null and --shard */
    CLI_GROUP_BATCH = 1 << 5,  /* --skip-existing and --log */
    CLI_GROUP_GENERAL = 1 << 6,
    CLI_GROUP_ALL = (1 << 7) - 1,
};

/* The filter whose options every chain takes. */
#define CLI_CONVERTER "convert"

/* An entry for a list of parameters: CLI_PARAM("json", PT_PARAM_BOOL, NULL, .help = "..."). */
#define CLI_PARAM(name, kind, stands_for, ...)                                                     \
    &(const pt_param) {                                                                            \
        .size = sizeof(pt_param), .key = (name), .type = (kind), .placeholder = (stands_for),      \
        __VA_ARGS__                                                                                \
    }

/* The options of one CLI_GROUP_*, ending with NULL. */
const pt_param *const *cli_group_options(unsigned group);

/* `list` ends with NULL, or is NULL. */
const pt_param *cli_option_find(const pt_param *const *list, const char *key);

/* The shared option of this key, and its group; or NULL. */
const pt_param *cli_shared_option(const char *key, unsigned *group);

/* An option's one-letter form or 0, and the reverse or NULL. */
char cli_option_letter(const pt_param *option);
const pt_param *cli_option_of_letter(char letter);

/* Checks a flag, number or choice. Other values are for their readers to check. */
bool cli_option_check(const pt_param *option, const char *value, pt_error **error);

#endif
