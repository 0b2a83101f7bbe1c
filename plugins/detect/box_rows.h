/* Splitting the text of a table of boxes into rows and cells. */
#ifndef PT_DETECT_BOX_ROWS_H
#define PT_DETECT_BOX_ROWS_H

#include <pixtally/error.h>

enum { PT_BOX_X, PT_BOX_Y, PT_BOX_WIDTH, PT_BOX_HEIGHT, PT_BOX_PAGE, PT_BOX_FILE, PT_BOX_COLUMNS };

extern const char *const pt_box_column_names[PT_BOX_COLUMNS];

typedef struct pt_box_row {
    const char *cells[PT_BOX_COLUMNS]; /* NULL where the table has no such column */
    size_t number;                     /* from 1: the line in CSV, or the place in JSON's list */
    bool from_json;
} pt_box_row;

/* Calls `take` for each row of CSV or JSON that is not blank, until it fails. The cells live for
 * that call. `text` ends with a NUL, and is overwritten. Errors name the row. */
bool pt_box_rows_read(char *text, bool (*take)(void *user, const pt_box_row *row, pt_error **error),
                      void *user, pt_error **error);

#endif
