/* The skip list's concurrent protocol, for both key widths, on the CPU and the GPU. One thread
 * runs one operation. Keys here are codes.
 *
 * Each level is a chain of nodes whose ranges, from the previous node's `high` + 1 to its own,
 * cover all keys. A node above the leaves pairs the lower bounds of nodes below with those nodes.
 *
 * 1. A slot is written once, by the thread that claimed it, before its live bit is set.
 * 2. Every change to the map is one compare-and-swap of a leaf's status word, and takes effect
 *    there. An operation that changes nothing takes effect where it read the status word.
 * 3. A node with a forward pointer never changes its content again. Its replacement has the same
 *    lower bound, and no node's `high` ever changes.
 * 4. Child, next and forward pointers and entries are hints: each points at or before the right
 *    node. Whoever follows a forward pointer repairs the hint that it came by.
 * 5. No node is reused until a rebuild, which runs alone.
 *
 * Reads take a bounded number of steps unless writes complete meanwhile. A write retries only
 * because the status word changed, which means that another operation completed, and it waits for
 * another thread's copy only a bounded time: so the list is lock-free.
 *
 * A `quiet` search promises that no slot is claimed and no node replaced while it runs. It needs
 * no acquire, which on a GPU empties the first-level cache. */
#ifndef GPUCORE_DETAIL_SKIPLIST_PROTOCOL_H
#define GPUCORE_DETAIL_SKIPLIST_PROTOCOL_H

#include <gpucore/detail/keycode.h>
#include <gpucore/detail/skiplist_layout.h>
#include <string.h>

#if defined(__SSE2__) && !defined(__CUDACC__)
#include <emmintrin.h>
#endif

/* How many polls of a node that another thread is copying come before making a copy too. A copy
 * that loses wastes its nodes, so only a few deputies step in soon, one after another. */
enum { GPCI_SL_DEPUTIES = 16, GPCI_SL_FIRST_DEPUTY_WAITS = 6, GPCI_SL_CROWD_WAITS = 64 };

/* Whether a thread that got no slot in a node should now copy it. */
GPCI_INLINE bool gpci_sl_is_time_to_copy(const gpci_sl_list *list, uint32_t claim, unsigned waits)
{
    uint32_t deputy = claim - GPCI_SL_ELECTED;
    if (deputy == 0 || waits < GPCI_SL_FIRST_DEPUTY_WAITS)
        return deputy == 0;
    if (deputy <= GPCI_SL_DEPUTIES)
        return waits + 1 >= GPCI_SL_FIRST_DEPUTY_WAITS + deputy;
    /* With no node left there is nothing to wait for, and the attempt reports that. */
    return waits >= GPCI_SL_CROWD_WAITS ||
           GPCI_LOAD(&list->control->used, RELAXED) > list->capacity;
}

#define GPCI_SL_NODE GPCI_W(gpci_sl_node)
#define GPCI_SL_FRONT GPCI_W(gpci_sl_front)

/* clang-format off */
#define GPCI_WIDTH 32
#include <gpucore/detail/skiplist_node.h>
#include <gpucore/detail/skiplist_search.h>
#include <gpucore/detail/skiplist_update.h>
#undef GPCI_WIDTH
#define GPCI_WIDTH 64
#include <gpucore/detail/skiplist_node.h>
#include <gpucore/detail/skiplist_search.h>
#include <gpucore/detail/skiplist_update.h>
#undef GPCI_WIDTH
/* clang-format on */

#endif
