/* The queue's primitives on host threads. The inner loops take the widths as constants, and the
 * compiler makes a copy of each for each pair of them. */
#include "pqueue/primitives.h"

#include <string.h>

enum {
    /* Items that a merge compares and copies at a time, in vector registers. */
    STRIDE = 16,
    /* Items in a thread's piece of work: enough to pay for waking it. */
    GRAIN = 1 << 15,
    /* A merge costs about as much for each item of its upper array as for a STRIDE of the lower. */
    HEAD_RATIO = 12,
    LEAST_HEAD = 32
};

GPCI_INLINE uint64_t key_at(gpci_widths widths, gpci_pairs items, uint64_t index)
{
    return gpci_word_at(items.keys, widths.key, index);
}

GPCI_INLINE void move_words(void *to, uint64_t to_index, const void *from, uint64_t from_index,
                            uint64_t count, size_t bytes)
{
    if (bytes > 0)
        memcpy((char *)to + to_index * bytes, (const char *)from + from_index * bytes,
               count * bytes);
}

/* Copies items as they are. */
GPCI_INLINE void move(gpci_widths widths, gpci_pairs to, uint64_t to_index, gpci_pairs from,
                      uint64_t from_index, uint64_t count)
{
    move_words(to.keys, to_index, from.keys, from_index, count, widths.key);
    move_words(to.values, to_index, from.values, from_index, count, widths.value);
}

/* The first index in [low, high) whose key is at least `bound`, or `high`. */
static uint64_t first_not_below(gpci_widths widths, const void *keys, uint64_t low, uint64_t high,
                                uint64_t bound)
{
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (gpci_word_at(keys, widths.key, middle) < bound)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* How many of a merge's first `count` items come from its upper array. */
static uint64_t upper_share(gpci_widths widths, const gpci_merge *job, uint64_t count)
{
    uint64_t low = count - gpci_min(count, job->lower_count);
    uint64_t high = gpci_min(count, job->upper_count);
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (key_at(widths, job->upper, middle) <= key_at(widths, job->lower, count - 1 - middle))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* How many of the STRIDE keys from `first` on are below `key`. */
GPCI_INLINE unsigned count_in_stride(gpci_widths widths, gpci_pairs items, uint64_t first,
                                     uint64_t key)
{
    unsigned below = 0;
    /* Four vectors of narrow keys; unrolling all sixteen would keep the loop from being vectorised.
     */
#pragma GCC unroll 4
    for (unsigned i = 0; i < STRIDE; i++)
        below += widths.key == 4 ? ((const uint32_t *)items.keys + first)[i] < (uint32_t)key
                                 : ((const uint64_t *)items.keys + first)[i] < key;
    return below;
}

/* What is left of one stretch of a merge. */
typedef struct cursor {
    uint64_t up, up_end;
    uint64_t low, low_end;
} cursor;

GPCI_INLINE bool can_stride(const cursor *at)
{
    return at->up < at->up_end && at->low + STRIDE <= at->low_end;
}

/* The lower array is usually several times as dense as the upper, so this copies a whole stride of
 * it, then writes the next upper item over the first one that came too early. No branch depends on
 * the keys. */
GPCI_INLINE void stride(gpci_widths widths, const gpci_merge *job, cursor *at)
{
    unsigned below =
        count_in_stride(widths, job->lower, at->low, key_at(widths, job->upper, at->up));
    move(widths, job->to.kept, at->up + at->low, job->lower, at->low, STRIDE);
    at->low += below;
    move(widths, job->to.kept, at->up + at->low, job->upper, at->up, 1);
    at->up += below < STRIDE;
}

GPCI_INLINE void finish_stretch(gpci_widths widths, const gpci_merge *job, cursor at)
{
    while (can_stride(&at))
        stride(widths, job, &at);
    while (at.up < at.up_end && at.low < at.low_end) {
        bool from_upper = key_at(widths, job->upper, at.up) <= key_at(widths, job->lower, at.low);
        move(widths, job->to.kept, at.up + at.low, from_upper ? job->upper : job->lower,
             from_upper ? at.up : at.low, 1);
        at.up += from_upper;
        at.low += !from_upper;
    }
    move(widths, job->to.kept, at.up + at.low, job->upper, at.up, at.up_end - at.up);
    move(widths, job->to.kept, at.up + at.low, job->lower, at.low, at.low_end - at.low);
}

/* Makes items [begin, end) of a merge. Each stride waits for the one before, so the processor gets
 * two stretches at once, with half of the upper items in each. */
GPCI_INLINE void merge_range(gpci_widths widths, gpci_merge job, uint64_t begin, uint64_t end)
{
    uint64_t up = upper_share(widths, &job, begin);
    uint64_t up_end = upper_share(widths, &job, end);
    uint64_t up_middle = up + (up_end - up) / 2;
    uint64_t low_middle = up == up_end
                              ? begin - up
                              : first_not_below(widths, job.lower.keys, begin - up, end - up_end,
                                                key_at(widths, job.upper, up_middle));
    cursor first = {up, up_middle, begin - up, low_middle};
    cursor second = {up_middle, up_end, low_middle, end - up_end};
    while (can_stride(&first) && can_stride(&second)) {
        stride(widths, &job, &first);
        stride(widths, &job, &second);
    }
    finish_stretch(widths, &job, first);
    finish_stretch(widths, &job, second);
}

typedef struct merging {
    gpci_widths widths;
    const gpci_merge *job;
} merging;

static void merge_piece(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const merging *work = context;
    GPCI_WITH_WIDTHS(merge_range, work->widths, *work->job, begin, end);
}

static gpc_status merge(gpci_handle *handle, gpci_widths widths, const gpci_merge *job)
{
    gpc_parallel_for(handle->device, job->upper_count + job->lower_count, GRAIN, merge_piece,
                     &(merging){widths, job});
    return gpci_recode(handle, widths, (gpci_sort_input){.pairs = job->to.kept}, job->to.popped,
                       job->to.popped_count);
}

static gpc_status count_below(gpci_handle *handle, gpci_widths widths, const gpci_census *census,
                              uint64_t *total)
{
    (void)handle;
    *total = 0;
    for (unsigned run = 0; run < census->run_count; run++)
        *total += first_not_below(widths, census->keys[run], 0, census->counts[run], census->bound);
    return GPC_OK;
}

static gpc_status run_crew(gpci_handle *handle, gpci_pq_state *state, const gpci_pq_call *call)
{
    (void)handle;
    gpci_pq_run(state, call);
    return GPC_OK;
}

const gpci_pqueue_primitives *gpci_pqueue_on_cpu(void)
{
    static const gpci_pqueue_primitives primitives = {.tuning = {HEAD_RATIO, LEAST_HEAD, 0},
                                                      .crew_tuning = {HEAD_RATIO, LEAST_HEAD, 0},
                                                      .merge = merge,
                                                      .run_crew = run_crew,
                                                      .count_below = count_below};
    return &primitives;
}
