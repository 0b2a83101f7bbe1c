/* Appends values to text so that any bytes, such as a file's name, stay one harmless value. */
#ifndef CLI_ESCAPE_H
#define CLI_ESCAPE_H

#include <glib.h>

/* One field, quoted where needed. What a spreadsheet would run as a formula gets a leading '. */
void cli_append_csv(GString *out, const char *text);

/* A string with its quotes, or null for NULL. Bytes that are not UTF-8 become U+FFFD. */
void cli_append_json(GString *out, const char *text);

/* A number that reads back exactly. JSON has no others, so "NaN", "Infinity" and "-Infinity". */
void cli_append_json_real(GString *out, double value);

/* For a terminal: control characters and bytes that are not UTF-8 are replaced. */
void cli_append_printable(GString *out, const char *text);

#endif
