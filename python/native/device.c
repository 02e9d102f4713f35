/* Devices, which stay open, and memory on one where no framework is there to give it. */
#include "native.h"

#include <pthread.h>

typedef struct opened {
    struct opened *next;
    int ordinal;
    PyObject *source; /* of the structures' memory, or NULL */
    gpc_device *device;
} opened;

static opened *devices;
static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;

static gpc_status add_device(int ordinal, PyObject *source, const char **cause)
{
    gpc_device_options options = {.struct_size = sizeof options,
                                  .kind = ordinal == ON_HOST ? GPC_DEVICE_CPU : GPC_DEVICE_AUTO,
                                  .ordinal = ordinal == ON_HOST ? 0 : ordinal};
    if (source)
        options.stream_allocator = allocator_of_object(source);
    gpc_device *device = NULL;
    gpc_device_info info = {.struct_size = sizeof info};
    opened *made = malloc(sizeof *made);
    gpc_status status = made ? gpc_device_open(&options, &device) : GPC_ERR_HOST_MEMORY;
    if (status == GPC_OK)
        status = gpc_device_describe(device, &info);
    *cause = info.why_cpu;
    if (status != GPC_OK || info.why_cpu) {
        gpc_device_close(device);
        free(made);
        return info.why_cpu ? GPC_ERR_NO_DEVICE : status;
    }
    *made = (opened){devices, ordinal, source, device};
    devices = made;
    return GPC_OK;
}

static gpc_status find_device(int ordinal, PyObject *source, gpc_device **device,
                              const char **cause)
{
    pthread_mutex_lock(&devices_lock);
    const opened *found = devices;
    while (found && (found->ordinal != ordinal || found->source != source))
        found = found->next;
    const gpc_status status = found ? GPC_OK : add_device(ordinal, source, cause);
    if (status == GPC_OK)
        *device = (found ? found : devices)->device;
    pthread_mutex_unlock(&devices_lock);
    return status;
}

gpc_status shared_device(int ordinal, gpc_device **device, const char **cause)
{
    return find_device(ordinal, NULL, device, cause);
}

WRAPPER(open_device)
{
    int ordinal = 0;
    PyObject *source = NULL;
    gpc_device *device = NULL;
    const char *cause = NULL;
    if (!PyArg_ParseTuple(arguments, "iO", &ordinal, &source))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const gpc_status status =
        find_device(ordinal, source == Py_None ? NULL : source, &device, &cause);
    PyEval_RestoreThread(thread);
    if (cause)
        return PyErr_Format(PyExc_ValueError, "cuda:%d can't be used: %s", ordinal, cause);
    if (!succeeded(outcome(device, status)))
        return NULL;
    Py_INCREF(source);
    return PyCapsule_New(device, "gpc_device", NULL);
}

WRAPPER(memory_bytes)
{
    const gpc_context *context = NULL;
    gpc_device_info info = {.struct_size = sizeof info};
    if (!PyArg_ParseTuple(arguments, "O&", as_context, &context) ||
        !succeeded(RUN(context, gpc_device_describe(context->device, &info))))
        return NULL;
    return PyLong_FromUnsignedLong(info.total_bytes);
}

typedef struct block {
    gpc_device *device;
    void *memory;
} block;

static void free_block(void *handle)
{
    block *held = handle;
    gpc_device_free(held->device, held->memory);
    free(held);
}

WRAPPER(allocate)
{
    static const handle_type block_type = {"gpc_memory", free_block};
    const gpc_context *context = NULL;
    PyObject *form = NULL;
    int64_t bytes = 0;
    int ordinal = 0;
    if (!PyArg_ParseTuple(arguments, "O&ilO", as_context, &context, &ordinal, &bytes, &form))
        return NULL;
    block *made = calloc(1, sizeof *made);
    PyObject *owner = made ? new_handle(&block_type, made) : PyErr_NoMemory();
    if (!made || !owner)
        return NULL;
    PyObject *column = NULL;
    made->device = context->device;
    if (succeeded(RUN(context, gpc_device_allocate(made->device, (uint64_t)bytes, &made->memory))))
        column = column_of_tensor(
            &(dl_tensor){made->memory, DL_CUDA, ordinal, 1, DL_UINT, 8, 1, &bytes, NULL, 0}, owner,
            form);
    Py_DECREF(owner);
    return column;
}

PyMethodDef device_methods[] = {METHOD(open_device), METHOD(memory_bytes), METHOD(allocate),
                                END_OF_METHODS};
