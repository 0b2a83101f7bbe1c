/* The parts of a page of help, in plain text, roff or Markdown. */
#ifndef CLI_HELP_PAGE_H
#define CLI_HELP_PAGE_H

#include <glib.h>

typedef struct cli_markup {
    void (*section)(GString *out, const char *title);
    void (*subsection)(GString *out, const char *title);
    void (*paragraph)(GString *out, const char *text);
    void (*code)(GString *out, const char *lines);
    void (*list)(GString *out, const char *kind); /* starts a list of items of this kind */
    void (*item)(GString *out, const char *term, const char *text);
} cli_markup;

extern const cli_markup cli_plain, cli_roff, cli_markdown;

#endif
