/* The options that commands share: the library's, and those about the program itself. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "base/value.h"

/* In the order in which the help lists them. */
enum {
    CLI_GROUP_OUTPUT = 1 << 0,
    CLI_GROUP_FORMAT = 1 << 1,
    CLI_GROUP_ENCODING = 1 << 2,
    CLI_GROUP_SAMPLES = 1 << 3,
    CLI_GROUP_READING = 1 << 4,
    CLI_GROUP_INPUTS = 1 << 5,
    CLI_GROUP_BATCH = 1 << 6,
    CLI_GROUP_GENERAL = 1 << 7,
    CLI_GROUP_ALL = (1 << 8) - 1,
    CLI_GROUPS_OF_CHAIN =
        CLI_GROUP_FORMAT | CLI_GROUP_ENCODING | CLI_GROUP_SAMPLES | CLI_GROUP_READING,
};

#define CLI_GROUP_COUNT 8

/* The options of one CLI_GROUP_*, ending with NULL. */
const pt_param *const *cli_group_options(unsigned group);

/* The group of a shared option; 0 for any other. */
unsigned cli_group_of(const pt_param *option);

/* An option's one-letter form or 0, and the reverse or NULL. */
char cli_option_letter(const pt_param *option);
const pt_param *cli_option_of_letter(char letter);

#endif
