/* Threads record when each of their operations on a key starts and ends, and what it saw and made.
 * Then a thread for each key decides whether that history is linearizable. One source serves host
 * threads and kernels.
 *
 * A value names its version: on most keys the operation that wrote it, and on a counter the adds so
 * far. Each write also records the version that it replaced. So the versions form chains, each from
 * an insert to an erase, and what remains is Gibbons and Korach's test for a register, with a chain
 * in the place of a value. */
#ifndef TESTS_SKIPLIST_TIMELINE_H
#define TESTS_SKIPLIST_TIMELINE_H

#include <gpucore/skiplist_view.h>

GPC_BEGIN_DECLS

#define NO_KEY UINT32_MAX         /* the version of an absent key */
#define NO_WRITE (UINT32_MAX - 1) /* what a read makes */

/* Times are ticks of the key's own clock, from 1. */
typedef struct event {
    uint32_t start, end;
    uint32_t seen, made;
} event;

typedef struct version {
    uint32_t successor;             /* the event that replaced it, plus 1 */
    uint32_t reads;                 /* and their */
    uint32_t first_end, last_start; /* extremes */
} version;

typedef enum fault { NO_FAULT, STALE_READ, LOST_WRITE } fault;

/* Each array has a row for each event, version or tick, with an element for each key. */
typedef struct timeline {
    gpc_skiplist_view view;
    gpc_skiplist_view past; /* of the list before the round, for stale reads */
    fault planted;
    uint64_t keys;  /* a power of two; the even ones start with the value 0 */
    uint32_t turns; /* operations on each */
    uint64_t threads;
    uint64_t seed;
    uint32_t *clocks;
    event *events;     /* turns + 1, of which the last is a find after the round */
    version *versions; /* turns + 1 */
    uint32_t *zones;   /* timeline_ticks */
    uint64_t *wrong;   /* keys */
} timeline;

/* Runs timeline_record for each thread, or timeline_judge for each key. */
gpc_status timeline_launch(const timeline *job, bool judges);

GPC_END_DECLS

GPCI_INLINE uint32_t timeline_ticks(const timeline *job)
{
    return 2 * job->turns + 4;
}

#define GPCI_WIDTH 32
#include "timeline_steps.h"
#undef GPCI_WIDTH
#define GPCI_WIDTH 64
#include "timeline_steps.h"
#undef GPCI_WIDTH

/* On a GPU a tick has no fence, which would hide one that the protocol lacks. The operation still
 * comes after it, because the thread branches on its result. */
GPCI_INLINE uint32_t timeline_tick(const timeline *job, uint64_t key)
{
#ifdef __CUDA_ARCH__
    return GPCI_FETCH_ADD(&job->clocks[key], 1U, RELAXED) + 1;
#else
    return GPCI_FETCH_ADD(&job->clocks[key], 1U, SEQ_CST) + 1;
#endif
}

/* Each turn visits the keys in another order. */
GPCI_INLINE void timeline_record(const timeline *job, uint64_t thread)
{
    for (uint64_t at = thread; at < job->keys * job->turns; at += job->threads) {
        const uint32_t turn = (uint32_t)(at >> gpci_log2(job->keys));
        const uint64_t order = gpci_scramble(job->seed + turn);
        const uint64_t key = (at * (order | 1) + (order >> 32)) & (job->keys - 1);
        const uint64_t dice = gpci_scramble(order + key);
        event made = {timeline_tick(job, key), 0, NO_KEY, NO_WRITE};
        if (made.start >= timeline_ticks(job) ||
            !(job->view.type == GPC_U32 ? timeline_operate32(job, (uint32_t)key, turn, dice, &made)
                                        : timeline_operate64(job, key, turn, dice, &made)))
            GPCI_FETCH_ADD(job->wrong, UINT64_C(1), RELAXED);
        made.end = timeline_tick(job, key);
        job->events[turn * job->keys + key] = made;
    }
}

/* Files each event under the version that it saw. False if two replaced the same. */
GPCI_INLINE bool timeline_file(const timeline *job, uint64_t key)
{
    const version blank = {0, 0, UINT32_MAX, 0};
    for (uint64_t i = 0; i <= job->turns; i++)
        job->versions[i * job->keys + key] = blank;
    for (uint32_t i = 0; i <= job->turns; i++) {
        const event one = job->events[i * job->keys + key];
        if (one.seen == NO_KEY)
            continue;
        if (one.seen > job->turns)
            return false;
        version *seen = &job->versions[one.seen * job->keys + key];
        if (one.made != NO_WRITE && seen->successor)
            return false;
        if (one.made != NO_WRITE) {
            seen->successor = i + 1;
        } else {
            seen->reads++;
            seen->first_end = (uint32_t)gpci_min(seen->first_end, one.end);
            seen->last_start = (uint32_t)gpci_max(seen->last_start, one.start);
        }
    }
    return true;
}

/* Follows the chain that a write starts, and counts its events in *met. False if they can't be in
 * its order. Otherwise the key was present by zone->end, and still at zone->start. */
GPCI_INLINE bool timeline_follow(const timeline *job, uint64_t key, event write, event *zone,
                                 uint64_t *met)
{
    for (*zone = write; *met <= 2 * (uint64_t)job->turns + 4;) {
        ++*met;
        if (write.end < zone->start || (write.made > job->turns && write.made != NO_KEY))
            return false;
        zone->start = (uint32_t)gpci_max(zone->start, write.start);
        zone->end = (uint32_t)gpci_min(zone->end, write.end);
        if (write.made == NO_KEY)
            return true;
        const version made = job->versions[write.made * job->keys + key];
        if (made.first_end < zone->start)
            return false;
        *met += made.reads;
        zone->start = (uint32_t)gpci_max(zone->start, made.last_start);
        zone->end = (uint32_t)gpci_min(zone->end, made.first_end);
        if (!made.successor) {
            zone->start = timeline_ticks(job) - 1;
            return true;
        }
        write = job->events[(made.successor - 1) * job->keys + key];
    }
    return false;
}

/* A chain whose zone ends before it starts has the time between to itself. The first pass claims
 * those. In the second, each other chain, and each read of no key, needs an instant outside. */
GPCI_INLINE bool timeline_place(const timeline *job, uint64_t key, event zone, int pass)
{
    uint32_t *owners = job->zones + key;
    if (pass == 1)
        return zone.end < zone.start || !owners[zone.start * job->keys] ||
               owners[zone.start * job->keys] != owners[zone.end * job->keys];
    for (uint64_t tick = zone.end; zone.end < zone.start && tick <= zone.start; tick++) {
        if (owners[tick * job->keys])
            return false;
        owners[tick * job->keys] = zone.start;
    }
    return true;
}

GPCI_INLINE bool timeline_is_linearizable(const timeline *job, uint64_t key)
{
    const event loaded = {0, 0, NO_KEY, 0};
    const uint64_t count = job->turns + 1 + (key % 2 == 0);
    if (!timeline_file(job, key))
        return false;
    for (uint64_t tick = 0; tick < timeline_ticks(job); tick++)
        job->zones[tick * job->keys + key] = 0;
    for (int pass = 0; pass < 2; pass++) {
        uint64_t met = 0;
        for (uint64_t i = 0; i < count; i++) {
            const event one = i <= job->turns ? job->events[i * job->keys + key] : loaded;
            event zone = one;
            if (one.seen != NO_KEY)
                continue;
            met += one.made == NO_WRITE;
            if ((one.made != NO_WRITE && !timeline_follow(job, key, one, &zone, &met)) ||
                !timeline_place(job, key, zone, pass))
                return false;
        }
        if (met != count)
            return false;
    }
    return true;
}

GPCI_INLINE void timeline_judge(const timeline *job, uint64_t key)
{
    const event last = {2 * job->turns + 1, 2 * job->turns + 2,
                        job->view.type == GPC_U32 ? timeline_find32(&job->view, (uint32_t)key)
                                                  : timeline_find64(&job->view, key),
                        NO_WRITE};
    job->events[job->turns * job->keys + key] = last;
    if (!timeline_is_linearizable(job, key))
        GPCI_FETCH_ADD(job->wrong, UINT64_C(1), RELAXED);
}

#endif
