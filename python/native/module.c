/* The module gpucore._native, its exceptions, and the handles that Python owns. */
#include "native.h"

PyTypeObject *column_type, *call_type;

static PyObject *exception_for(gpc_status status)
{
    switch (status) {
    case GPC_ERR_ARGUMENT:
    case GPC_ERR_INEXACT:
    case GPC_ERR_OFFSETS:
    case GPC_ERR_FORMAT:
    case GPC_ERR_VERSION:
        return PyExc_ValueError;
    case GPC_ERR_HOST_MEMORY:
    case GPC_ERR_DEVICE_MEMORY:
    case GPC_ERR_LIMIT:
    case GPC_ERR_FULL:
        return PyExc_MemoryError;
    case GPC_ERR_READ_ONLY:
        return PyExc_TypeError;
    default:
        return PyExc_RuntimeError;
    }
}

PyObject *outcome(gpc_device *device, gpc_status status)
{
    /* An allocator in Python may have raised. The library can do without some memory. */
    if (status == GPC_OK && PyErr_ExceptionMatches(PyExc_MemoryError))
        PyErr_Clear();
    if (PyErr_Occurred())
        return NULL;
    if (status == GPC_OK)
        Py_RETURN_NONE;
    const char *text = gpc_status_text(status);
    const bool lacks_memory = status == GPC_ERR_DEVICE_MEMORY || status == GPC_ERR_HOST_MEMORY;
    gpc_device_info info = {.struct_size = sizeof info};
    PyThreadState *thread = PyEval_SaveThread();
    const bool is_described =
        (lacks_memory || status == GPC_ERR_DEVICE) && gpc_device_describe(device, &info) == GPC_OK;
    PyEval_RestoreThread(thread);
    if (!is_described)
        return PyErr_Format(exception_for(status), "%s", text);
    if (lacks_memory)
        return PyErr_Format(PyExc_MemoryError, "%s: can't allocate %llu bytes", text,
                            (unsigned long long)info.refused_bytes);
    return PyErr_Format(PyExc_RuntimeError, "%s: %s", text,
                        info.last_error ? info.last_error : "no cause is known");
}

static void destroy_handle(PyObject *capsule)
{
    const handle_type *type = PyCapsule_GetContext(capsule);
    void *handle = PyCapsule_GetPointer(capsule, type->name);
    /* At exit, the frameworks that hold its memory may be gone. */
    if (!Py_IsInitialized())
        return;
    PyThreadState *thread = PyEval_SaveThread();
    type->destroy(handle);
    PyEval_RestoreThread(thread);
}

PyObject *new_handle(const handle_type *type, void *handle)
{
    PyObject *capsule = PyCapsule_New(handle, type->name, destroy_handle);
    if (capsule)
        PyCapsule_SetContext(capsule, (void *)type);
    else
        type->destroy(handle);
    return capsule;
}

int read_handle(PyObject *object, const handle_type *type, void *handle)
{
    void *pointer = PyCapsule_GetPointer(object, type->name);
    memcpy(handle, (const void *)&pointer, sizeof pointer);
    return pointer != NULL;
}

int as_count(PyObject *object, void *count)
{
    *(uint64_t *)count = PyLong_AsUnsignedLongLong(object);
    return !PyErr_Occurred();
}

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type)
{
    *type = (PyTypeObject *)PyType_FromSpec(spec);
    return *type && PyModule_AddType(module, *type) == 0;
}

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "gpucore._native",
                                     .m_size = -1};
    PyMethodDef *const tables[] = {arrow_methods,  call_methods,   column_methods,
                                   device_methods, map_methods,    model_methods,
                                   queue_methods,  search_methods, xla_methods};
    PyObject *module = PyModule_Create(&definition);
    bool whole =
        module && add_type(module, &column_spec, &column_type) &&
        add_type(module, &call_spec, &call_type) &&
        PyModule_AddStringConstant(module, "VERSION", gpc_version()) == 0 &&
        PyModule_AddIntConstant(module, "MOST_SORTED", GPC_SORT_MAX_BATCH) == 0 &&
        PyModule_AddIntConstant(module, "MOST_SPLITTERS", GPC_PARTITION_MAX_SPLITTERS) == 0;
    for (size_t i = 0; whole && i < sizeof tables / sizeof *tables; i++)
        whole = PyModule_AddFunctions(module, tables[i]) == 0;
    if (!whole)
        Py_CLEAR(module);
    return module;
}
