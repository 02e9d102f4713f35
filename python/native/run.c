/* The methods of Python's Call, which prepare and run the operations. */
#include "native.h"
#include "operations.h"

/* It may outlive the Call that made it. */
typedef struct kept {
    gpc_context context;
    prepared made;
} kept;

static void destroy(void *handle)
{
    kept *held = handle;
    destroy_prepared(&held->context, held->made);
    free(held);
}

static const handle_type kept_type = {"gpucore.kept", destroy};

static const operation *operation_of(PyObject *name)
{
    Py_ssize_t length = 0;
    const char *text = PyUnicode_AsUTF8AndSize(name, &length);
    const operation *found = text ? operation_named(text, (size_t)length) : NULL;
    if (text && !found)
        PyErr_Format(PyExc_ValueError, "there is no operation %R", name);
    return found;
}

static PyObject *explained(PyObject *ended, const operands *given)
{
    if (!ended && given->cause)
        PyErr_SetString(PyExc_ValueError, given->cause);
    return ended;
}

static gpc_status count_of(const gpc_context *context, prepared made, uint64_t *count)
{
    return made.groups ? gpc_groups_count(context, made.groups, count)
                       : gpc_matches_count(context, made.matches, count);
}

static PyObject *prepare(PyObject *self, PyObject *arguments)
{
    const gpc_context *context = &((call_object *)self)->context;
    PyObject *name = NULL;
    unsigned flags = 0;
    uint64_t count = 0;
    COLUMNS(inputs);
    if (!PyArg_ParseTuple(arguments, "OO&I", &name, as_columns, &inputs, &flags))
        return NULL;
    const operation *which = operation_of(name);
    if (!which)
        return NULL;
    kept *held = calloc(1, sizeof *held);
    if (!held)
        return PyErr_NoMemory();
    operands given = {.inputs = inputs.items, .input_count = inputs.count};
    const bool is_made = succeeded(
        explained(RUN(context, prepare_operation(context, which, flags, &given)), &given));
    /* The stream may be gone by then, and the frameworks know their memory's own. */
    *held = (kept){{context->device, NULL, context->allocator}, given.of};
    if (!is_made || (!(flags & GPC_NEVER_WAIT) &&
                     !succeeded(outcome(context->device, count_of(context, given.of, &count))))) {
        destroy(held);
        return NULL;
    }
    return Py_BuildValue("Nk", new_handle(&kept_type, held), count);
}

static bool read_settings(PyObject *settings, operands *given)
{
    const Py_ssize_t count = PyTuple_Size(settings);
    if (count > MOST_SETTINGS)
        PyErr_SetString(PyExc_ValueError, "there are too many settings");
    for (Py_ssize_t i = 0; i < count && !PyErr_Occurred(); i++)
        given->settings[i] = PyLong_AsLongLong(PyTuple_GetItem(settings, i));
    return !PyErr_Occurred();
}

/* The result is the caller's to free, even after an exception. */
static double *read_shares(PyObject *given, size_t *count)
{
    const Py_ssize_t size = PyTuple_Size(given);
    double *shares = size > 0 ? PyMem_Calloc((size_t)size, sizeof *shares) : NULL;
    if (size > 0 && !shares)
        PyErr_NoMemory();
    for (*count = 0; shares && *count < (size_t)size && !PyErr_Occurred(); ++*count)
        shares[*count] = PyFloat_AsDouble(PyTuple_GetItem(given, (Py_ssize_t)*count));
    return shares;
}

/* It is in every small call, and so takes its arguments without a tuple. */
static PyObject *run(PyObject *self, PyObject *const *arguments, Py_ssize_t count)
{
    const gpc_context *context = &((call_object *)self)->context;
    const kept *held = NULL;
    operands given = {0};
    COLUMNS(inputs);
    COLUMNS(outputs);
    if (count < 3 || count > 6)
        return PyErr_Format(PyExc_TypeError, "a name, inputs and outputs are needed");
    const operation *which = operation_of(arguments[0]);
    if (!which || !as_columns(arguments[1], &inputs) || !as_columns(arguments[2], &outputs) ||
        (count > 3 && !read_settings(arguments[3], &given)) ||
        (count > 5 && arguments[5] != Py_None &&
         !read_handle(arguments[5], &kept_type, (void *)&held)))
        return NULL;
    double *shares = count > 4 ? read_shares(arguments[4], &given.share_count) : NULL;
    given.inputs = inputs.items;
    given.input_count = inputs.count;
    given.outputs = outputs.items;
    given.output_count = outputs.count;
    given.shares = shares;
    if (held)
        given.of = held->made;
    PyObject *ended = PyErr_Occurred() ? NULL : RUN(context, run_operation(context, which, &given));
    PyMem_Free(shares);
    return explained(ended, &given);
}

PyMethodDef call_type_methods[] = {METHOD(prepare), FAST_METHOD(run), END_OF_METHODS};
