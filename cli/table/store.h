/* How a table keeps its rows, for the code that writes them. */
#ifndef CLI_TABLE_STORE_H
#define CLI_TABLE_STORE_H

#include <pixtally/store.h>

#include <glib.h>
#include <pthread.h>

#include "table/table.h"

typedef union cli_cell {
    uint64_t natural;
    int64_t integer;
    double real;
} cli_cell;

/* The columns of some blocks. */
typedef struct cli_layout {
    uint32_t count;
    pt_column *columns; /* names and types only */
    int *sources;       /* for each column of the whole table, which of these fills it, or -1 */
} cli_layout;

/* Some rows of one page, stored cell by cell. */
typedef struct cli_block {
    cli_origin origin;
    cli_layout *layout;
    uint64_t offset;
    uint32_t rows;
    bool huge; /* it holds a whole number beyond int64_t */
} cli_block;

struct cli_table {
    pthread_mutex_t lock;
    GArray *blocks; /* of cli_block */
    GPtrArray *layouts;
    GHashTable *dropped; /* inputs */
    pt_context *context;
    pt_store *cells; /* NULL until the first rows come */
    uint64_t cell_bytes;
    /* After cli_table_settle: */
    GPtrArray *names;
    uint64_t rows;
    bool named, paged; /* whether any rows have a file, and a page among several */
};

/* Puts the blocks in order and unites their columns. */
void cli_table_settle(cli_table *table);

/* The block's cells, row by row; the caller frees them with pt_free. Thread-safe. */
cli_cell *cli_table_load(const cli_table *table, const cli_block *block, pt_error **error);

#endif
