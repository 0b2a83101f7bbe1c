/* Appends values to text so that any bytes, such as a file's name, stay one harmless value. */
#ifndef PT_BASE_ESCAPE_H
#define PT_BASE_ESCAPE_H

#include <glib.h>
#include <jansson.h>

/* One field, quoted where needed. What a spreadsheet would run as a formula gets a leading '. */
void pt_append_csv(GString *out, const char *text);

/* For a terminal: control characters and bytes that are not UTF-8 are replaced. */
void pt_append_printable(GString *out, const char *text);

/* A string, or null for NULL. Bytes that are not UTF-8 become U+FFFD. */
json_t *pt_json_text(const char *text);

/* Reads back exactly. JSON has only finite numbers, so the others are "NaN", "Infinity" and
 * "-Infinity". */
json_t *pt_json_number(double value);

/* On one line, in ASCII. Takes over `value`. */
void pt_append_json(GString *out, json_t *value);

#endif
