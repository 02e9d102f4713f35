/* The handlers by which XLA runs an operation, on its stream and with its memory. They run on XLA's
 * threads, without the GIL. gpucore/_jax.py writes their attributes. */
#include "native.h"

#include "operations.h"
#include "xla.h"

#include <fenv.h>
#include <stdio.h>

/* The attributes, and the places in the second. Each input then has a type and a direction, and
 * each output a type. One of no type has no buffer. */
enum { NAME, NUMBERS, SHARES, ATTRIBUTES };
enum { KEY_COUNT, FLAGS, SETTINGS };
enum { COLUMNS_START = SETTINGS + MOST_SETTINGS };

typedef struct loan {
    struct loan *next;
    void *memory;
    xla_release block;
} loan;

typedef struct lender {
    const xla_frame *frame;
    loan *loans;
} lender;

static bool has_failed(const xla_frame *frame, xla_error *error)
{
    if (error)
        frame->api->destroy_error(&(xla_old_error){{sizeof(xla_old_error), NULL}, error});
    return error != NULL;
}

static void *borrow(void *context, size_t bytes, gpc_stream stream)
{
    (void)stream;
    lender *from = context;
    xla_allocation block = {{sizeof block, NULL},
                            from->frame->context,
                            bytes + GPC_ALIGNMENT,
                            XLA_MOST_ALIGNMENT,
                            NULL};
    loan *made = malloc(sizeof *made);
    if (!made || has_failed(from->frame, from->frame->api->allocate(&block))) {
        free(made);
        return NULL;
    }
    *made = (loan){from->loans,
                   (char *)block.data + -(uintptr_t)block.data % GPC_ALIGNMENT,
                   {{sizeof made->block, NULL}, block.context, block.bytes, block.data}};
    from->loans = made;
    return made->memory;
}

/* XLA reuses memory in the order of its stream. */
static void give_back(void *context, void *memory, size_t bytes, gpc_stream stream)
{
    (void)bytes, (void)stream;
    lender *from = context;
    loan **link = &from->loans;
    while ((*link)->memory != memory)
        link = &(*link)->next;
    loan *ended = *link;
    *link = ended->next;
    has_failed(from->frame, from->frame->api->release(&ended->block));
    free(ended);
}

/* Where JAX has no 64 bits, such an item lies in two of 32. */
static gpc_column column_of(const xla_buffer *buffer, int64_t type)
{
    gpc_column column = {.type = (gpc_type)type, .data = buffer->data, .length = 1};
    for (int64_t d = 0; d < buffer->rank; d++)
        column.length *= (uint64_t)buffer->dimensions[d];
    if (buffer->type == XLA_U32 && gpc_type_bytes(column.type) == 8)
        column.length /= 2;
    return column;
}

/* `all` has room for the inputs and then the outputs. */
static gpc_status run_on(const gpc_context *context, const xla_frame *frame, gpc_column *all,
                         operands *given)
{
    const xla_string *name = frame->attributes.items[NAME];
    const int64_t *numbers = ((const xla_array *)frame->attributes.items[NUMBERS])->data;
    const int64_t *next = numbers + COLUMNS_START;
    const operation *which = operation_named(name->text, name->length);
    const size_t inputs = (size_t)frame->inputs.count, keys = (size_t)numbers[KEY_COUNT];
    int64_t buffers = 0;
    for (size_t i = 0; i < inputs; i++) {
        all[i] = column_of(frame->inputs.items[i], *next++);
        all[i].descending = *next++ != 0;
    }
    for (size_t i = 0; i < given->output_count; i++)
        if (next[i] && buffers++ < frame->outputs.count)
            all[inputs + i] = column_of(frame->outputs.items[buffers - 1], next[i]);
    if (!which || keys > inputs || buffers != frame->outputs.count)
        return GPC_ERR_ARGUMENT;
    memcpy(given->settings, numbers + SETTINGS, sizeof given->settings);
    given->outputs = all + inputs;
    given->inputs = all;
    given->input_count = keys;
    gpc_status status = prepare_operation(context, which, (unsigned)numbers[FLAGS], given);
    given->inputs = all + keys;
    given->input_count = inputs - keys;
    if (status == GPC_OK)
        status = run_operation(context, which, given);
    destroy_prepared(context, given->of);
    return status;
}

static gpc_status run_frame(const gpc_context *context, const xla_frame *frame, operands *given)
{
    const xla_attributes *attributes = &frame->attributes;
    if (attributes->count != ATTRIBUTES || attributes->kinds[NAME] != XLA_STRING ||
        attributes->kinds[NUMBERS] != XLA_ARRAY || attributes->kinds[SHARES] != XLA_ARRAY)
        return GPC_ERR_ARGUMENT;
    const xla_array *numbers = attributes->items[NUMBERS], *shares = attributes->items[SHARES];
    const size_t before_outputs = COLUMNS_START + 2 * (size_t)frame->inputs.count;
    if (numbers->length <= before_outputs)
        return GPC_ERR_ARGUMENT;
    given->output_count = numbers->length - before_outputs;
    given->shares = shares->data;
    given->share_count = shares->length;
    gpc_column *all = calloc((size_t)frame->inputs.count + given->output_count, sizeof *all);
    const gpc_status status = all ? run_on(context, frame, all, given) : GPC_ERR_HOST_MEMORY;
    free(all);
    return status;
}

static xla_error *error_of(const xla_frame *frame, gpc_status status, const char *cause)
{
    char message[256];
    const bool lacks_memory = status == GPC_ERR_DEVICE_MEMORY || status == GPC_ERR_HOST_MEMORY;
    xla_new_error error = {{sizeof error, NULL},
                           message,
                           lacks_memory               ? XLA_RESOURCE_EXHAUSTED
                           : status == GPC_ERR_DEVICE ? XLA_INTERNAL
                                                      : XLA_INVALID_ARGUMENT};
    (void)snprintf(message, sizeof message, "gpucore: %s", cause ? cause : gpc_status_text(status));
    return frame->api->create_error(&error);
}

static xla_error *run_at(const xla_frame *frame, int ordinal, gpc_context context)
{
    operands given = {0};
    gpc_status status = shared_device(ordinal, &context.device, &given.cause);
    if (status == GPC_OK)
        status = run_frame(&context, frame, &given);
    return status == GPC_OK ? NULL : error_of(frame, status, given.cause);
}

/* XLA calls a handler once to learn its version. */
static bool has_described(const xla_frame *frame)
{
    const xla_extension *extension = frame->head.extensions;
    if (!extension || extension->type != XLA_METADATA)
        return false;
    xla_metadata *metadata = ((const xla_metadata_request *)extension)->metadata;
    metadata->version = (xla_version){{sizeof(xla_version), NULL}, XLA_MAJOR, XLA_MINOR};
    metadata->traits = 0;
    if (metadata->size >= sizeof *metadata)
        metadata->state_type = 0;
    return true;
}

/* XLA's threads take subnormal floats for zeros, and ours would inherit that. */
static xla_error *run_on_cpu(xla_frame *frame)
{
    fenv_t theirs;
    if (has_described(frame))
        return NULL;
    (void)fegetenv(&theirs);
    (void)fesetenv(FE_DFL_ENV);
    xla_error *error = run_at(frame, ON_HOST, (gpc_context){0});
    (void)fesetenv(&theirs);
    return error;
}

static xla_error *run_on_gpu(xla_frame *frame)
{
    if (has_described(frame))
        return NULL;
    xla_stream stream = {{sizeof stream, NULL}, frame->context, NULL};
    xla_ordinal card = {{sizeof card, NULL}, frame->context, 0};
    lender memory = {frame, NULL};
    xla_error *error = frame->api->get_stream(&stream);
    if (!error)
        error = frame->api->get_ordinal(&card);
    if (error)
        return error;
    return run_at(frame, card.ordinal,
                  (gpc_context){NULL, stream.stream, {borrow, give_back, &memory}});
}

WRAPPER(xla_handler)
{
    int on_gpu = 0;
    if (!PyArg_ParseTuple(arguments, "p", &on_gpu))
        return NULL;
    return PyCapsule_New(__extension__(void *)(on_gpu ? run_on_gpu : run_on_cpu), NULL, NULL);
}

PyMethodDef xla_methods[] = {METHOD(xla_handler), END_OF_METHODS};
