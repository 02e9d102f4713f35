/* The skip list's concurrent protocol, for both key widths, on the CPU and the GPU. One thread
 * runs one operation. Keys here are codes.
 *
 * The directory gives each key a segment. There each level is a chain of nodes whose ranges, from
 * the previous node's `high` + 1 to its own, cover all keys. A node above the leaves pairs the
 * lower bounds of nodes below with those nodes. docs/protocol.md has the rules, and why they
 * suffice.
 *
 * An `in_place` search promises that no slot is claimed and no node replaced while it runs. It
 * needs no acquire, which on a GPU empties the first-level cache. */
#ifndef GPUCORE_DETAIL_SKIPLIST_PROTOCOL_H
#define GPUCORE_DETAIL_SKIPLIST_PROTOCOL_H

#include <gpucore/detail/skiplist_layout.h>
#include <string.h>

/* Polls of a full node that show no change before its copier is taken to have stalled or left. On a
 * GPU they take about 60 microseconds, several times a copy. */
enum { GPCI_SL_IDLE_POLLS = 10 };

/* A write's dealings with one node. */
typedef struct gpci_sl_turn {
    const void *node;
    uint32_t claim; /* from 1: up to GPCI_SL_SLOTS a slot, then GPCI_SL_ELECTED, then nothing */
    unsigned waits;
    unsigned idle_polls;
    uint64_t seen; /* the status and the claims at the latest poll */
} gpci_sl_turn;

/* Whether a thread that has been waiting becomes a copier too. A copy that loses wastes its nodes,
 * so each takeover counts as a claim, which starts the other waiters' count again. */
GPCI_INLINE bool gpci_sl_takes_over(const gpci_sl_list *list, gpci_sl_turn *turn, uint32_t status,
                                    uint32_t claims, uint32_t *claims_word)
{
    uint64_t seen = (uint64_t)status << 32 | claims;
    turn->idle_polls = seen == turn->seen ? turn->idle_polls + 1 : 0;
    turn->seen = seen;
    if (turn->waits != 1 && turn->waits < GPCI_SL_IDLE_POLLS)
        return false;
    /* With no node left there is nothing to wait for, and the attempt reports that. All threads
     * share that word, so a short wait looks at it only once. */
    return GPCI_LOAD(&list->control->used, RELAXED) > list->capacity ||
           (turn->idle_polls >= GPCI_SL_IDLE_POLLS &&
            GPCI_SWAP_IF(claims_word, &claims, claims + 1, RELAXED, RELAXED));
}

#define GPCI_SL_NODE GPCI_W(gpci_sl_node)
#define GPCI_SL_FRONT GPCI_W(gpci_sl_front)
#define GPCI_SL_WRITE GPCI_W(gpci_sl_write_state)

/* clang-format off */
#define GPCI_WIDTH 32
#include <gpucore/detail/skiplist_format.h>
#include <gpucore/detail/skiplist_node.h>
#include <gpucore/detail/skiplist_cursor.h>
#include <gpucore/detail/skiplist_search.h>
#include <gpucore/detail/skiplist_update.h>
#undef GPCI_WIDTH
#define GPCI_WIDTH 64
#include <gpucore/detail/skiplist_format.h>
#include <gpucore/detail/skiplist_node.h>
#include <gpucore/detail/skiplist_cursor.h>
#include <gpucore/detail/skiplist_search.h>
#include <gpucore/detail/skiplist_update.h>
#undef GPCI_WIDTH
/* clang-format on */

#endif
