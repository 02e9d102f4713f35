/* What every structure embeds: its memory account, the order of its calls, and the
 * staging of host arrays. A public call has this shape:
 *
 *     GPCI_TRY(gpci_begin(handle, stream));
 *     const void *in = gpci_input(handle, keys, count, 4);
 *     void *out = gpci_output(handle, results, count, 4);
 *     return gpci_end(handle, handle->staging_status ? handle->staging_status : work(in, out));
 */
#ifndef GPCI_CORE_HANDLE_H
#define GPCI_CORE_HANDLE_H

#include "core/device.h"

#include <pthread.h>

GPC_BEGIN_DECLS

/* No array or buffer is larger, so sums of a few sizes can't overflow. */
#define GPCI_MAX_BYTES (UINT64_C(1) << 56)
enum { GPCI_STAGING_SLOTS = 16 };

/* Device memory on a handle's account. All zeros is an empty buffer. */
typedef struct gpci_buffer {
    void *data;
    uint64_t bytes;
} gpci_buffer;

typedef struct gpci_staged {
    gpci_buffer buffer;
    void *host; /* where an output goes at the end of the call; NULL for an input */
    uint64_t bytes;
} gpci_staged;

typedef struct gpci_handle {
    gpc_device *device;
    uint64_t max_bytes; /* 0 is no cap */
    uint64_t reserved_bytes;
    uint64_t peak_bytes;
    bool viewed;     /* a view is open, so gpci_begin refuses */
    bool capturable; /* its calls may be captured in a graph, unless they must allocate or stage */
    pthread_mutex_t lock;
    gpci_event last_call;
    gpci_loan *loan; /* NULL until a call is captured */

    /* The call in progress. */
    gpc_stream stream;
    bool capturing;            /* so it is not ordered against other calls */
    gpc_status staging_status; /* the first failure of gpci_input or gpci_output */
    int outer_device;
    unsigned staged_count;
    gpci_staged staged[GPCI_STAGING_SLOTS];
} gpci_handle;

gpc_status gpci_handle_init(gpci_handle *handle, gpc_device *device, uint64_t max_bytes);
/* Frees the given buffers and all that the handle itself holds, once no work can use them: now, in
 * a stream's order, or in a later call on the device. It neither waits nor takes a lock. */
void gpci_handle_destroy(gpci_handle *handle, gpci_buffer *const *buffers, size_t count);
/* The same, and calls `then`, on any thread, when the handle's work has ended. */
void gpci_handle_destroy_then(gpci_handle *handle, gpci_buffer *const *buffers, size_t count,
                              void (*then)(void *context), void *context);
/* Hands a buffer to its allocator. No work may use it, except on `stream` if that has an order. */
void gpci_give_back(gpc_device *device, gpci_buffer buffer, gpc_stream stream);

/* Locks the handle, makes its device current and puts `stream` behind the handle's last call.
 * Unless it fails, gpci_end must follow. */
gpc_status gpci_begin(gpci_handle *handle, gpc_stream stream);
/* The same for the call that ends a view: it needs one to be open, and closes it. */
gpc_status gpci_begin_closing_view(gpci_handle *handle, gpc_stream stream);
/* If `status` is GPC_OK, copies staged outputs to the host. Returns the call's final status. */
gpc_status gpci_end(gpci_handle *handle, gpc_status status);

/* A pointer that the device can use for a caller's array of `count` elements: the array itself,
 * or a staged copy. NULL stays NULL. A failure is kept in handle->staging_status. */
const void *gpci_input(gpci_handle *handle, const void *array, uint64_t count,
                       size_t element_bytes);
void *gpci_output(gpci_handle *handle, void *array, uint64_t count, size_t element_bytes);
/* Only the first `bytes` of this result of gpci_output were written. */
void gpci_trim_output(gpci_handle *handle, const void *output, uint64_t bytes);

/* The rest are for use between gpci_begin and gpci_end, and run on the call's stream. */

/* Makes the buffer at least `bytes` large, keeping its first `keep` bytes. On failure the buffer
 * is as it was. */
gpc_status gpci_reserve(gpci_handle *handle, gpci_buffer *buffer, uint64_t bytes, uint64_t keep);
/* The same for a buffer that holds nothing between calls, so that the old and the new need not fit
 * together. On failure it may be empty. */
gpc_status gpci_reserve_scratch(gpci_handle *handle, gpci_buffer *buffer, uint64_t bytes);
void gpci_release(gpci_handle *handle, gpci_buffer *buffer);

gpc_status gpci_copy(gpci_handle *handle, void *to, const void *from, uint64_t bytes);
gpc_status gpci_fill(gpci_handle *handle, void *memory, uint8_t byte, uint64_t bytes);
gpc_status gpci_wait(gpci_handle *handle);
/* Copies to the host and waits. */
gpc_status gpci_read_back(gpci_handle *handle, void *host, const void *from, uint64_t bytes);

/* The work of gpc_skiplist_check and gpc_pqueue_check, from the structure's own two words. Without
 * a capacity, its size is on the host and it has no status. */
gpc_status gpci_report_standing(gpci_handle *handle, const uint64_t *own_size,
                                gpc_status *own_status, uint64_t *size, gpc_status *status);

/* NULL overlaps nothing. */
static inline bool gpci_overlap(const void *a, uint64_t a_bytes, const void *b, uint64_t b_bytes)
{
    return a && b && a_bytes && b_bytes && (uintptr_t)a < (uintptr_t)b + b_bytes &&
           (uintptr_t)b < (uintptr_t)a + a_bytes;
}

/* Lays aligned arrays out one after another in a buffer. With a NULL base it only adds up their
 * sizes, so one function can both measure and carve a workspace. */
typedef struct gpci_layout {
    char *base;
    uint64_t bytes;
} gpci_layout;

static inline void *gpci_carve(gpci_layout *layout, uint64_t bytes)
{
    void *array = layout->base ? layout->base + layout->bytes : NULL;
    layout->bytes += gpci_divide_up(bytes, GPC_ALIGNMENT) * GPC_ALIGNMENT;
    return array;
}

GPC_END_DECLS

#endif
