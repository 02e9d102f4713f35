/* Searches of an indexed array, in plain C: from kernels if the searcher is on a GPU, and from host
 * threads if it is on the CPU. gpucore/search.cuh adds a typed form. See gpc_searcher(3). */
#ifndef GPUCORE_SEARCH_VIEW_H
#define GPUCORE_SEARCH_VIEW_H

#include <gpucore/detail/keycode.h>
#include <gpucore/detail/search_index.h>
#include <gpucore/search.h>

GPC_BEGIN_DECLS

#define GPC_SEARCH_VIEW_VERSION 1

/* The index leads to one aligned line of memory. */
enum { GPCI_SEARCH_LINE = 128 };

/* Pass it to kernels by value. The fields are private. */
typedef struct gpc_search_view {
    const void *keys;
    uint64_t size;
    uint32_t key_bytes;
    uint32_t skew; /* the places before the first key in its line */
    gpci_ordering order;
    gpci_index index; /* with no levels if there is none */
} gpc_search_view;

/* Work on `stream` may use the view until its end. Meanwhile other calls on the searcher, but for
 * gpc_searcher_describe, return GPC_ERR_BUSY. Pass GPC_SEARCH_VIEW_VERSION; a library that lacks it
 * returns GPC_ERR_VERSION. */
GPC_CHECKED gpc_status gpc_searcher_view_begin(gpc_searcher *searcher, unsigned version,
                                               gpc_search_view *view, gpc_stream stream);
GPC_CHECKED gpc_status gpc_searcher_view_end(gpc_searcher *searcher, gpc_stream stream);

GPC_END_DECLS

/* The functions with a private name take the keys' width as a constant. */

GPCI_INLINE uint64_t gpci_search_code(const gpc_search_view *view, size_t bytes, uint64_t place)
{
    return gpci_order_code(view->order, bytes, gpci_word_at(view->keys, bytes, place));
}

GPCI_INLINE uint64_t gpci_search_line_start(const gpc_search_view *view, size_t bytes,
                                            uint64_t line)
{
    return gpci_min(gpci_max(line * (GPCI_SEARCH_LINE / bytes), view->skew) - view->skew,
                    view->size);
}

/* The first place in [low, high) whose code is at least this one, or `high`. */
GPCI_INLINE uint64_t gpci_search_bisect(const gpc_search_view *view, size_t bytes, uint64_t low,
                                        uint64_t high, uint64_t code)
{
    for (uint64_t span = high - low; span > 0; span /= 2)
        low += gpci_search_code(view, bytes, low + span / 2) < code ? span - span / 2 : 0;
    return low;
}

GPCI_INLINE uint64_t gpci_search_in_line(const gpc_search_view *view, size_t bytes, uint64_t line,
                                         uint64_t code)
{
    return gpci_search_bisect(view, bytes, gpci_search_line_start(view, bytes, line),
                              gpci_search_line_start(view, bytes, line + 1), code);
}

GPCI_INLINE uint64_t gpci_search_rank(const gpc_search_view *view, size_t bytes, uint64_t code)
{
    return view->index.levels
               ? gpci_search_in_line(view, bytes, gpci_index_place(&view->index, code), code)
               : gpci_search_bisect(view, bytes, 0, view->size, code);
}

/* A key's upper bound is the lower bound of the next code. Returns false if there is no such code,
 * and the bound is the size. */
GPCI_INLINE bool gpci_search_target(const gpc_search_view *view, size_t bytes, uint64_t bits,
                                    gpc_bound bound, uint64_t *code)
{
    *code = gpci_order_code(view->order, bytes, bits);
    if (bound == GPC_UPPER_BOUND && *code == (bytes == 4 ? UINT32_MAX : UINT64_MAX))
        return false;
    *code += bound == GPC_UPPER_BOUND;
    return true;
}

/* The bound of a key, given its bits. */
GPCI_INLINE uint64_t gpc_search_view_bound_bits(const gpc_search_view *view, uint64_t bits,
                                                gpc_bound bound)
{
    uint64_t code = 0;
    if (!gpci_search_target(view, view->key_bytes, bits, bound, &code))
        return view->size;
    return view->key_bytes == 4 ? gpci_search_rank(view, 4, code) : gpci_search_rank(view, 8, code);
}

#endif
