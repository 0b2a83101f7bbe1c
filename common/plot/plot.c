/* Collects the parts of tables into series. */
#include "plot/curves.h"

#include "base/sizes.h"
#include "plot/canvas.h"

#include <glib.h>
#include <pixtally/host.h>
#include <string.h>

/* File names are any bytes, but XML and cairo take only proper characters. */
static char *printable_copy(const char *text, pt_error **error) {
    char *copy = pt_print(error, "%s", text ? text : "");
    for (char *at = copy; at && *at;) {
        gunichar character = g_utf8_get_char_validated(at, -1);
        if (g_unichar_validate(character) && g_unichar_isprint(character))
            at = g_utf8_next_char(at);
        else
            *at++ = '?';
    }
    return copy;
}

pt_plot *pt_plot_new(const char *title, const char *y_label, pt_error **error) {
    pt_plot *plot = pt_alloc_zeroed(1, sizeof *plot, error);
    if (!plot)
        return NULL;
    plot->title = printable_copy(title, error);
    plot->y_label = printable_copy(y_label, error);
    if (!plot->title || !plot->y_label)
        pt_plot_free(&plot);
    return plot;
}

static void clear_series(pt_series *series) {
    for (uint32_t i = 0; series->names && i < series->columns; i++)
        pt_free(series->names[i]);
    pt_free(series->names);
    pt_free(series->key);
    pt_free(series->label);
    pt_free(series->values);
}

static pt_series *add_series(pt_plot *plot, const char *key, const pt_table *table,
                             pt_error **error) {
    pt_series series = {
        .key = pt_print(error, "%s", key),
        .label = printable_copy(key, error),
        .names = pt_alloc_zeroed(table->column_count, sizeof(char *), error),
        .columns = table->column_count,
    };
    bool whole = series.key && series.label && series.names;
    for (uint32_t i = 0; whole && i < series.columns; i++) {
        series.names[i] = printable_copy(table->columns[i].name, error);
        whole = series.names[i] != NULL;
    }
    pt_series *all = whole ? pt_resize(plot->series, plot->count + 1, sizeof *all, error) : NULL;
    if (!all) {
        clear_series(&series);
        return NULL;
    }
    plot->series = all;
    all[plot->count] = series;
    return &all[plot->count++];
}

static pt_series *find_series(const pt_plot *plot, const char *key, uint32_t columns) {
    for (size_t i = plot->count; i-- > 0;)
        if (plot->series[i].columns == columns && strcmp(plot->series[i].key, key) == 0)
            return &plot->series[i];
    return NULL;
}

static double cell_value(const pt_column *column, uint64_t row) {
    union {
        uint64_t u64;
        int64_t i64;
        double f64;
    } cell;
    memcpy(&cell, (const char *)column->values + row * column->stride, sizeof cell);
    if (column->type == PT_F64)
        return cell.f64;
    return column->type == PT_I64 ? (double)cell.i64 : (double)cell.u64;
}

bool pt_plot_add(pt_plot *plot, const char *series, const pt_table *table, pt_error **error) {
    if (table->column_count < 2)
        return pt_fail(error, PT_ERROR_ARGUMENT, "a plot needs a table of two or more columns");
    const char *key = series ? series : "";
    pt_series *target = find_series(plot, key, table->column_count);
    if (!target)
        target = add_series(plot, key, table, error);
    if (!target || table->rows == 0)
        return target != NULL;

    double *values = pt_resize(target->values, pt_plus(target->rows, table->rows),
                               target->columns * sizeof *values, error);
    if (!values)
        return false;
    target->values = values;
    values += target->rows * target->columns;
    for (uint64_t row = 0; row < table->rows; row++)
        for (uint32_t column = 0; column < target->columns; column++)
            *values++ = cell_value(&table->columns[column], row);
    target->rows += table->rows;
    return true;
}

bool pt_plot_encode(const pt_plot *plot, const char *codec, void **data, size_t *bytes,
                    pt_error **error) {
    pt_plot_file file = {0};
    if (strcmp(codec, "svg") == 0)
        pt_plot_svg(plot, &file);
    else if (strcmp(codec, "png") == 0)
        pt_plot_png(plot, &file);
    else
        pt_fail(&file.error, PT_ERROR_ARGUMENT, "a plot is a png or an svg, not %s", codec);
    if (!pt_error_move(error, &file.error)) {
        pt_free(file.data);
        return false;
    }
    *data = file.data;
    *bytes = file.size;
    return true;
}

void pt_plot_file_append(pt_plot_file *file, const void *data, size_t size) {
    char *grown = file->error ? NULL : pt_resize(file->data, file->size + size, 1, &file->error);
    if (!grown)
        return;
    memcpy(grown + file->size, data, size);
    file->data = grown;
    file->size += size;
}

void pt_plot_free(pt_plot **plot) {
    if (!*plot)
        return;
    for (size_t i = 0; i < (*plot)->count; i++)
        clear_series(&(*plot)->series[i]);
    pt_free((*plot)->series);
    pt_free((*plot)->title);
    pt_free((*plot)->y_label);
    pt_free(*plot);
    *plot = NULL;
}
