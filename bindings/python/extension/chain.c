/* Chains. They never change once they are made, so any thread may run them. */
#include "extension.h"

#include <pixtally/plugin.h>

#define CAPSULE "pixtally.chain"

static void free_chain(PyObject *capsule) {
    pt_chain *chain = PyCapsule_GetPointer(capsule, CAPSULE);
    pt_chain_free(&chain);
}

int convert_chain(PyObject *capsule, void *chain) {
    *(pt_chain **)chain = PyCapsule_GetPointer(capsule, CAPSULE);
    return *(pt_chain **)chain != NULL;
}

/* A step past the end stands for the chain itself. */
static bool set_option(pt_chain *chain, PyObject *option, pt_error **error) {
    Py_ssize_t step;
    const char *key, *value;
    if (!PyArg_ParseTuple(option, "nsy", &step, &key, &value))
        return false;
    pt_filter *filter = pt_chain_filter(chain, (size_t)step);
    return filter ? pt_filter_set(filter, key, value, error)
                  : pt_chain_set(chain, key, value, error);
}

PyObject *core_chain(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *text;
    PyObject *options;
    if (!PyArg_ParseTuple(arguments, "yO!", &text, &PyTuple_Type, &options))
        return NULL;
    pt_error *error = NULL;
    pt_chain *chain = pt_chain_parse(text, &error);
    for (Py_ssize_t i = 0; chain && i < PyTuple_GET_SIZE(options); i++)
        if (!set_option(chain, PyTuple_GET_ITEM(options, i), &error))
            pt_chain_free(&chain);
    PyObject *capsule = chain ? PyCapsule_New(chain, CAPSULE, free_chain) : raise_error(&error);
    if (!capsule)
        pt_chain_free(&chain);
    return capsule;
}

static PyObject *describe_step(const pt_filter *filter) {
    const pt_descriptor *about = pt_filter_descriptor(filter);
    PyObject *values = PyList_New(0);
    for (const pt_param *const *param = about->params; values && *param; param++)
        append_item(&values, new_text(pt_filter_text(filter, (*param)->key)));
    return Py_BuildValue("sN", about->name, values);
}

PyObject *core_describe_chain(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const pt_chain *chain;
    if (!PyArg_ParseTuple(arguments, "O&", convert_chain, &chain))
        return NULL;
    PyObject *steps = PyList_New(0);
    for (size_t i = 0; steps && i < pt_chain_length(chain); i++)
        append_item(&steps, describe_step(pt_chain_filter(chain, i)));
    return Py_BuildValue("NNzN", steps, PyBool_FromLong(pt_chain_spans_frames(chain)),
                         pt_chain_get(chain, "input-axes"),
                         new_text(pt_chain_get(chain, "profile")));
}
