/* Columns of doubles as a stream of points. */
#include "extension.h"

typedef struct cursor {
    const point_columns *table;
    size_t next;
} cursor;

static bool open_points(void *user, const char *const **names, uint32_t *columns, void **result,
                        pt_error **error) {
    const point_columns *table = user;
    cursor *at = pt_alloc(1, sizeof *at, error);
    if (!at)
        return false;
    *at = (cursor){table, 0};
    *names = table->names;
    *columns = table->count;
    *result = at;
    return true;
}

static bool read_points(void *user, double *const *columns, size_t capacity, size_t *count,
                        pt_error **Py_UNUSED(error)) {
    cursor *at = user;
    *count = Py_MIN(capacity, at->table->points.estimate - at->next);
    for (uint32_t c = 0; c < at->table->count; c++) {
        const Py_buffer *from = &at->table->columns[c];
        for (size_t i = 0; columns[c] && i < *count; i++)
            memcpy(&columns[c][i],
                   (char *)from->buf + (Py_ssize_t)(at->next + i) * from->strides[0],
                   sizeof(double));
    }
    at->next += *count;
    return true;
}

bool point_columns_hold(point_columns *table, PyObject *columns) {
    size_t count = (size_t)PyDict_Size(columns);
    table->names = PyMem_Calloc(count, sizeof *table->names);
    table->columns = PyMem_Calloc(count, sizeof *table->columns);
    if (!table->names || !table->columns)
        return PyErr_NoMemory();
    table->points = (pt_points){sizeof(pt_points), table, .open = open_points, .read = read_points,
                                .close = pt_free};
    PyObject *name, *values;
    for (Py_ssize_t place = 0; PyDict_Next(columns, &place, &name, &values); table->count++) {
        Py_buffer *column = &table->columns[table->count];
        table->names[table->count] = PyUnicode_AsUTF8(name);
        if (!table->names[table->count] || PyObject_GetBuffer(values, column, PyBUF_STRIDES) < 0)
            return false;
        table->points.estimate = (uint64_t)column->shape[0];
    }
    return true;
}

void point_columns_release(point_columns *table) {
    for (uint32_t c = 0; c < table->count; c++)
        PyBuffer_Release(&table->columns[c]);
    PyMem_Free(table->names);
    PyMem_Free(table->columns);
}
