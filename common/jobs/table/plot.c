/* Tables as labelled plots, with a series for each file and page. */
#include <inttypes.h>
#include <pixtally/host.h>
#include <pixtally/plot.h>

#include "jobs/table/encoders.h"

static bool add_block(pt_plot *plot, const pt_sheet *sheet, const pt_table_block *block,
                      pt_error **error) {
    pt_table_cell *cells = pt_rowset_load(sheet->table, block, error);
    if (!cells)
        return false;
    uint32_t count = block->layout->count;
    g_autofree pt_column *columns = g_new(pt_column, count);
    for (uint32_t c = 0; c < count; c++) {
        columns[c] = block->layout->columns[c];
        columns[c].values = cells + c;
        columns[c].stride = count * sizeof *cells;
    }
    g_autoptr(GString) series = g_string_new(sheet->file_column ? block->origin.file : NULL);
    if (block->origin.paged)
        g_string_append_printf(series, "%spage %" PRIu64, series->len ? ", " : "",
                               block->origin.page);
    pt_table part = {
        .size = sizeof part, .columns = columns, .column_count = count, .rows = block->rows};
    bool added = pt_plot_add(plot, series->len ? series->str : NULL, &part, error);
    pt_free(cells);
    return added;
}

bool pt_rowset_plot(const pt_sheet *sheet, const pt_table_style *style, void **data, size_t *bytes,
                    pt_error **error) {
    const GArray *blocks = sheet->table->blocks;
    const char *file = blocks->len && !sheet->file_column
                           ? g_array_index(blocks, pt_table_block, 0).origin.file
                           : NULL;
    g_autofree char *title = g_strconcat(style->title, file ? ": " : NULL, file, NULL);
    pt_plot *plot = pt_plot_new(title, style->y_label, error);
    bool drawn = plot;
    for (size_t i = 0; drawn && i < blocks->len; i++)
        drawn = add_block(plot, sheet, &g_array_index(blocks, pt_table_block, i), error);
    drawn = drawn && pt_plot_encode(plot, style->codec, data, bytes, error);
    pt_plot_free(&plot);
    return drawn;
}
