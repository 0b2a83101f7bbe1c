/* The file formats of a table. */
#ifndef CLI_TABLE_ENCODERS_H
#define CLI_TABLE_ENCODERS_H

#include "table/store.h"

/* A settled table on its way out. */
typedef struct cli_sheet {
    const cli_table *table;
    bool file_column;
    bool bare;
    pt_type array_type; /* NPY's `head` chooses it */
} cli_sheet;

/* Several threads may call `rows` at once. */
typedef struct cli_encoder {
    void (*head)(cli_sheet *sheet, GString *out);
    void (*rows)(const cli_sheet *sheet, const cli_block *block, const cli_cell *cells,
                 GString *out);
    const char *tail;
} cli_encoder;

extern const cli_encoder cli_csv_encoder, cli_json_encoder, cli_npy_encoder;

/* The caller frees `*data` with pt_free. */
bool cli_table_plot(const cli_sheet *sheet, const cli_table_style *style, void **data,
                    size_t *bytes, pt_error **error);

#endif
