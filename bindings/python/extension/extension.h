/* pixtally._core carries values between Python and the public C interface. The package around it
 * does the rest, and _core.pyi has each function's signature. Unless a comment says otherwise, a
 * function needs the GIL, and fails by setting a Python exception. */
#ifndef PT_PYTHON_EXTENSION_H
#define PT_PYTHON_EXTENSION_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <pixtally/host.h>
#include <pixtally/pixtally.h>

/* module.c */

/* Raises the error, unless an exception is set already, and frees it. Returns NULL. */
PyObject *raise_error(pt_error **error);

/* Text from the library, which may hold a file's name in any encoding. NULL gives None. */
PyObject *new_text(const char *text);

/* Likewise, with options spelled as keywords. */
PyObject *new_message(const char *message);

/* Appends an item that may be NULL after a failure, and gives it up. A failure clears `*list`. */
void append_item(PyObject **list, PyObject *item);

/* The contents of a list of bytes, ending with NULL. The caller frees the array with PyMem_Free. */
const char **borrow_strings(PyObject *list);

/* call.c: a call into the library, during which the GIL is released. */

typedef struct library_call {
    PyObject *listener;
    PyThreadState *thread_state;
    unsigned long thread;
    double next_signal_check;
    bool has_exception;
    pt_error *error;
} library_call;

void call_begin(library_call *call, PyObject *listener);

/* Takes the GIL back. False if the library or Python has failed. */
bool call_end(library_call *call);

/* From a callback on the calling thread: takes the GIL, and gives it up again. `call_leave` returns
 * whether Python has raised nothing, and otherwise cancels through `error`. */
void call_enter(library_call *call);
bool call_leave(library_call *call, pt_error **error);

/* Without the GIL, from any thread: runs Python's signal handlers now and then. False after one has
 * raised an exception, as that of Ctrl-C does. */
bool call_continues(library_call *call);

/* context.c and chain.c. The converters are for PyArg_ParseTuple's "O&", and lend their result. */

PyObject *core_context(PyObject *module, PyObject *arguments);
PyObject *core_devices(PyObject *module, PyObject *arguments);
int convert_context(PyObject *capsule, void *context);

PyObject *core_chain(PyObject *module, PyObject *arguments);
PyObject *core_describe_chain(PyObject *module, PyObject *arguments);
int convert_chain(PyObject *capsule, void *chain);

/* describe.c */

PyObject *core_filters(PyObject *module, PyObject *unused);
PyObject *core_plugin_problems(PyObject *module, PyObject *unused);
PyObject *core_shared_options(PyObject *module, PyObject *unused);
PyObject *core_describe_shape(PyObject *module, PyObject *arguments);

/* frames.c: a list of arrays as an input. */

typedef struct frame_list {
    pt_input input;
    struct held_frame *frames;
} frame_list;

/* `*list` starts as zeros, and must be released even after a failure. It borrows from `items`. */
bool frame_list_hold(frame_list *list, PyObject *items);
void frame_list_release(frame_list *list);

/* As frame_list_hold takes them. A meaning of NULL gives None. */
PyObject *new_format(const pt_format *format);
PyObject *new_stack_axes(const pt_meaning *meaning);
PyObject *new_meaning(const pt_meaning *meaning);

/* points.c: a dict of columns as points. It is held and released like a list of frames. */

typedef struct point_columns {
    pt_points points;
    const char **names;
    Py_buffer *columns;
    uint32_t count;
} point_columns;

bool point_columns_hold(point_columns *table, PyObject *columns);
void point_columns_release(point_columns *table);

/* run.c and jobs.c */

PyObject *core_run(PyObject *module, PyObject *arguments);
PyObject *core_run_job(PyObject *module, PyObject *arguments);
PyObject *core_compare(PyObject *module, PyObject *arguments);
PyObject *core_write_bytes(PyObject *module, PyObject *arguments);

#endif
