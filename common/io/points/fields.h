/* Splitting text into records and fields. All text here ends with a line feed. A delimiter of ' '
 * stands for any run of spaces and tabs. */
#ifndef PT_POINTS_FIELDS_H
#define PT_POINTS_FIELDS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct pt_field {
    const char *text, *end; /* without quotes and the space around */
    const char *next;       /* the next field, or the next record after the last */
    bool last;
    bool unclosed; /* its quote never ends, or more text follows that */
} pt_field;

/* `end` bounds a quoted field, which may hold line feeds. */
pt_field pt_field_read(const char *at, const char *end, char delimiter);

/* The end of the record that holds `target`, given that one starts at `text`. NULL if a quote is
 * still open at `end`. */
const char *pt_record_end(const char *text, const char *target, const char *end, char delimiter);

/* Whether the record is a comment, or has only empty fields. */
bool pt_record_is_idle(const char *text, const char *end, char delimiter);

size_t pt_count_lines(const char *text, const char *end);

#endif
