/* A Searcher's index. */
#include "native.h"

WRAPPER(index_bytes)
{
    const gpc_context *context = NULL;
    const gpc_column *sorted = NULL;
    uint64_t bytes = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&", as_context, &context, as_column, &sorted) ||
        !succeeded(RUN(context, gpc_column_index_bytes(context, sorted, &bytes))))
        return NULL;
    return PyLong_FromUnsignedLong(bytes);
}

WRAPPER(index_column)
{
    const gpc_context *context = NULL;
    const gpc_column *sorted = NULL;
    void *index = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", as_context, &context, as_column, &sorted, as_array,
                          &index))
        return NULL;
    return RUN(context, gpc_index_column(context, sorted, index));
}

PyMethodDef search_methods[] = {METHOD(index_bytes), METHOD(index_column), END_OF_METHODS};
