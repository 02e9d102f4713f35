/* What the files of the extension share. A wrapper has this shape:
 *
 *     if (!PyArg_ParseTuple(arguments, "O&O&", as_context, &context, as_column, &column))
 *         return NULL;
 *     return RUN(context, gpc_something(context, column));
 */
#ifndef PYTHON_NATIVE_H
#define PYTHON_NATIVE_H

#define Py_LIMITED_API 0x030b0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "dlpack.h"

#include <gpucore.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The module exports only its entry. */
#pragma GCC visibility push(hidden)

/* In the place of a GPU's number. */
enum { ON_HOST = -1 };

/* Python's Column: the items of an array, in row-major order. */
typedef struct column_object {
    PyObject ob_base;
    gpc_column view;
    int ordinal;
    PyObject *array;
    PyObject *form;
    PyObject *shape;
    PyObject *validity; /* or NULL */
    PyObject *keeper;   /* of other memory that the view points to, or NULL */
} column_object;

/* Python's Call: where the library's calls run, and whose memory they use. */
typedef struct call_object {
    PyObject ob_base;
    gpc_context context;
    int ordinal;
    char waits; /* the framework knows of no stream, so each call must have ended on return */
    PyObject *kind;
    PyObject *allocate;          /* a function that gives scratch as a Column, or NULL */
    const dl_exchange *exchange; /* in its place; likewise */
} call_object;

extern PyTypeObject *column_type, *call_type;
extern PyType_Spec column_spec, call_spec;

/* Each file's functions. */
extern PyMethodDef arrow_methods[], call_methods[], column_methods[], device_methods[],
    map_methods[], model_methods[], queue_methods[], search_methods[], xla_methods[];
extern PyMethodDef call_type_methods[];

/* The CPU or a GPU, which stays open. It needs no GIL. `cause` says why a GPU can't be used. */
gpc_status shared_device(int ordinal, gpc_device **device, const char **cause);

/* A Column of a tensor, or None if one stride can't describe it. It steals no reference. */
PyObject *column_of_tensor(const dl_tensor *tensor, PyObject *array, PyObject *form);
/* GPC_OPAQUE if the library has no such type. */
gpc_type type_of_tensor(const dl_tensor *tensor);
int ordinal_of_tensor(const dl_tensor *tensor);

/* The allocator of a call that has `allocate` or `exchange`. */
gpc_stream_allocator allocator_of(call_object *call);
/* One that asks a Python object, which must stay alive. */
gpc_stream_allocator allocator_of_object(PyObject *source);

/* Converters for "O&". What they give lives as long as the argument does. None gives NULL. */
int as_context(PyObject *object, void *context); /* const gpc_context *; not of None */
int as_column(PyObject *object, void *column);   /* const gpc_column * */
int as_array(PyObject *object, void *data);      /* void *, of a dense Column without nulls */
int as_count(PyObject *object, void *count);     /* uint64_t; not of None */

/* For a tuple of Columns, in which None gives one of no type. Declare it as COLUMNS(name). */
typedef struct columns {
    gpc_column *items;
    size_t count;
} columns;
int as_columns(PyObject *object, void *list);
void free_columns(columns *list);
#define COLUMNS(name) __attribute__((cleanup(free_columns))) columns name = {NULL, 0}

/* A capsule that owns a handle of the library, and destroys it without the GIL. If it fails, it
 * has destroyed the handle. */
typedef struct handle_type {
    const char *name;
    void (*destroy)(void *handle);
} handle_type;
PyObject *new_handle(const handle_type *type, void *handle);
/* For converters: stores the capsule's handle at `handle`. */
int read_handle(PyObject *object, const handle_type *type, void *handle);

/* None for GPC_OK, and otherwise NULL with an exception. `device` may be NULL. */
PyObject *outcome(gpc_device *device, gpc_status status);
/* Takes the GIL back, after any wait that the call's framework needs. Then as `outcome`. */
PyObject *finish(const gpc_context *context, PyThreadState *thread, gpc_status status);

/* Makes a call of the library without the GIL. */
#define RUN(context, call)                            \
    __extension__({                                   \
        PyThreadState *thread_ = PyEval_SaveThread(); \
        finish(context, thread_, call);               \
    })

/* For a wrapper that goes on after RUN. */
static inline bool succeeded(PyObject *result)
{
    Py_XDECREF(result);
    return result != NULL;
}

#define WRAPPER(name) \
    static PyObject *name(__attribute__((unused)) PyObject *module, PyObject *arguments)
#define METHOD(name) {#name, name, METH_VARARGS, NULL}
#define FAST_METHOD(name) {#name, (PyCFunction)(void (*)(void))(name), METH_FASTCALL, NULL}
#define END_OF_METHODS {NULL, NULL, 0, NULL}

#pragma GCC visibility pop

#endif
