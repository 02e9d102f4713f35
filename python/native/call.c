/* Python's Call, and the short way to one from tensors that offer DLPack's exchange interface. */
#include "native.h"

#include <structmember.h>

/* What take_tensors needs; see serve_tensors in _native.pyi. */
static struct {
    PyObject *type;
    PyObject *guards;
    PyObject *is_negated;
    PyObject *places;
    const dl_exchange *exchange;
} tensors;

static call_object *new_call(PyTypeObject *type, PyObject *kind, PyObject *device, int ordinal)
{
    gpc_device *opened = PyCapsule_GetPointer(device, "gpc_device");
    call_object *call = opened ? (call_object *)PyType_GenericAlloc(type, 0) : NULL;
    if (!call)
        return NULL;
    call->context.device = opened;
    call->ordinal = ordinal;
    call->kind = Py_NewRef(kind);
    return call;
}

static PyObject *create(PyTypeObject *type, PyObject *arguments,
                        __attribute__((unused)) PyObject *keywords)
{
    PyObject *kind = NULL, *device = NULL, *stream = NULL, *allocate = NULL;
    int ordinal = 0, waits = 0;
    if (!PyArg_ParseTuple(arguments, "OOiOOp", &kind, &device, &ordinal, &stream, &allocate,
                          &waits))
        return NULL;
    gpc_stream address = PyLong_AsVoidPtr(stream);
    call_object *call = PyErr_Occurred() ? NULL : new_call(type, kind, device, ordinal);
    if (!call)
        return NULL;
    call->context.stream = address;
    call->waits = (char)waits;
    if (allocate != Py_None) {
        call->allocate = Py_NewRef(allocate);
        call->context.allocator = allocator_of(call);
    }
    return (PyObject *)call;
}

static void deallocate(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    Py_XDECREF(((call_object *)self)->kind);
    Py_XDECREF(((call_object *)self)->allocate);
    (__extension__(freefunc) PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

static PyMemberDef members[] = {
    {"kind", T_OBJECT, offsetof(call_object, kind), READONLY, NULL},
    {"ordinal", T_INT, offsetof(call_object, ordinal), READONLY, NULL},
    {"stream", T_ULONG, offsetof(call_object, context.stream), READONLY, NULL},
    {NULL, 0, 0, 0, NULL}};

static PyType_Slot slots[] = {{Py_tp_new, __extension__(void *) create},
                              {Py_tp_dealloc, __extension__(void *) deallocate},
                              {Py_tp_members, members},
                              {Py_tp_methods, call_type_methods},
                              {0, NULL}};

PyType_Spec call_spec = {"gpucore._native.Call", sizeof(call_object), 0,
                         Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};

int as_context(PyObject *object, void *context)
{
    if (!PyObject_TypeCheck(object, call_type)) {
        PyErr_SetString(PyExc_TypeError, "a Call is needed");
        return 0;
    }
    *(const gpc_context **)context = &((call_object *)object)->context;
    return 1;
}

PyObject *finish(const gpc_context *context, PyThreadState *thread, gpc_status status)
{
    const call_object *call =
        (const void *)((const char *)context - offsetof(call_object, context));
    const gpc_status waited =
        call->waits ? gpc_stream_wait(context->device, context->stream) : GPC_OK;
    PyEval_RestoreThread(thread);
    return outcome(context->device, status != GPC_OK ? status : waited);
}

WRAPPER(serve_tensors)
{
    PyObject *type = NULL, *capsule = NULL, *guards = NULL, *is_negated = NULL, *places = NULL;
    if (!PyArg_ParseTuple(arguments, "OOO!OO!", &type, &capsule, &PyTuple_Type, &guards,
                          &is_negated, &PyDict_Type, &places))
        return NULL;
    const dl_exchange *exchange = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
    if (!exchange)
        return NULL;
    if (!tensors.type && exchange->major == 1 && exchange->view) {
        tensors.type = Py_NewRef(type);
        tensors.guards = Py_NewRef(guards);
        tensors.is_negated = Py_NewRef(is_negated);
        tensors.places = Py_NewRef(places);
        tensors.exchange = exchange;
    }
    return PyBool_FromLong(tensors.type == type);
}

/* Takes the reference. An error counts as true. */
static bool is_true(PyObject *answer)
{
    const bool truth = !answer || PyObject_IsTrue(answer) != 0;
    Py_XDECREF(answer);
    return truth;
}

/* The kind, the device and the forms for the tensor, which this views; NULL if it is no plain one.
 */
static PyObject *place_of(PyObject *array, dl_tensor *tensor)
{
    if ((PyObject *)Py_TYPE(array) != tensors.type ||
        is_true(PyObject_CallFunctionObjArgs(tensors.is_negated, array, NULL)) ||
        tensors.exchange->view(array, tensor) != 0)
        return NULL;
    PyObject *ordinal = PyLong_FromLong(ordinal_of_tensor(tensor));
    PyObject *place = ordinal ? PyDict_GetItemWithError(tensors.places, ordinal) : NULL;
    Py_XDECREF(ordinal);
    return place;
}

static PyObject *call_at(PyTypeObject *type, PyObject *place, int ordinal)
{
    void *stream = NULL;
    for (Py_ssize_t i = 0; i < PyTuple_Size(tensors.guards); i++)
        if (is_true(PyObject_CallNoArgs(PyTuple_GetItem(tensors.guards, i))))
            return NULL;
    if (ordinal != ON_HOST && tensors.exchange->current_stream(DL_CUDA, ordinal, &stream) != 0)
        return NULL;
    call_object *call =
        new_call(type, PyTuple_GetItem(place, 0), PyTuple_GetItem(place, 1), ordinal);
    if (call && ordinal != ON_HOST) {
        call->context.stream = stream;
        call->exchange = tensors.exchange;
        call->context.allocator = allocator_of(call);
    }
    return (PyObject *)call;
}

static bool fill_with_tensors(PyObject *taken, PyTypeObject *type, PyObject *arrays)
{
    PyObject *first_place = NULL;
    dl_tensor tensor = {0};
    for (Py_ssize_t i = 0; i < PyTuple_Size(arrays); i++) {
        PyObject *array = PyTuple_GetItem(arrays, i);
        PyObject *place = place_of(array, &tensor);
        if (!place || (first_place && place != first_place))
            return false;
        first_place = place;
        PyObject *form = PyTuple_GetItem(PyTuple_GetItem(place, 2), type_of_tensor(&tensor));
        PyObject *column = form && form != Py_None ? column_of_tensor(&tensor, array, form) : NULL;
        if (!column || PyTuple_SetItem(taken, i + 1, column) != 0 || column == Py_None)
            return false;
    }
    PyObject *call = first_place ? call_at(type, first_place, ordinal_of_tensor(&tensor)) : NULL;
    return call && PyTuple_SetItem(taken, 0, call) == 0;
}

/* Whatever is unusual is left to the long way, which also says what is wrong. */
static PyObject *or_none(PyObject *result)
{
    if (result || (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)))
        return result;
    PyErr_Clear();
    Py_RETURN_NONE;
}

/* These two are in every small call, and so take their arguments without a tuple. */
static PyObject *take_tensors(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    if (count != 2 || !PyType_Check(arguments[0]) ||
        !PyType_IsSubtype((PyTypeObject *)arguments[0], call_type) || !PyTuple_Check(arguments[1]))
        return PyErr_Format(PyExc_TypeError, "a type of Call and a tuple are needed");
    PyTypeObject *type = (PyTypeObject *)arguments[0];
    PyObject *arrays = arguments[1];
    PyObject *taken = PyTuple_New(1 + PyTuple_Size(arrays));
    if (taken && !fill_with_tensors(taken, type, arrays))
        Py_CLEAR(taken);
    return or_none(taken);
}

static PyObject *view_tensor(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    dl_tensor tensor;
    if (count != 2 || !tensors.type ||
        !PyObject_TypeCheck(arguments[0], (PyTypeObject *)tensors.type))
        return PyErr_Format(PyExc_TypeError, "a tensor and a form are needed");
    if (tensors.exchange->view(arguments[0], &tensor) != 0)
        return NULL;
    return column_of_tensor(&tensor, arguments[0], arguments[1]);
}

/* In a capture there is nothing to wait for yet. */
WRAPPER(wait_for)
{
    const gpc_context *context = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_context, &context))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const gpc_status status = gpc_stream_wait(context->device, context->stream);
    PyEval_RestoreThread(thread);
    return outcome(context->device, status == GPC_ERR_CAPTURE ? GPC_OK : status);
}

PyMethodDef call_methods[] = {METHOD(serve_tensors), FAST_METHOD(take_tensors),
                              FAST_METHOD(view_tensor), METHOD(wait_for), END_OF_METHODS};
