/* How a table keeps its rows, for the code that writes them. */
#ifndef PT_JOBS_TABLE_STORE_H
#define PT_JOBS_TABLE_STORE_H

#include <pixtally/store.h>

#include <glib.h>
#include <pthread.h>

#include "jobs/table/table.h"

typedef union pt_table_cell {
    uint64_t natural;
    int64_t integer;
    double real;
} pt_table_cell;

/* The columns of some blocks. */
typedef struct pt_table_layout {
    uint32_t count;
    pt_column *columns; /* names and types only */
    int *sources;       /* for each column of the whole table, which of these fills it, or -1 */
} pt_table_layout;

/* Some rows of one page, stored cell by cell. */
typedef struct pt_table_block {
    pt_table_origin origin;
    pt_table_layout *layout;
    uint64_t offset;
    uint32_t rows;
    bool huge; /* it holds a whole number beyond int64_t */
} pt_table_block;

struct pt_rowset {
    pthread_mutex_t lock;
    GArray *blocks; /* of pt_table_block */
    GPtrArray *layouts;
    GHashTable *dropped; /* inputs */
    pt_context *context;
    pt_store *cells; /* NULL until the first rows come */
    uint64_t cell_bytes;
    /* After pt_rowset_settle: */
    GPtrArray *names;
    uint64_t rows;
    bool named, paged; /* whether any rows have a file, and a page among several */
};

/* Puts the blocks in order and unites their columns. */
void pt_rowset_settle(pt_rowset *table);

/* The block's cells, row by row; the caller frees them with pt_free. Thread-safe. */
pt_table_cell *pt_rowset_load(const pt_rowset *table, const pt_table_block *block,
                              pt_error **error);

#endif
