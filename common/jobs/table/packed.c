/* Each column is its name, its type, and its values in base 64. */
#include "jobs/table/packed.h"

#include <pixtally/host.h>

#include <glib.h>
#include <string.h>

#include "base/escape.h"

json_t *pt_table_to_json(const pt_table *part, pt_error **error) {
    uint64_t *cells = pt_alloc(part->rows, sizeof *cells, error);
    if (!cells)
        return NULL;
    json_t *packed = json_array();
    for (const pt_column *column = part->columns; column < part->columns + part->column_count;
         column++) {
        for (uint64_t row = 0; row < part->rows; row++)
            memcpy(&cells[row], (const char *)column->values + row * column->stride, sizeof *cells);
        g_autofree char *values =
            g_base64_encode((const guchar *)cells, part->rows * sizeof *cells);
        json_array_append_new(
            packed, json_pack("[ois]", pt_json_text(column->name), (int)column->type, values));
    }
    pt_free(cells);
    return packed;
}

bool pt_rowset_add_json(pt_rowset *rows, const pt_table_origin *origin, json_t *packed,
                        pt_error **error) {
    g_autoptr(GArray) columns = g_array_new(false, false, sizeof(pt_column));
    g_autoptr(GPtrArray) decoded = g_ptr_array_new_with_free_func(g_free);
    pt_table part = {.size = sizeof part, .column_count = (uint32_t)json_array_size(packed)};
    for (uint32_t c = 0; c < part.column_count; c++) {
        const char *name = "", *values = "";
        int type = -1;
        size_t bytes;
        json_unpack(json_array_get(packed, c), "[sis]", &name, &type, &values);
        g_ptr_array_add(decoded, g_base64_decode(values, &bytes));
        if ((type != PT_U64 && type != PT_I64 && type != PT_F64) ||
            (c && bytes / sizeof(uint64_t) != part.rows))
            return pt_fail(error, PT_ERROR_DATA, "a table's rows are damaged");
        part.rows = bytes / sizeof(uint64_t);
        pt_column column = {name, (pt_type)type, decoded->pdata[c], sizeof(uint64_t)};
        g_array_append_val(columns, column);
    }
    part.columns = (const pt_column *)columns->data;
    return pt_rowset_add(rows, origin, &part, error);
}
