/* Calls on a skip list from any thread of a kernel, or on the CPU from any host thread, all at
 * once. This header is plain C and takes keys as their bits; gpucore/skiplist.cuh wraps it in
 * types. gpc_skiplist_view(3) states what each call guarantees.
 *
 * Each call comes in two widths, such as gpc_skiplist_view_find32 and gpc_skiplist_view_find64. A
 * list takes that of its keys or of its values, whichever is wider. The calls are in
 * gpucore/detail/skiplist_reads.h and skiplist_writes.h. */
#ifndef GPUCORE_SKIPLIST_VIEW_H
#define GPUCORE_SKIPLIST_VIEW_H

#include <gpucore/detail/skiplist_protocol.h>
#include <gpucore/skiplist.h>

GPC_BEGIN_DECLS

/* The version of the memory layout and protocol that this header compiles into a program. */
#define GPC_SKIPLIST_LAYOUT 3U

/* Pass it to kernels by value. Only the first three fields are for the caller to read. */
typedef struct gpc_skiplist_view {
    uint32_t layout;
    gpc_key_type type;
    gpc_key_type value_type; /* GPC_KEY_NONE if there are no values */
    bool read_only;
    gpci_sl_format format;
    gpci_sl_list list;
} gpc_skiplist_view;

typedef enum gpc_swap_result {
    GPC_SWAP_DONE = 0,
    GPC_SWAP_DIFFERS = 1, /* the key has another value */
    GPC_SWAP_ABSENT = 2
} gpc_swap_result;

/* gpc_skiplist_view_begin for a caller that names its layout; GPC_ERR_VERSION if the library's is
 * another, and the view is then not written. */
GPC_CHECKED gpc_status gpc_skiplist_view_begin_layout(gpc_skiplist *list, uint64_t writes,
                                                      uint32_t layout, gpc_skiplist_view *view,
                                                      gpc_stream stream);

/* Opens a view with room for `writes` writes other than erases, for work queued on `stream` after
 * this call. With 0 the view can't write or erase, and reads faster. Until gpc_skiplist_view_end,
 * other calls on the list return GPC_ERR_BUSY. */
__attribute__((unused)) GPC_CHECKED static inline gpc_status
gpc_skiplist_view_begin(gpc_skiplist *list, uint64_t writes, gpc_skiplist_view *view,
                        gpc_stream stream)
{
    return gpc_skiplist_view_begin_layout(list, writes, GPC_SKIPLIST_LAYOUT, view, stream);
}

/* Closes the view and recounts. All work that uses it must have ended or be queued on `stream`. */
GPC_CHECKED gpc_status gpc_skiplist_view_end(gpc_skiplist *list, gpc_stream stream);

GPC_END_DECLS

#define GPCI_WIDTH 32
#include <gpucore/detail/skiplist_reads.h>
#include <gpucore/detail/skiplist_writes.h>
#undef GPCI_WIDTH
#define GPCI_WIDTH 64
#include <gpucore/detail/skiplist_reads.h>
#include <gpucore/detail/skiplist_writes.h>
#undef GPCI_WIDTH

#endif
