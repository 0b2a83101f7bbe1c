/* Tables as CSV and JSON. */
#include <math.h>

#include "base/escape.h"
#include "base/text.h"
#include "jobs/table/encoders.h"

/* printf would take most of the time of a table of points. */
static void append_whole(GString *out, uint64_t magnitude, bool negative) {
    char digits[24], *end = digits + sizeof digits, *at = end;
    do
        *--at = (char)('0' + magnitude % 10);
    while (magnitude /= 10);
    if (negative)
        *--at = '-';
    g_string_append_len(out, at, end - at);
}

static void append_cell(GString *out, pt_type type, pt_table_cell cell, bool json) {
    char text[PT_REAL_TEXT_SIZE];
    if (type == PT_U64)
        append_whole(out, cell.natural, false);
    else if (type == PT_I64)
        append_whole(out, cell.integer < 0 ? -cell.natural : cell.natural, cell.integer < 0);
    else if (!signbit(cell.real) && cell.real < 1e15 && cell.real == trunc(cell.real))
        append_whole(out, (uint64_t)cell.real, false);
    else if (json && (!isfinite(cell.real) || cell.real == 0))
        pt_append_json(out, pt_json_number(cell.real)); /* "-0" would be read without its sign */
    else
        g_string_append(out, pt_real_text(cell.real, text));
}

static void csv_head(pt_sheet *sheet, GString *out) {
    const GPtrArray *names = sheet->table->names;
    if (sheet->bare)
        return;
    g_string_append(out, sheet->file_column ? "file," : "");
    g_string_append(out, sheet->table->paged ? "page," : "");
    for (size_t c = 0; c < names->len; c++) {
        pt_append_csv(out, names->pdata[c]);
        g_string_append_c(out, c + 1 < names->len ? ',' : '\n');
    }
}

static void csv_rows(const pt_sheet *sheet, const pt_table_block *block, const pt_table_cell *cells,
                     GString *out) {
    const pt_table_layout *layout = block->layout;
    g_autoptr(GString) start = g_string_new(NULL);
    if (sheet->file_column) {
        pt_append_csv(start, block->origin.file ? block->origin.file : "");
        g_string_append_c(start, ',');
    }
    if (sheet->table->paged) {
        append_whole(start, block->origin.page, false);
        g_string_append_c(start, ',');
    }
    size_t columns = sheet->table->names->len;
    for (size_t row = 0; row < block->rows; row++, cells += layout->count) {
        g_string_append_len(out, start->str, (gssize)start->len);
        for (size_t c = 0; c < columns; c++) {
            int source = layout->sources[c];
            if (source >= 0)
                append_cell(out, layout->columns[source].type, cells[source], false);
            g_string_append_c(out, c + 1 < columns ? ',' : '\n');
        }
    }
}

const pt_table_encoder pt_csv_encoder = {csv_head, csv_rows, ""};

static void json_head(pt_sheet *sheet, GString *out) {
    (void)sheet;
    g_string_append_c(out, '[');
}

static void json_rows(const pt_sheet *sheet, const pt_table_block *block,
                      const pt_table_cell *cells, GString *out) {
    const pt_table_layout *layout = block->layout;
    g_autoptr(GPtrArray) leads = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) lead = g_string_new("\n{");
    if (sheet->file_column) {
        pt_append_json(g_string_append(lead, "\"file\": "), pt_json_text(block->origin.file));
        g_string_append(lead, ", ");
    }
    if (sheet->table->paged) {
        append_whole(g_string_append(lead, "\"page\": "), block->origin.page, false);
        g_string_append(lead, ", ");
    }
    for (uint32_t c = 0; c < layout->count; c++) {
        pt_append_json(lead, pt_json_text(layout->columns[c].name));
        g_ptr_array_add(leads, g_strconcat(lead->str, ": ", NULL));
        g_string_assign(lead, ", ");
    }
    bool opens = block == &g_array_index(sheet->table->blocks, pt_table_block, 0);
    for (size_t row = 0; row < block->rows; row++) {
        if (row || !opens)
            g_string_append_c(out, ',');
        for (uint32_t c = 0; c < layout->count; c++)
            append_cell(g_string_append(out, leads->pdata[c]), layout->columns[c].type, *cells++,
                        true);
        g_string_append_c(out, '}');
    }
}

const pt_table_encoder pt_json_encoder = {json_head, json_rows, "\n]\n"};
