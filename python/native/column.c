/* Python's Column: a view of an array, by the buffer protocol or by DLPack. */
#include "native.h"

#include <structmember.h>

/* Dimensions, with strides in units of `scale` bytes, or none if the array is dense. */
typedef struct geometry {
    int dimensions;
    const int64_t *shape;
    const int64_t *strides;
    int64_t scale;
    int64_t item_bytes;
} geometry;

static bool read_number(PyObject *object, const char *name, uint64_t *number)
{
    PyObject *interned = PyUnicode_InternFromString(name);
    PyObject *attribute = interned ? PyObject_GetAttr(object, interned) : NULL;
    Py_XDECREF(interned);
    const bool read = attribute && as_count(attribute, number);
    Py_XDECREF(attribute);
    return read;
}

/* Returns false unless one stride leads through all items, and they are aligned. */
static bool flatten(const geometry *array, gpc_column *view)
{
    int64_t length = 1, stride = array->item_bytes;
    bool is_regular = true;
    for (int d = array->dimensions; d-- > 0; length *= array->shape[d]) {
        if (!array->strides || array->shape[d] < 2)
            continue;
        if (length == 1)
            stride = array->strides[d] * array->scale;
        is_regular &= stride != 0 && array->strides[d] * array->scale == stride * length;
    }
    const uint64_t alignment = view->type == GPC_OPAQUE ? 1 : (uint64_t)array->item_bytes;
    view->length = (uint64_t)length;
    view->stride = length > 1 && stride != array->item_bytes ? stride : 0;
    if (length == 0)
        view->data = NULL;
    return length == 0 ||
           (is_regular && ((uintptr_t)view->data | (uint64_t)stride) % alignment == 0);
}

static PyObject *shape_of(const geometry *array)
{
    PyObject *shape = PyTuple_New(array->dimensions);
    for (int d = 0; shape && d < array->dimensions; d++) {
        PyObject *length = PyLong_FromLongLong(array->shape[d]);
        if (!length || PyTuple_SetItem(shape, d, length) != 0)
            Py_CLEAR(shape);
    }
    return shape;
}

/* Steals the reference to `shape`, which may be NULL after a failure. */
static PyObject *new_column(gpc_column view, int ordinal, PyObject *array, PyObject *form,
                            PyObject *shape)
{
    column_object *column = shape ? (column_object *)PyType_GenericAlloc(column_type, 0) : NULL;
    if (!column) {
        Py_XDECREF(shape);
        return NULL;
    }
    column->view = view;
    column->ordinal = ordinal;
    column->array = Py_NewRef(array);
    column->form = Py_NewRef(form);
    column->shape = shape;
    return (PyObject *)column;
}

/* Gives the view the type of a Form. */
static bool read_form(PyObject *form, gpc_column *view, uint64_t *item_bytes)
{
    uint64_t type = 0;
    if (!read_number(form, "type", &type) ||
        (type == GPC_OPAQUE && !read_number(form, "width", &view->width)))
        return false;
    view->type = type <= GPC_OPAQUE ? (gpc_type)type : GPC_KEY_NONE;
    *item_bytes = view->width + gpc_type_bytes(view->type);
    return true;
}

static PyObject *column_of(const geometry *layout, gpc_column view, int ordinal, PyObject *array,
                           PyObject *form)
{
    if (!flatten(layout, &view))
        Py_RETURN_NONE;
    if (view.length > 0 && !view.data)
        return PyErr_Format(PyExc_TypeError, "the array has no memory of its own");
    return new_column(view, ordinal, array, form, shape_of(layout));
}

gpc_type type_of_tensor(const dl_tensor *tensor)
{
    static const gpc_type types[][4] = {[DL_INT] = {GPC_I8, GPC_I16, GPC_I32, GPC_I64},
                                        [DL_UINT] = {GPC_U8, GPC_U16, GPC_U32, GPC_U64},
                                        [DL_FLOAT] = {GPC_KEY_NONE, GPC_F16, GPC_F32, GPC_F64},
                                        [DL_BFLOAT] = {GPC_KEY_NONE, GPC_BF16},
                                        [DL_BOOL] = {GPC_BOOL}};
    for (unsigned size = 0; size < 4 && tensor->code <= DL_BOOL && tensor->lanes == 1; size++)
        if (tensor->bits == 8U << size && types[tensor->code][size] != GPC_KEY_NONE)
            return types[tensor->code][size];
    return GPC_OPAQUE;
}

int ordinal_of_tensor(const dl_tensor *tensor)
{
    const int32_t place = tensor->device_type;
    return place == DL_CUDA || place == DL_CUDA_MANAGED ? tensor->device_id
           : place == DL_CPU || place == DL_CUDA_HOST   ? ON_HOST
                                                        : INT_MIN;
}

PyObject *column_of_tensor(const dl_tensor *tensor, PyObject *array, PyObject *form)
{
    const int64_t item_bytes = (int64_t)(tensor->bits / 8) * tensor->lanes;
    const gpc_type type = type_of_tensor(tensor);
    const geometry layout = {tensor->ndim, tensor->shape, tensor->strides, item_bytes, item_bytes};
    const gpc_column view = {.type = type,
                             .width = type == GPC_OPAQUE ? (uint64_t)item_bytes : 0,
                             .data =
                                 tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL};
    if (item_bytes == 0 || tensor->bits % 8 != 0 || ordinal_of_tensor(tensor) < ON_HOST)
        return PyErr_Format(PyExc_TypeError, "gpucore can't use the array's dtype or device");
    return column_of(&layout, view, ordinal_of_tensor(tensor), array, form);
}

/* The capsule stays unconsumed, so that its own destructor ends the loan. */
WRAPPER(view_dlpack)
{
    PyObject *array = NULL, *form = NULL, *capsule = NULL;
    if (!PyArg_ParseTuple(arguments, "OOO", &array, &form, &capsule))
        return NULL;
    const dl_tensor *tensor = PyCapsule_GetPointer(capsule, "dltensor");
    PyObject *column = tensor ? column_of_tensor(tensor, array, form) : NULL;
    if (column && column != Py_None)
        ((column_object *)column)->keeper = Py_NewRef(capsule);
    return column;
}

WRAPPER(view_buffer)
{
    PyObject *array = NULL, *form = NULL;
    gpc_column view = {0};
    uint64_t item_bytes = 0;
    Py_buffer buffer;
    if (!PyArg_ParseTuple(arguments, "OO", &array, &form) || !read_form(form, &view, &item_bytes) ||
        PyObject_GetBuffer(array, &buffer, PyBUF_STRIDES) != 0)
        return NULL;
    const geometry layout = {buffer.ndim, buffer.shape, buffer.strides, 1, buffer.itemsize};
    view.data = buffer.buf;
    PyObject *column = item_bytes > 0 && item_bytes == (uint64_t)buffer.itemsize
                           ? column_of(&layout, view, ON_HOST, array, form)
                           : PyErr_Format(PyExc_TypeError, "the array's items have another size");
    PyBuffer_Release(&buffer);
    return column;
}

static uint64_t bytes_of(const gpc_column *view)
{
    return view->length * (view->width + gpc_type_bytes(view->type));
}

static PyObject *copy(PyObject *self, __attribute__((unused)) PyObject *nothing)
{
    const column_object *from = (column_object *)self;
    column_object *to = (column_object *)new_column(from->view, from->ordinal, from->array,
                                                    from->form, Py_NewRef(from->shape));
    if (to) {
        to->validity = Py_XNewRef(from->validity);
        to->keeper = Py_XNewRef(from->keeper);
    }
    return (PyObject *)to;
}

/* The items in a shape. */
static bool read_length(PyObject *shape, uint64_t *product)
{
    *product = 1;
    for (Py_ssize_t d = 0; d < PyTuple_Size(shape); d++) {
        uint64_t length = 0;
        if (!as_count(PyTuple_GetItem(shape, d), &length))
            return false;
        if (__builtin_mul_overflow(*product, length, product))
            return PyErr_NoMemory() != NULL;
    }
    return true;
}

static PyObject *reinterpreted(PyObject *self, PyObject *arguments)
{
    const column_object *from = (column_object *)self;
    PyObject *form = NULL, *shape = NULL;
    gpc_column view = {.data = from->view.data};
    uint64_t item_bytes = 0, bytes = 0;
    if (!PyArg_ParseTuple(arguments, "OO!", &form, &PyTuple_Type, &shape) ||
        !read_form(form, &view, &item_bytes) || !read_length(shape, &view.length))
        return NULL;
    if (item_bytes == 0 || from->view.stride != 0 ||
        __builtin_mul_overflow(view.length, item_bytes, &bytes) || bytes > bytes_of(&from->view))
        return PyErr_Format(PyExc_ValueError, "the column's memory does not hold that");
    column_object *to =
        (column_object *)new_column(view, from->ordinal, from->array, form, Py_NewRef(shape));
    if (to)
        to->keeper = Py_XNewRef(from->keeper);
    return (PyObject *)to;
}

/* Of a dense Column of bytes: the strings between these offsets. */
static PyObject *parted(PyObject *self, PyObject *arguments)
{
    const column_object *data = (column_object *)self, *offsets = NULL;
    PyObject *array = NULL, *form = NULL, *shape = NULL;
    uint64_t length = 0;
    if (!PyArg_ParseTuple(arguments, "O!OOO!", column_type, &offsets, &array, &form, &PyTuple_Type,
                          &shape) ||
        !read_length(shape, &length))
        return NULL;
    const gpc_type type = offsets->view.type;
    if (data->view.stride || offsets->view.stride || (type != GPC_I32 && type != GPC_I64) ||
        offsets->view.length <= length)
        return PyErr_Format(PyExc_ValueError, "the offsets do not fit the strings");
    const gpc_column view = {.type = type == GPC_I32 ? GPC_STRING : GPC_LARGE_STRING,
                             .data = data->view.data,
                             .length = length,
                             .offsets = offsets->view.data,
                             .data_bytes = bytes_of(&data->view)};
    column_object *to =
        (column_object *)new_column(view, data->ordinal, array, form, Py_NewRef(shape));
    if (to)
        to->keeper = PyTuple_Pack(2, self, offsets);
    if (to && !to->keeper)
        Py_CLEAR(to);
    return (PyObject *)to;
}

static PyObject *set_validity(PyObject *self, PyObject *arguments)
{
    column_object *column = (column_object *)self, *bitmap = NULL;
    uint64_t first_bit = 0;
    if (!PyArg_ParseTuple(arguments, "O!O&", column_type, &bitmap, as_count, &first_bit))
        return NULL;
    const uint64_t bits = 8 * bytes_of(&bitmap->view);
    if (column->validity || bitmap->view.stride != 0 || first_bit > bits ||
        column->view.length > bits - first_bit)
        return PyErr_Format(PyExc_ValueError, "the validity bitmap does not fit the column");
    column->validity = Py_NewRef((PyObject *)bitmap);
    column->view.validity = bitmap->view.data;
    column->view.first_bit = first_bit;
    Py_RETURN_NONE;
}

static int traverse(PyObject *self, visitproc visit, void *arg)
{
    const column_object *column = (column_object *)self;
    PyObject *const held[] = {(PyObject *)Py_TYPE(self), column->array, column->form,
                              column->validity, column->keeper};
    for (size_t i = 0; i < sizeof held / sizeof *held; i++)
        Py_VISIT(held[i]);
    return 0;
}

static void deallocate(PyObject *self)
{
    const column_object *column = (column_object *)self;
    PyObject *const held[] = {column->keeper, column->validity, column->array,
                              column->form,   column->shape,    (PyObject *)Py_TYPE(self)};
    PyObject_GC_UnTrack(self);
    PyObject_GC_Del(self);
    for (size_t i = 0; i < sizeof held / sizeof *held; i++)
        Py_XDECREF(held[i]);
}

static PyMemberDef members[] = {
    {"array", T_OBJECT, offsetof(column_object, array), READONLY, NULL},
    {"form", T_OBJECT, offsetof(column_object, form), READONLY, NULL},
    {"shape", T_OBJECT, offsetof(column_object, shape), READONLY, NULL},
    {"validity", T_OBJECT, offsetof(column_object, validity), READONLY, NULL},
    {"ordinal", T_INT, offsetof(column_object, ordinal), READONLY, NULL},
    {"address", T_ULONG, offsetof(column_object, view.data), READONLY, NULL},
    {"length", T_ULONG, offsetof(column_object, view.length), READONLY, NULL},
    {"stride", T_LONG, offsetof(column_object, view.stride), READONLY, NULL},
    {"first_bit", T_ULONG, offsetof(column_object, view.first_bit), READONLY, NULL},
    {"scale", T_ULONG, offsetof(column_object, view.scale), 0, NULL},
    {"descending", T_INT, offsetof(column_object, view.descending), 0, NULL},
    {"nulls_first", T_INT, offsetof(column_object, view.nulls_first), 0, NULL},
    {NULL, 0, 0, 0, NULL}};

static PyMethodDef methods[] = {{"copy", copy, METH_NOARGS, NULL},
                                METHOD(reinterpreted),
                                METHOD(parted),
                                METHOD(set_validity),
                                END_OF_METHODS};

static PyType_Slot slots[] = {{Py_tp_dealloc, __extension__(void *) deallocate},
                              {Py_tp_traverse, __extension__(void *) traverse},
                              {Py_tp_members, members},
                              {Py_tp_methods, methods},
                              {0, NULL}};

PyType_Spec column_spec = {
    "gpucore._native.Column", sizeof(column_object), 0,
    Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};

int as_column(PyObject *object, void *column)
{
    if (object != Py_None && !Py_IS_TYPE(object, column_type)) {
        PyErr_SetString(PyExc_TypeError, "a Column is needed");
        return 0;
    }
    *(const gpc_column **)column = object == Py_None ? NULL : &((column_object *)object)->view;
    return 1;
}

int as_array(PyObject *object, void *data)
{
    const gpc_column *column = NULL;
    if (!as_column(object, (void *)&column))
        return 0;
    if (column && (column->stride != 0 || column->validity)) {
        PyErr_SetString(PyExc_TypeError, "a dense Column without nulls is needed");
        return 0;
    }
    void *pointer = column ? column->data : NULL;
    memcpy(data, (const void *)&pointer, sizeof pointer);
    return 1;
}

int as_columns(PyObject *object, void *list)
{
    columns *all = list;
    if (object == Py_None)
        return 1;
    const Py_ssize_t count = PyTuple_Size(object);
    if (count < 0)
        return 0;
    *all = (columns){PyMem_Calloc((size_t)count, sizeof *all->items), (size_t)count};
    if (!all->items)
        return PyErr_NoMemory() != NULL;
    for (Py_ssize_t i = 0; i < count; i++) {
        const gpc_column *column = NULL;
        if (!as_column(PyTuple_GetItem(object, i), (void *)&column))
            return 0;
        if (column)
            all->items[i] = *column;
    }
    return 1;
}

void free_columns(columns *list)
{
    PyMem_Free(list->items);
}

WRAPPER(take)
{
    const gpc_context *context = NULL;
    const gpc_column *from = NULL, *indices = NULL, *to = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&", as_context, &context, as_column, &from, as_column,
                          &indices, as_column, &to))
        return NULL;
    return RUN(context, gpc_take(context, from, indices, to));
}

WRAPPER(take_offsets)
{
    const gpc_context *context = NULL;
    const gpc_column *from = NULL, *indices = NULL, *offsets = NULL;
    uint64_t bytes = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&", as_context, &context, as_column, &from, as_column,
                          &indices, as_column, &offsets) ||
        !succeeded(RUN(context, gpc_take_offsets(context, from, indices, offsets, &bytes))))
        return NULL;
    return PyLong_FromUnsignedLong(bytes);
}

WRAPPER(round_items)
{
    const gpc_context *context = NULL;
    const gpc_column *from = NULL, *to = NULL, *found = NULL;
    int rounding = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&iO&O&", as_context, &context, as_column, &from, &rounding,
                          as_column, &to, as_column, &found))
        return NULL;
    return RUN(context, gpc_round(context, from, (gpc_rounding)rounding, to, found));
}

WRAPPER(round_ranges)
{
    const gpc_context *context = NULL;
    const gpc_column *lows = NULL, *highs = NULL, *to_lows = NULL, *to_highs = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&O&", as_context, &context, as_column, &lows,
                          as_column, &highs, as_column, &to_lows, as_column, &to_highs))
        return NULL;
    return RUN(context, gpc_round_ranges(context, lows, highs, to_lows, to_highs));
}

PyMethodDef column_methods[] = {METHOD(view_dlpack),  METHOD(view_buffer), METHOD(take),
                                METHOD(take_offsets), METHOD(round_items), METHOD(round_ranges),
                                END_OF_METHODS};
