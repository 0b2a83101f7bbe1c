/* The file formats of a table. */
#ifndef PT_JOBS_TABLE_ENCODERS_H
#define PT_JOBS_TABLE_ENCODERS_H

#include "jobs/table/store.h"

/* A settled table on its way out. */
typedef struct pt_sheet {
    const pt_rowset *table;
    bool file_column;
    bool bare;
    pt_type array_type; /* NPY's `head` chooses it */
} pt_sheet;

/* Several threads may call `rows` at once. */
typedef struct pt_table_encoder {
    void (*head)(pt_sheet *sheet, GString *out);
    void (*rows)(const pt_sheet *sheet, const pt_table_block *block, const pt_table_cell *cells,
                 GString *out);
    const char *tail;
} pt_table_encoder;

extern const pt_table_encoder pt_csv_encoder, pt_json_encoder, pt_npy_encoder;

/* The caller frees `*data` with pt_free. */
bool pt_rowset_plot(const pt_sheet *sheet, const pt_table_style *style, void **data, size_t *bytes,
                    pt_error **error);

#endif
