/* The library's calls on columns, by name and in one form, for Python and for XLA alike. */
#ifndef PYTHON_OPERATIONS_H
#define PYTHON_OPERATIONS_H

#include <gpucore.h>
#include <stdbool.h>

#pragma GCC visibility push(hidden)

enum { MOST_SETTINGS = 4 };
/* A flag, beside those of the library. */
enum { KEEPS_LEFT = 256 };

/* What an operation on groups or on a join's pairs works on: one of the two. */
typedef struct prepared {
    gpc_groups *groups;
    gpc_matches *matches;
    size_t key_count;
} prepared;

/* _native.pyi says what each operation takes. An output of no type is not wanted. */
typedef struct operands {
    const gpc_column *inputs;
    size_t input_count;
    const gpc_column *outputs;
    size_t output_count;
    int64_t settings[MOST_SETTINGS];
    const double *shares;
    size_t share_count;
    prepared of;
    const char *cause; /* of a failure, where its status does not say */
} operands;

typedef struct operation operation;

/* NULL if there is none. */
const operation *operation_named(const char *name, size_t length);
/* Makes `given->of` from the inputs. It is the caller's to destroy. */
gpc_status prepare_operation(const gpc_context *context, const operation *which, unsigned flags,
                             operands *given);
gpc_status run_operation(const gpc_context *context, const operation *which, operands *given);
void destroy_prepared(const gpc_context *context, prepared made);

#pragma GCC visibility pop

#endif
