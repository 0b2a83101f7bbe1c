/* What the library says about its filters and options. */
#include "extension.h"

static PyObject *describe_option(const pt_param *param) {
    static const char *const kinds[] = {
        [PT_PARAM_BOOL] = "bool",     [PT_PARAM_INT] = "int",     [PT_PARAM_REAL] = "real",
        [PT_PARAM_CHOICE] = "choice", [PT_PARAM_TEXT] = "text",   [PT_PARAM_SIZE] = "size",
        [PT_PARAM_RANGE] = "range",   [PT_PARAM_IMAGE] = "image", [PT_PARAM_POINTS] = "points",
        [PT_PARAM_TABLE] = "table",
    };
    PyObject *choices = PyList_New(0);
    for (const char *const *choice = param->choices; choices && choice && *choice; choice++)
        append_item(&choices, new_text(*choice));
    return Py_BuildValue("ssINNNNdd", param->key, kinds[param->type], param->flags,
                         new_text(param->help), new_text(param->placeholder),
                         new_text(param->default_value), choices, param->minimum, param->maximum);
}

static PyObject *describe_options(const pt_param *const *params) {
    PyObject *options = PyList_New(0);
    for (; options && *params; params++)
        append_item(&options, describe_option(*params));
    return options;
}

PyObject *core_filters(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    PyObject *filters = PyList_New(0);
    const pt_descriptor *about;
    for (size_t i = 0; filters && (about = pt_descriptor_at(i)); i++)
        append_item(&filters,
                    Py_BuildValue("sINNNN", about->name, about->flags, new_text(about->summary),
                                  new_text(about->help), new_text(about->table),
                                  describe_options(about->params)));
    return filters;
}

PyObject *core_plugin_problems(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    PyObject *problems = PyList_New(0);
    for (size_t i = 0; problems && pt_plugin_problem(i); i++)
        append_item(&problems, new_text(pt_plugin_problem(i)));
    return problems;
}

PyObject *core_shared_options(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    const struct {
        const char *name;
        const pt_param *const *params;
    } groups[] = {
        {"format", pt_chain_options(PT_CHAIN_FORMAT)},
        {"encoding", pt_chain_options(PT_CHAIN_ENCODING)},
        {"samples", pt_chain_options(PT_CHAIN_SAMPLES)},
        {"reading", pt_chain_options(PT_CHAIN_READING)},
        {"output", pt_job_options(PT_JOB_OUTPUT)},
        {"inputs", pt_job_options(PT_JOB_INPUTS)},
        {"batch", pt_job_options(PT_JOB_BATCH)},
        {"compare", pt_job_options(PT_JOB_COMPARE)},
    };
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < Py_ARRAY_LENGTH(groups); i++)
        append_item(&list, Py_BuildValue("sN", groups[i].name, describe_options(groups[i].params)));
    return list;
}

PyObject *core_describe_shape(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *axes, *sides;
    Py_ssize_t bytes;
    int type;
    if (!PyArg_ParseTuple(arguments, "y#iz", &sides, &bytes, &type, &axes))
        return NULL;
    pt_error *error = NULL;
    pt_format format = {.type = (pt_type)type};
    pt_meaning meaning = {.size = sizeof meaning};
    if (!pt_shape_describe((const uint64_t *)sides, (size_t)bytes / sizeof(uint64_t), axes, &format,
                           &meaning, &error))
        return raise_error(&error);
    return Py_BuildValue("NN", new_format(&format), new_stack_axes(&meaning));
}
