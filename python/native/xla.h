/* The part of XLA's foreign function interface, version 0.3, that the extension uses. The layouts
 * are fixed by xla/ffi/api/c_api.h. Each struct starts with its size and a chain of extensions. */
#ifndef PYTHON_XLA_H
#define PYTHON_XLA_H

#include <stddef.h>
#include <stdint.h>

enum { XLA_MAJOR = 0, XLA_MINOR = 3 };
enum { XLA_METADATA = 1 };
enum { XLA_U32 = 8 };
enum { XLA_ARRAY = 1, XLA_STRING = 4 };
enum { XLA_INVALID_ARGUMENT = 3, XLA_RESOURCE_EXHAUSTED = 8, XLA_INTERNAL = 13 };
enum { XLA_MOST_ALIGNMENT = 16 };

typedef struct xla_error xla_error;

typedef struct xla_extension {
    size_t size;
    int type;
    struct xla_extension *next;
} xla_extension;

typedef struct xla_head {
    size_t size;
    xla_extension *extensions;
} xla_head;

typedef struct xla_version {
    xla_head head;
    int major;
    int minor;
} xla_version;

typedef struct xla_metadata {
    size_t size;
    xla_version version;
    uint32_t traits;
    int64_t state_type;
} xla_metadata;

typedef struct xla_metadata_request {
    xla_extension extension;
    xla_metadata *metadata;
} xla_metadata_request;

typedef struct xla_buffer {
    xla_head head;
    int type;
    void *data;
    int64_t rank;
    int64_t *dimensions;
} xla_buffer;

typedef struct xla_buffers {
    xla_head head;
    int64_t count;
    int *kinds;
    xla_buffer **items;
} xla_buffers;

typedef struct xla_string {
    const char *text;
    size_t length;
} xla_string;

typedef struct xla_array {
    int type;
    size_t length;
    void *data;
} xla_array;

/* In the order of their names. */
typedef struct xla_attributes {
    xla_head head;
    int64_t count;
    int *kinds;
    xla_string **names;
    void **items;
} xla_attributes;

typedef struct xla_new_error {
    xla_head head;
    const char *message;
    int code;
} xla_new_error;

typedef struct xla_old_error {
    xla_head head;
    xla_error *error;
} xla_old_error;

typedef struct xla_stream {
    xla_head head;
    void *context;
    void *stream;
} xla_stream;

typedef struct xla_ordinal {
    xla_head head;
    void *context;
    int32_t ordinal;
} xla_ordinal;

typedef struct xla_allocation {
    xla_head head;
    void *context;
    size_t bytes;
    size_t alignment;
    void *data;
} xla_allocation;

typedef struct xla_release {
    xla_head head;
    void *context;
    size_t bytes;
    void *data;
} xla_release;

typedef struct xla_api {
    xla_head head;
    xla_version version;
    const void *internal;
    xla_error *(*create_error)(xla_new_error *);
    const void *get_message;
    void (*destroy_error)(xla_old_error *);
    const void *register_handler;
    xla_error *(*get_stream)(xla_stream *);
    const void *for_state[4];
    xla_error *(*allocate)(xla_allocation *);
    xla_error *(*release)(xla_release *);
    const void *for_threads_and_runs[6];
    xla_error *(*get_ordinal)(xla_ordinal *);
} xla_api;

typedef struct xla_frame {
    xla_head head;
    const xla_api *api;
    void *context;
    int stage;
    xla_buffers inputs;
    xla_buffers outputs;
    xla_attributes attributes;
} xla_frame;

#endif
