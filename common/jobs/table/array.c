/* Tables as NPY: one array of rows by columns, in the order of the CSV. */
#include <inttypes.h>
#include <math.h>

#include "jobs/table/encoders.h"

/* Whole numbers stay exact unless there are fractions or gaps beside them. */
static pt_type common_type(const pt_rowset *table) {
    bool huge = false, is_signed = false;
    for (size_t i = 0; i < table->blocks->len; i++) {
        const pt_table_block *block = &g_array_index(table->blocks, pt_table_block, i);
        huge |= block->huge;
        if (block->layout->count < table->names->len)
            return PT_F64;
        for (uint32_t c = 0; c < block->layout->count; c++) {
            if (block->layout->columns[c].type == PT_F64)
                return PT_F64;
            is_signed |= block->layout->columns[c].type == PT_I64;
        }
    }
    return !huge ? PT_I64 : is_signed ? PT_F64 : PT_U64;
}

static void npy_head(pt_sheet *sheet, GString *out) {
    enum { HEADER_BYTES = 128, PREAMBLE_BYTES = 10 };
    const pt_rowset *table = sheet->table;
    sheet->array_type = common_type(table);
    g_autofree char *fields = g_strdup_printf(
        "{'descr': '%c%c8', 'fortran_order': False, 'shape': (%" PRIu64 ", %u), }",
        G_BYTE_ORDER == G_LITTLE_ENDIAN ? '<' : '>', pt_type_name(sheet->array_type)[0],
        table->rows, table->names->len + sheet->file_column + table->paged);
    g_string_append_len(out, "\x93NUMPY\1\0", 8);
    g_string_append_c(out, HEADER_BYTES - PREAMBLE_BYTES);
    g_string_append_c(out, 0);
    g_string_append_printf(out, "%-*s\n", HEADER_BYTES - PREAMBLE_BYTES - 1, fields);
}

static void append_cell(const pt_sheet *sheet, GString *out, pt_type type, pt_table_cell cell) {
    if (sheet->array_type == PT_F64 && type != PT_F64)
        cell.real = type == PT_U64 ? (double)cell.natural : (double)cell.integer;
    g_string_append_len(out, (const char *)&cell, sizeof cell);
}

static void npy_rows(const pt_sheet *sheet, const pt_table_block *block, const pt_table_cell *cells,
                     GString *out) {
    const pt_table_layout *layout = block->layout;
    for (size_t row = 0; row < block->rows; row++, cells += layout->count) {
        if (sheet->file_column)
            append_cell(sheet, out, PT_U64, (pt_table_cell){.natural = block->origin.input});
        if (sheet->table->paged)
            append_cell(sheet, out, PT_U64, (pt_table_cell){.natural = block->origin.page});
        for (size_t c = 0; c < sheet->table->names->len; c++) {
            int source = layout->sources[c];
            if (source < 0)
                append_cell(sheet, out, PT_F64, (pt_table_cell){.real = NAN});
            else
                append_cell(sheet, out, layout->columns[source].type, cells[source]);
        }
    }
}

const pt_table_encoder pt_npy_encoder = {npy_head, npy_rows, ""};
