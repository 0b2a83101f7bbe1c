/* Arrays as frames, which the library reads where they are. */
#include "extension.h"

typedef struct held_frame {
    Py_buffer samples;
    pt_format format;
    pt_meaning meaning; /* its size is 0 if there is none */
    const char *name;
} held_frame;

PyObject *new_format(const pt_format *format) {
    return Py_BuildValue("KKIiiN", (unsigned long long)format->height,
                         (unsigned long long)format->width, format->channels, format->type,
                         format->color, PyBool_FromLong(format->alpha));
}

static int convert_format(PyObject *tuple, void *format) {
    unsigned long long height, width;
    unsigned channels;
    int type, color, alpha;
    if (!PyArg_ParseTuple(tuple, "KKIiip", &height, &width, &channels, &type, &color, &alpha))
        return false;
    *(pt_format *)format =
        (pt_format){width, height, channels, (pt_type)type, (pt_color)color, alpha};
    return true;
}

PyObject *new_stack_axes(const pt_meaning *meaning) {
    PyObject *list = PyList_New(0);
    for (const pt_stack_axis *axis = meaning->axes;
         list && axis < meaning->axes + meaning->axis_count; axis++)
        append_item(&list, Py_BuildValue("CKd", axis->letter, (unsigned long long)axis->length,
                                         axis->spacing));
    PyObject *tuple = list ? PyList_AsTuple(list) : NULL;
    Py_XDECREF(list);
    return tuple;
}

static int convert_stack_axes(PyObject *tuple, void *result) {
    pt_meaning *meaning = result;
    for (Py_ssize_t i = 0; i < Py_MIN(PyTuple_Size(tuple), PT_MAX_AXES); i++) {
        int letter;
        unsigned long long length;
        double spacing;
        if (!PyArg_ParseTuple(PyTuple_GET_ITEM(tuple, i), "CKd", &letter, &length, &spacing))
            return false;
        meaning->axes[meaning->axis_count++] = (pt_stack_axis){(char)letter, length, spacing};
    }
    return !PyErr_Occurred();
}

PyObject *new_meaning(const pt_meaning *meaning) {
    if (!meaning)
        Py_RETURN_NONE;
    const pt_transform *to = &meaning->to_world;
    return Py_BuildValue("Iddy#N(dddddd)NI", meaning->flags, meaning->nodata, meaning->white,
                         meaning->profile, (Py_ssize_t)meaning->profile_bytes,
                         new_stack_axes(meaning), to->xx, to->xy, to->x0, to->yx, to->yy, to->y0,
                         new_text(meaning->unit), meaning->epsg);
}

static int convert_meaning(PyObject *tuple, void *result) {
    pt_meaning *meaning = result;
    pt_transform *to = &meaning->to_world;
    Py_ssize_t profile_bytes;
    const char *unit;
    if (tuple == Py_None)
        return true;
    if (!PyArg_ParseTuple(tuple, "Iddz#O&(dddddd)sI", &meaning->flags, &meaning->nodata,
                          &meaning->white, &meaning->profile, &profile_bytes, convert_stack_axes,
                          meaning, &to->xx, &to->xy, &to->x0, &to->yx, &to->yy, &to->y0, &unit,
                          &meaning->epsg))
        return false;
    meaning->size = sizeof *meaning;
    meaning->profile_bytes = (size_t)profile_bytes;
    snprintf(meaning->unit, sizeof meaning->unit, "%s", unit);
    return true;
}

static bool open_frame(void *user, uint64_t index, pt_frame *frame, void **Py_UNUSED(cursor),
                       pt_error **Py_UNUSED(error)) {
    const held_frame *held = (const held_frame *)user + index;
    frame->format = held->format;
    frame->pixels = held->samples.buf;
    /* NumPy gives a side of 1 any stride. */
    frame->pitch = held->format.height > 1 ? (size_t)held->samples.strides[0] : 0;
    frame->meaning = held->meaning.size ? &held->meaning : NULL;
    frame->file = held->name;
    frame->pages = 1;
    return true;
}

static bool hold_frame(held_frame *held, PyObject *item) {
    PyObject *array;
    return PyArg_ParseTuple(item, "OO&O&z", &array, convert_format, &held->format, convert_meaning,
                            &held->meaning, &held->name) &&
           PyObject_GetBuffer(array, &held->samples, PyBUF_STRIDES) == 0;
}

bool frame_list_hold(frame_list *list, PyObject *items) {
    Py_ssize_t count = PyList_GET_SIZE(items);
    list->frames = PyMem_Calloc((size_t)count, sizeof *list->frames);
    if (!list->frames)
        return PyErr_NoMemory();
    list->input =
        (pt_input){sizeof(pt_input), list->frames, .frames = (uint64_t)count, .open = open_frame};
    for (Py_ssize_t i = 0; i < count; i++)
        if (!hold_frame(&list->frames[i], PyList_GET_ITEM(items, i)))
            return false;
    return true;
}

void frame_list_release(frame_list *list) {
    for (uint64_t i = 0; i < list->input.frames; i++)
        PyBuffer_Release(&list->frames[i].samples);
    PyMem_Free(list->frames);
}
