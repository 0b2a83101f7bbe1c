/* An image's meaning, as `info` shows it. */
#ifndef CLI_COMMANDS_INFO_MEANING_H
#define CLI_COMMANDS_INFO_MEANING_H

#include <pixtally/meaning.h>

#include "base/escape.h"

/* Each leaves out what is not known. */
void cli_add_meaning(json_t *page, const pt_format *format, const pt_meaning *meaning);
void cli_append_meaning(GString *line, const pt_format *format, const pt_meaning *meaning);

#endif
