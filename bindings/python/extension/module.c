/* The module, its exceptions, and conversions that all parts use. */
#include "extension.h"

static PyObject *base_error, *argument_error, *unsupported_error;

PyObject *new_text(const char *text) {
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape")
                : Py_NewRef(Py_None);
}

/* The library names an option as `clip-limit` or `clip-limit=3`. */
PyObject *new_message(const char *message) {
    char *copy = pt_print(NULL, "%s", message);
    if (!copy)
        return PyErr_NoMemory();
    for (char *at = copy; (at = strchr(at, '`'));) {
        at++;
        char *end = at + strspn(at, "abcdefghijklmnopqrstuvwxyz-");
        for (; at < end && (*end == '`' || *end == '='); at++)
            if (*at == '-')
                *at = '_';
    }
    PyObject *text = new_text(copy);
    pt_free(copy);
    return text;
}

PyObject *raise_error(pt_error **error) {
    pt_status status = pt_error_status(*error);
    PyObject *message = PyErr_Occurred() ? NULL : new_message(pt_error_message(*error));
    if (message)
        PyErr_SetObject(status == PT_ERROR_ARGUMENT      ? argument_error
                        : status == PT_ERROR_UNSUPPORTED ? unsupported_error
                                                         : base_error,
                        message);
    Py_XDECREF(message);
    pt_error_free(error);
    return NULL;
}

void append_item(PyObject **list, PyObject *item) {
    if (!item || PyList_Append(*list, item) < 0)
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

const char **borrow_strings(PyObject *list) {
    Py_ssize_t count = PyList_Size(list);
    const char **strings = count < 0 ? NULL : PyMem_Calloc((size_t)count + 1, sizeof *strings);
    if (!strings && count >= 0)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; strings && i < count; i++) {
        if (!PyArg_Parse(PyList_GET_ITEM(list, i), "y", &strings[i])) {
            PyMem_Free(strings);
            return NULL;
        }
    }
    return strings;
}

static bool add_exception(PyObject *module, PyObject **exception, const char *name, PyObject *bases,
                          const char *help) {
    *exception = bases ? PyErr_NewExceptionWithDoc(name, help, bases, NULL) : NULL;
    Py_XDECREF(bases);
    return *exception && PyModule_AddObjectRef(module, strchr(name, '.') + 1, *exception) == 0;
}

static bool add_exceptions(PyObject *module) {
    return add_exception(module, &base_error, "pixtally.Error", Py_NewRef(PyExc_Exception),
                         "Any failure of Pixtally.") &&
           add_exception(module, &argument_error, "pixtally.ArgumentError",
                         PyTuple_Pack(3, base_error, PyExc_TypeError, PyExc_ValueError),
                         "A wrong shape, type, keyword or value.") &&
           add_exception(module, &unsupported_error, "pixtally.UnsupportedError",
                         Py_NewRef(argument_error),
                         "A sound request that this filter, format or device cannot serve.");
}

static bool add_constants(PyObject *module) {
    static const struct {
        const char *name;
        long value;
    } constants[] = {
#define CONSTANT(name) {#name, PT_##name}
        CONSTANT(FILTER_MAKES_IMAGE), CONSTANT(FILTER_MAKES_DOCUMENT),
        CONSTANT(FILTER_GENERATES),   CONSTANT(FILTER_FOLDS),
        CONSTANT(PARAM_REQUIRED),     CONSTANT(PARAM_SPANS_FRAMES),
        CONSTANT(PARAM_NODATA),       CONSTANT(FRAME_VOLUME),
        CONSTANT(MEANING_NODATA),     CONSTANT(MEANING_NODATA_GIVEN),
        CONSTANT(MEANING_MASK),       CONSTANT(MEANING_CLASSES),
        CONSTANT(MEANING_PLACED),     CONSTANT(BANDS),
    };
    for (size_t i = 0; i < Py_ARRAY_LENGTH(constants); i++)
        if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) < 0)
            return false;
    return PyModule_AddStringConstant(module, "VERSION", pt_version()) == 0;
}

static PyMethodDef functions[] = {
    {"chain", core_chain, METH_VARARGS, NULL},
    {"compare", core_compare, METH_VARARGS, NULL},
    {"context", core_context, METH_VARARGS, NULL},
    {"describe_chain", core_describe_chain, METH_VARARGS, NULL},
    {"describe_shape", core_describe_shape, METH_VARARGS, NULL},
    {"devices", core_devices, METH_VARARGS, NULL},
    {"filters", core_filters, METH_NOARGS, NULL},
    {"plugin_problems", core_plugin_problems, METH_NOARGS, NULL},
    {"run", core_run, METH_VARARGS, NULL},
    {"run_job", core_run_job, METH_VARARGS, NULL},
    {"shared_options", core_shared_options, METH_NOARGS, NULL},
    {"write_bytes", core_write_bytes, METH_VARARGS, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "pixtally._core", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && !(add_exceptions(module) && add_constants(module)))
        Py_CLEAR(module);
    return module;
}
