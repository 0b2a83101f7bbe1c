/* Work on files: jobs, comparisons and documents. */
#include "extension.h"

static bool check_signals(void *call, double Py_UNUSED(done), size_t Py_UNUSED(skipped),
                          size_t Py_UNUSED(total)) {
    return call_continues(call);
}

/* Reports come on any thread, so they only go into a list, which runs no Python code. */
static void take_report(void *user, pt_report_level level, const char *message) {
    const library_call *call = user;
    PyGILState_STATE state = PyGILState_Ensure();
    if (!PyErr_Occurred()) {
        PyObject *report = Py_BuildValue("iN", level == PT_REPORT_FAILURE, new_message(message));
        if (!report || PyList_Append(call->listener, report) < 0)
            PyErr_WriteUnraisable(NULL);
        Py_XDECREF(report);
    }
    PyGILState_Release(state);
}

static pt_job_observer observer_of(library_call *call) {
    return (pt_job_observer){sizeof(pt_job_observer), call, .progress = check_signals,
                             .report = take_report};
}

PyObject *core_run_job(PyObject *Py_UNUSED(module), PyObject *arguments) {
    pt_context *context;
    const pt_chain *chain;
    PyObject *input_list, *setting_list, *reports;
    if (!PyArg_ParseTuple(arguments, "O&O&OOO!", convert_context, &context, convert_chain, &chain,
                          &input_list, &setting_list, &PyList_Type, &reports))
        return NULL;
    const char **inputs = borrow_strings(input_list);
    const char **settings = inputs ? borrow_strings(setting_list) : NULL;
    library_call call;
    pt_job_observer observer = observer_of(&call);
    if (settings) {
        call_begin(&call, reports);
        pt_run_job(context, chain, inputs, settings, &observer, &call.error);
    }
    PyObject *result = settings && call_end(&call) ? Py_NewRef(Py_None) : NULL;
    PyMem_Free(inputs);
    PyMem_Free(settings);
    return result;
}

static PyObject *describe_comparison(const pt_comparison *comparison, const char *form) {
    pt_error *error = NULL;
    char *text = pt_comparison_describe(comparison, form, &error);
    PyObject *result = text ? new_text(text) : raise_error(&error);
    pt_free(text);
    return result;
}

PyObject *core_compare(PyObject *Py_UNUSED(module), PyObject *arguments) {
    pt_context *context;
    const char *expected, *actual;
    PyObject *setting_list, *reports, *result = NULL;
    if (!PyArg_ParseTuple(arguments, "O&yyOO!", convert_context, &context, &expected, &actual,
                          &setting_list, &PyList_Type, &reports))
        return NULL;
    const char **settings = borrow_strings(setting_list);
    if (!settings)
        return NULL;
    library_call call;
    pt_job_observer observer = observer_of(&call);
    pt_comparison *comparison = NULL;
    call_begin(&call, reports);
    pt_compare(context, expected, actual, settings, &observer, &comparison, &call.error);
    if (call_end(&call))
        result = Py_BuildValue("NNN", PyBool_FromLong(pt_comparison_passed(comparison)),
                               describe_comparison(comparison, "json"),
                               describe_comparison(comparison, "text"));
    pt_comparison_free(&comparison);
    PyMem_Free(settings);
    return result;
}

PyObject *core_write_bytes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path, *data;
    Py_ssize_t bytes;
    if (!PyArg_ParseTuple(arguments, "yy#", &path, &data, &bytes))
        return NULL;
    library_call call;
    call_begin(&call, NULL);
    pt_file *file = pt_file_create(path, &call.error);
    if (file && pt_file_write(file, data, (size_t)bytes, &call.error))
        pt_file_commit(file, &call.error);
    pt_file_close(&file);
    return call_end(&call) ? Py_NewRef(Py_None) : NULL;
}
