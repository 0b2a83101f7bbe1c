/* Turning records into columns of numbers. */
#ifndef PT_POINTS_ROWS_H
#define PT_POINTS_ROWS_H

#include "layout.h"

/* Whole records that one thread parses. */
typedef struct pt_row_batch {
    const char *text, *end;
    uint64_t line;   /* of `text`, from 1 */
    size_t first;    /* where its values go in each column */
    size_t room;     /* how many may go there */
    size_t count;    /* how many did */
    pt_error *error; /* names the line */
} pt_row_batch;

/* `columns` has an entry for each of the layout's, which is NULL to pass over its fields. */
void pt_row_batch_parse(pt_row_batch *rows, const pt_layout *layout, double *const *columns);

#endif
