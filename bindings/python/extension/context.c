/* Contexts, and the list of devices. */
#include "extension.h"

#include <unistd.h>

#define CAPSULE "pixtally.context"

typedef struct held_context {
    pt_context *context;
    PyObject *log;
    pid_t process;
} held_context;

static void free_context(PyObject *capsule) {
    held_context *held = PyCapsule_GetPointer(capsule, CAPSULE);
    /* A forked child has none of the threads that freeing would wait for. */
    if (held->process == getpid())
        pt_context_free(&held->context);
    Py_DECREF(held->log);
    PyMem_Free(held);
}

int convert_context(PyObject *capsule, void *context) {
    const held_context *held = PyCapsule_GetPointer(capsule, CAPSULE);
    *(pt_context **)context = held ? held->context : NULL;
    return held != NULL;
}

/* Called on any thread, without the GIL. */
static void pass_log(void *log, pt_log_level level, const char *message) {
    PyGILState_STATE state = PyGILState_Ensure();
    /* An exception that is on its way out of the call must not be replaced. */
    if (!PyErr_Occurred()) {
        PyObject *result =
            PyObject_CallFunction(log, "iN", level == PT_LOG_WARNING, new_message(message));
        if (!result)
            PyErr_WriteUnraisable(log);
        Py_XDECREF(result);
    }
    PyGILState_Release(state);
}

static pt_context *make_context(PyObject *list) {
    const char **settings = borrow_strings(list);
    pt_error *error = NULL;
    pt_context *context = settings ? pt_context_new(&error) : NULL;
    for (const char **setting = settings; context && *setting; setting += 2)
        if (!pt_context_set(context, setting[0], setting[1], &error))
            pt_context_free(&context);
    PyMem_Free(settings);
    if (!context)
        raise_error(&error);
    return context;
}

PyObject *core_context(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *settings, *log;
    pt_context *context =
        PyArg_ParseTuple(arguments, "OO", &settings, &log) ? make_context(settings) : NULL;
    if (!context)
        return NULL;
    held_context *held = PyMem_Malloc(sizeof *held);
    PyObject *capsule = held ? PyCapsule_New(held, CAPSULE, free_context) : PyErr_NoMemory();
    if (!held || !capsule) {
        pt_context_free(&context);
        PyMem_Free(held);
        return NULL;
    }
    *held = (held_context){context, Py_NewRef(log), getpid()};
    pt_context_set_log(context, pass_log, log);
    return capsule;
}

PyObject *core_devices(PyObject *Py_UNUSED(module), PyObject *arguments) {
    pt_context *context;
    if (!PyArg_ParseTuple(arguments, "O&", convert_context, &context))
        return NULL;
    library_call call;
    size_t count = 0;
    call_begin(&call, NULL);
    pt_context_count_devices(context, &count, &call.error);
    PyObject *devices = call_end(&call) ? PyList_New(0) : NULL;
    for (size_t i = 0; devices && i < count; i++)
        append_item(&devices, new_text(pt_context_device(context, i)->name));
    return devices;
}
