/* A table that gathers rows from any number of inputs, in any order, and is written at the end.
 * Only then are its columns known: inputs may differ in channels and pages. Long tables wait on
 * disk. */
#ifndef CLI_TABLE_TABLE_H
#define CLI_TABLE_TABLE_H

#include <pixtally/stream.h>

typedef struct cli_table cli_table;

/* Where rows came from. */
typedef struct cli_origin {
    size_t input;     /* rows are written in this order */
    const char *file; /* must outlive the table; NULL for rows about all inputs */
    uint64_t page;
    bool paged; /* the file has more pages */
} cli_origin;

typedef struct cli_table_style {
    const char *codec; /* from cli_table_codec */
    bool file_column;
    bool bare;           /* a table of one cell is written without its header */
    const char *title;   /* of a plot */
    const char *y_label; /* of a plot */
} cli_table_style;

/* "csv", "json", "npy", "png" or "svg" for that name in any letter case; else NULL. */
const char *cli_table_codec(const char *name);
bool cli_table_codec_plots(const char *codec);

cli_table *cli_table_new(pt_context *context);
void cli_table_free(cli_table *table);

/* Both are thread-safe. Dropping takes back the rows of an input that failed. */
bool cli_table_add(cli_table *table, const cli_origin *origin, const pt_table *part,
                   pt_error **error);
void cli_table_drop(cli_table *table, size_t input);

/* Once, after the last row. */
bool cli_table_write(cli_table *table, pt_context *context, const cli_table_style *style,
                     const char *path, pt_error **error);

#endif
