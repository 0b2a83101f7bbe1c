/* A table that gathers rows from any number of inputs, in any order, and is written at the end.
 * Only then are its columns known: inputs may differ in channels and pages. Long tables wait on
 * disk. */
#ifndef PT_JOBS_TABLE_TABLE_H
#define PT_JOBS_TABLE_TABLE_H

#include <pixtally/stream.h>

typedef struct pt_rowset pt_rowset;

/* Where rows came from. */
typedef struct pt_table_origin {
    size_t input;     /* rows are written in this order */
    const char *file; /* must outlive the table; NULL for rows about all inputs */
    uint64_t page;
    bool paged; /* the file has more pages */
} pt_table_origin;

typedef struct pt_table_style {
    const char *codec; /* from pt_table_codec */
    bool file_column;
    bool bare;           /* a table of one cell is written without its header */
    const char *title;   /* of a plot */
    const char *y_label; /* of a plot */
} pt_table_style;

/* "csv", "json", "npy", "png" or "svg" for that name in any letter case; else NULL. */
const char *pt_table_codec(const char *name);
bool pt_table_codec_plots(const char *codec);

pt_rowset *pt_rowset_new(pt_context *context);
void pt_rowset_free(pt_rowset *table);

/* Both are thread-safe. Dropping takes back the rows of an input that failed. */
bool pt_rowset_add(pt_rowset *table, const pt_table_origin *origin, const pt_table *part,
                   pt_error **error);
void pt_rowset_drop(pt_rowset *table, size_t input);

/* Once, after the last row. */
bool pt_rowset_write(pt_rowset *table, pt_context *context, const pt_table_style *style,
                     const char *path, pt_error **error);

#endif
