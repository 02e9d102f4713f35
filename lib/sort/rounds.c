#include "sort/rounds.h"

#include "sort/filter.h"

gpci_rounds gpci_carve_rounds(gpci_layout *layout, uint64_t count)
{
    const uint64_t blocks = gpci_filter_blocks(count);
    gpci_rounds rounds = {.limit = count};
    rounds.before.places = gpci_carve(layout, count * sizeof(uint32_t));
    rounds.before.count = gpci_carve(layout, sizeof(uint64_t));
    rounds.now.codes = gpci_carve(layout, count * sizeof(__uint128_t));
    rounds.now.places = gpci_carve(layout, count * sizeof(uint32_t));
    rounds.now.count = gpci_carve(layout, sizeof(uint64_t));
    rounds.positions = gpci_carve(layout, count * sizeof(uint32_t));
    rounds.marks = gpci_carve(layout, blocks * GPCI_FILTER_BLOCK / 8);
    rounds.starts = gpci_carve(layout, (blocks + 1) * sizeof(uint64_t));
    return rounds;
}

static gpc_status run_round(gpci_handle *handle, const gpci_keys *keys, const gpci_rounds *job,
                            void *tables)
{
    const gpci_tied *now = &job->now;
    const gpci_pairs items = {.keys = now->codes, .values = job->positions};
    const gpci_sort_job sort = {.widths = {sizeof *now->codes, sizeof *job->positions},
                                .count = job->limit,
                                .live = now->count,
                                .from.pairs = items,
                                .to = items};
    GPCI_TRY(gpci_begin_round_loop(handle, job, 1, NULL));
    GPCI_TRY(gpci_filter(handle, &(gpci_filtering){.keys = job->before.codes,
                                                   .key_bytes = sort.widths.key,
                                                   .count = job->limit,
                                                   .live = job->before.count,
                                                   .lists_ties = true,
                                                   .marks = job->marks,
                                                   .starts = job->starts,
                                                   .positions = now->places,
                                                   .passed = now->count}));
    GPCI_TRY(gpci_enter_round_loop(handle, job, job->limit, now->count));
    GPCI_TRY(gpci_pack_further(
        handle, keys, job->done + GPCI_ROUND_BITS, GPCI_ROUND_BITS,
        (gpci_codes){now->codes, sort.widths.key, job->limit, now->count, job->positions}));
    GPCI_TRY(gpci_sort(
        handle, &sort,
        (gpci_sort_space){{.keys = job->before.codes, .values = job->before.places}, tables}));
    return gpci_leave_round_loop(handle, job, job->limit, now->count);
}

gpc_status gpci_sort_ties(gpci_handle *handle, const gpci_keys *keys, const gpci_sort_job *first,
                          gpci_rounds rounds, void *tables)
{
    const uint64_t bits = gpci_key_bits(keys);
    rounds.before.codes = first->to.keys;
    rounds.order = first->to.values;
    rounds.segments = first->segments;
    rounds.live = first->live;
    rounds.last = keys->measured ? &keys->measured[keys->count - 1] : NULL;
    for (rounds.done = GPCI_MOST_CODE_BITS; rounds.done < bits; rounds.done += GPCI_ROUND_BITS) {
        rounds.is_first = rounds.done == GPCI_MOST_CODE_BITS;
        GPCI_TRY(run_round(handle, keys, &rounds, tables));
        const gpci_tied free = rounds.before;
        rounds.before = rounds.now;
        rounds.now = free;
    }
    return GPC_OK;
}
