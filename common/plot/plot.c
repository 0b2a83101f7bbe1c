/* Collects the parts of tables into series. */
#include "plot/curves.h"

#include "base/float_mode.h"
#include "base/sizes.h"
#include "plot/canvas.h"

#include <glib.h>
#include <math.h>
#include <pixtally/host.h>
#include <string.h>

/* Values that a plot keeps as they are: enough for a 16-bit histogram of four channels. */
#define EXACT_VALUES (5 * 65536)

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
    plot->all.columns = 2;
    plot->x = plot->y = pt_axis_empty();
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
    pt_bins_clear(&series->bins);
}

static pt_series *add_series(pt_plot *plot, const char *key, const pt_table *table,
                             pt_error **error) {
    uint32_t columns = (uint32_t)pt_min(table->column_count, 1 + PT_MAX_CURVES - plot->curves);
    pt_series series = {
        .key = pt_print(error, "%s", key),
        .label = printable_copy(key, error),
        .names = pt_alloc_zeroed(columns, sizeof(char *), error),
        .columns = columns,
        .given_columns = table->column_count,
        .bins.columns = columns,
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
    plot->curves += table->column_count - 1;
    all[plot->count] = series;
    return &all[plot->count++];
}

static pt_series *find_series(const pt_plot *plot, const char *key, uint32_t columns) {
    for (size_t i = plot->count; i-- > 0;)
        if (plot->series[i].given_columns == columns && strcmp(plot->series[i].key, key) == 0)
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

/* Opaque alpha would flatten the other curves, so it has no part in the ranges, and is cut off. */
static bool add_to_ranges(pt_plot *plot, const pt_table *table, pt_error **error) {
    uint32_t alpha = 0;
    for (uint32_t column = 1; table->column_count > 2 && column < table->column_count; column++)
        if (g_strcmp0(table->columns[column].name, "alpha") == 0)
            alpha = column;
    for (uint64_t row = 0; row < table->rows; row++) {
        double x = cell_value(&table->columns[0], row);
        if (!isfinite(x))
            continue;
        pt_summary *bin = pt_bins_add(&plot->all, x, error);
        if (!bin)
            return false;
        pt_axis_include(&plot->x, x);
        for (uint32_t column = 1; column < table->column_count; column++) {
            double y = column == alpha ? NAN : cell_value(&table->columns[column], row);
            pt_axis_include(&plot->y, y);
            pt_summary_add(&bin[1], y);
        }
    }
    return true;
}

static bool bin_row(pt_series *series, const double *values, pt_error **error) {
    if (!isfinite(values[0]))
        return true;
    pt_summary *bin = pt_bins_add(&series->bins, values[0], error);
    for (uint32_t column = 1; bin && column < series->columns; column++)
        pt_summary_add(&bin[column], values[column]);
    return bin != NULL;
}

static void read_row(const pt_series *series, const pt_table *table, uint64_t row, double *values) {
    for (uint32_t column = 0; column < series->columns; column++)
        values[column] = cell_value(&table->columns[column], row);
}

static bool add_to_bins(pt_plot *plot, pt_series *series, const pt_table *table, pt_error **error) {
    if (series->values) {
        for (size_t row = 0; row < series->rows; row++)
            if (!bin_row(series, series->values + row * series->columns, error))
                return false;
        pt_free(series->values);
        series->values = NULL;
        plot->values -= series->rows * series->columns;
    }
    double values[1 + PT_MAX_CURVES] = {0};
    for (uint64_t row = 0; row < table->rows; row++, series->rows++) {
        read_row(series, table, row, values);
        if (!bin_row(series, values, error))
            return false;
    }
    return true;
}

static bool add_rows(pt_plot *plot, pt_series *series, const pt_table *table, pt_error **error) {
    uint64_t count = pt_times(table->rows, series->columns);
    if ((series->rows && !series->values) || count > EXACT_VALUES - plot->values)
        return add_to_bins(plot, series, table, error);
    double *values = pt_resize(series->values, series->rows + table->rows,
                               series->columns * sizeof *values, error);
    if (!values)
        return false;
    series->values = values;
    for (uint64_t row = 0; row < table->rows; row++)
        read_row(series, table, row, values + series->rows++ * series->columns);
    plot->values += count;
    return true;
}

/* A series that is not kept is only counted, once for the parts that come in a row. */
static bool count_dropped(pt_plot *plot, const char *key, uint32_t curves, pt_error **error) {
    if (g_strcmp0(plot->dropped_key, key) == 0)
        return true;
    plot->curves += curves;
    pt_free(plot->dropped_key);
    plot->dropped_key = pt_print(error, "%s", key);
    return plot->dropped_key != NULL;
}

bool pt_plot_add(pt_plot *plot, const char *series, const pt_table *table, pt_error **error) {
    PT_DEFAULT_FLOAT_MODE;
    if (table->column_count < 2)
        return pt_fail(error, PT_ERROR_ARGUMENT, "a plot needs a table of two or more columns");
    if (!add_to_ranges(plot, table, error))
        return false;
    const char *key = series ? series : "";
    pt_series *target = find_series(plot, key, table->column_count);
    if (!target && plot->curves >= PT_MAX_CURVES)
        return count_dropped(plot, key, table->column_count - 1, error);
    if (!target)
        target = add_series(plot, key, table, error);
    return target && add_rows(plot, target, table, error);
}

bool pt_plot_encode(const pt_plot *plot, const char *codec, void **data, size_t *bytes,
                    pt_error **error) {
    PT_DEFAULT_FLOAT_MODE;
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
    pt_free((*plot)->dropped_key);
    pt_bins_clear(&(*plot)->all);
    pt_free((*plot)->title);
    pt_free((*plot)->y_label);
    pt_free(*plot);
    *plot = NULL;
}
