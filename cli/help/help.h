/* All that the program says about itself, made from the descriptors. Each function appends. */
#ifndef CLI_HELP_HELP_H
#define CLI_HELP_HELP_H

#include <glib.h>
#include <pixtally/descriptor.h>

/* For a terminal: about one filter or command, or the overview for NULL. */
void cli_help(GString *out, const pt_descriptor *about);

void cli_man_page(GString *out);
void cli_markdown_reference(GString *out);
void cli_bash_completion(GString *out);

#endif
