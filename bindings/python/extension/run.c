/* One run of a chain: from arrays or a file, to a listener or a file. */
#include "extension.h"

/* The run's input, or the value of an image or points parameter. One of its forms is in use. */
typedef struct source {
    Py_ssize_t step;
    const char *key;
    const char *path;
    frame_list frames;
    point_columns columns;
    pt_reader *reader;
    pt_point_reader *point_reader;
} source;

typedef struct run {
    library_call call;
    pt_context *context;
    pt_chain *chain;
    source input;
    source *parameters;
    Py_ssize_t parameter_count;
    const char *output_path;
    pt_writer *writer;
    Py_buffer result; /* the frame that is being made */
} run;

static bool hold_source(source *held, PyObject *value) {
    if (PyList_Check(value))
        return frame_list_hold(&held->frames, value);
    if (PyDict_Check(value))
        return point_columns_hold(&held->columns, value);
    return value == Py_None || PyArg_Parse(value, "y", &held->path);
}

static bool hold_parameters(run *self, PyObject *list) {
    self->parameters = PyMem_Calloc((size_t)PyList_GET_SIZE(list), sizeof *self->parameters);
    if (!self->parameters)
        return PyErr_NoMemory();
    self->parameter_count = PyList_GET_SIZE(list);
    for (Py_ssize_t i = 0; i < self->parameter_count; i++) {
        source *held = &self->parameters[i];
        PyObject *value;
        if (!PyArg_ParseTuple(PyList_GET_ITEM(list, i), "nsO", &held->step, &held->key, &value) ||
            !hold_source(held, value))
            return false;
    }
    return true;
}

static void release_source(source *held) {
    frame_list_release(&held->frames);
    point_columns_release(&held->columns);
    pt_reader_close(&held->reader);
    pt_point_reader_close(&held->point_reader);
}

/* Callbacks, which come without the GIL. */

static bool begin_frame(void *user, pt_frame *frame, pt_error **error) {
    run *self = user;
    call_enter(&self->call);
    PyBuffer_Release(&self->result);
    PyObject *array =
        PyObject_CallMethod(self->call.listener, "frame", "KKINN", (unsigned long long)frame->index,
                            (unsigned long long)frame->count, frame->flags,
                            new_format(&frame->format), new_meaning(frame->meaning));
    if (array && PyObject_GetBuffer(array, &self->result, PyBUF_WRITABLE) == 0)
        frame->pixels = self->result.buf;
    Py_XDECREF(array);
    return call_leave(&self->call, error);
}

static PyObject *new_column(const pt_column *column, size_t rows) {
    const size_t cell = sizeof(uint64_t);
    PyObject *cells = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(rows * cell));
    for (size_t row = 0; cells && row < rows; row++)
        memcpy(PyBytes_AS_STRING(cells) + row * cell,
               (const char *)column->values + row * column->stride, cell);
    return Py_BuildValue("NiN", new_text(column->name), column->type, cells);
}

static bool take_table(void *user, const pt_table *table, pt_error **error) {
    library_call *call = user;
    call_enter(call);
    PyObject *columns = PyList_New(0);
    for (uint32_t i = 0; columns && i < table->column_count; i++)
        append_item(&columns, new_column(&table->columns[i], table->rows));
    long long frame = table->frame == PT_ALL_FRAMES ? -1 : (long long)table->frame;
    Py_XDECREF(PyObject_CallMethod(call->listener, "table", "IsLN", table->step, table->name, frame,
                                   columns));
    return call_leave(call, error);
}

static bool take_document(void *user, const void *bytes, size_t size, pt_error **error) {
    library_call *call = user;
    call_enter(call);
    Py_XDECREF(PyObject_CallMethod(call->listener, "document", "y#", bytes, (Py_ssize_t)size));
    return call_leave(call, error);
}

static void take_note(void *user, uint64_t Py_UNUSED(frame), const char *message) {
    library_call *call = user;
    call_enter(call);
    if (!call->has_exception)
        Py_XDECREF(PyObject_CallMethod(call->listener, "note", "N", new_message(message)));
    call_leave(call, NULL);
}

static void take_timing(void *user, const pt_timing *timing) {
    library_call *call = user;
    call_enter(call);
    if (!call->has_exception)
        Py_XDECREF(PyObject_CallMethod(call->listener, "device", "N", new_text(timing->device)));
    call_leave(call, NULL);
}

static bool check_signals(void *call, double Py_UNUSED(done)) {
    return call_continues(call);
}

/* The work itself, without the GIL. */

static bool attach(run *self, source *value, pt_error **error) {
    pt_filter *filter = pt_chain_filter(self->chain, (size_t)value->step);
    if (value->frames.frames)
        return pt_filter_set_input(filter, value->key, &value->frames.input, error);
    if (!value->path)
        return pt_filter_set_points(filter, value->key, &value->columns.points, error);
    value->point_reader = pt_point_reader_open(self->context, &value->path, 1, error);
    return value->point_reader &&
           pt_filter_set_points(filter, value->key, pt_point_reader_points(value->point_reader),
                                error);
}

/* An array has no tags, so it gets the upright picture in RGB. */
static bool open_reader(run *self, pt_error **error) {
    pt_reader *reader = self->input.reader = pt_reader_open(self->context, self->input.path, error);
    for (const pt_param *const *option = pt_chain_options(PT_CHAIN_READING); reader && *option;
         option++) {
        const char *key = (*option)->key, *value = pt_chain_get(self->chain, key);
        if (value && !(pt_reader_set(reader, key, value, error) &&
                       pt_chain_set(self->chain, key, NULL, error)))
            return false;
    }
    return reader && pt_reader_set(reader, "upright", "true", error) &&
           pt_reader_set(reader, "rgb", "true", error) &&
           pt_reader_set(reader, "reread", "true", error);
}

static bool open_writer(run *self, pt_error **error) {
    self->writer = pt_writer_open(self->context, self->output_path,
                                  pt_chain_get(self->chain, "format"), error);
    for (const pt_param *const *option = pt_chain_options(PT_CHAIN_ENCODING);
         self->writer && *option; option++) {
        const char *key = (*option)->key, *value = pt_chain_get(self->chain, key);
        if (value && !pt_writer_set(self->writer, key, value, error))
            return false;
    }
    return self->writer != NULL;
}

static bool set_up(run *self, const pt_chain *shared, pt_error **error) {
    /* The shared chain keeps its models for the next call. If it lacks a parameter that only the
     * copy gets, this fails harmlessly; any other cause comes up again in the run. */
    pt_chain_prepare(shared, NULL);
    self->chain = pt_chain_copy(shared, error);
    for (Py_ssize_t i = 0; self->chain && i < self->parameter_count; i++)
        if (!attach(self, &self->parameters[i], error))
            return false;
    /* The frames of an array are arranged by `input-axes` already. */
    return self->chain &&
           (self->input.path ? open_reader(self, error)
                             : pt_chain_set(self->chain, "input-axes", NULL, error)) &&
           (!self->output_path || open_writer(self, error));
}

static bool makes_image(const pt_chain *chain) {
    size_t length = pt_chain_length(chain);
    return !length ||
           pt_filter_descriptor(pt_chain_filter(chain, length - 1))->flags & PT_FILTER_MAKES_IMAGE;
}

/* Returns how many frames the input has. */
static uint64_t run_chain(run *self, bool reports_device, pt_error **error) {
    const pt_input *input = self->input.reader          ? pt_reader_input(self->input.reader)
                            : self->input.frames.frames ? &self->input.frames.input
                                                        : NULL;
    pt_output to_listener = {sizeof to_listener, self, .begin = begin_frame};
    const pt_output *output = self->writer               ? pt_writer_output(self->writer)
                              : makes_image(self->chain) ? &to_listener
                                                         : NULL;
    pt_observer observer = {
        sizeof observer,          &self->call,       .progress = check_signals,
        .table = take_table,      .note = take_note, .timing = reports_device ? take_timing : NULL,
        .document = take_document};
    if (pt_run(self->context, self->chain, input, output, &observer, error) && self->writer &&
        !self->call.has_exception)
        pt_writer_commit(self->writer, error);
    return input && !pt_chain_get(self->chain, "page") ? input->frames : 1;
}

PyObject *core_run(PyObject *Py_UNUSED(module), PyObject *arguments) {
    run self = {0};
    const pt_chain *chain;
    PyObject *input, *parameters, *output, *listener, *frames = NULL;
    int reports_device;
    if (PyArg_ParseTuple(arguments, "O&O&OO!OOp", convert_context, &self.context, convert_chain,
                         &chain, &input, &PyList_Type, &parameters, &output, &listener,
                         &reports_device) &&
        (output == Py_None || PyArg_Parse(output, "y", &self.output_path)) &&
        hold_source(&self.input, input) && hold_parameters(&self, parameters)) {
        call_begin(&self.call, listener);
        pt_error **error = &self.call.error;
        uint64_t count = set_up(&self, chain, error) ? run_chain(&self, reports_device, error) : 0;
        pt_writer_close(&self.writer);
        pt_chain_free(&self.chain);
        frames = call_end(&self.call) ? PyLong_FromUnsignedLongLong(count) : NULL;
    }
    PyBuffer_Release(&self.result);
    release_source(&self.input);
    for (Py_ssize_t i = 0; i < self.parameter_count; i++)
        release_source(&self.parameters[i]);
    PyMem_Free(self.parameters);
    return frames;
}
