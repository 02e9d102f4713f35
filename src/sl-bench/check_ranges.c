/* Checks answers that span keys: those of scan, next and previous, and the whole content. Each is
 * a run of pairs that must ascend, be in the map, and leave out no steady key. */
#include "sl-bench/checker_map.h"

#include "common/reference_sort.h"

#include <inttypes.h>

/* A walk along the known keys, beside such a run. */
typedef struct walk {
    const batch_check *batch; /* with no list, for the content */
    uint64_t index;           /* of the operation, or of the pair in the content */
    uint64_t place;           /* the next pair may be at this place or a later one */
} walk;

static bool fault(const walk *along, const char *what, uint64_t rank, const char *why)
{
    checker *check = along->batch->check;
    checker_fault(check, along->batch->list, along->index, "%s%s key %s%s",
                  along->batch->list ? "" : "the export ", what, checker_key_text(check, rank).text,
                  why);
    return false;
}

/* Whether no steady key lies between the walk's place and `limit`. */
static inline bool skips_none(const walk *along, uint64_t limit)
{
    checker *check = along->batch->check;
    uint64_t steady = along->place < limit ? bitset_next(&check->steady, along->place) : limit;
    return steady >= limit ||
           fault(along, "skipped", check->known.items[steady], ", which was present throughout");
}

static inline uint64_t rank_at(const checker *check, const void *keys, uint64_t index)
{
    return reference_rank(check->type, word_at(keys, check->width, index));
}

static inline bool value_fits(const batch_check *batch, uint64_t place, uint64_t value)
{
    checker *check = batch->check;
    uint64_t begin = 0, end = 0, rank = check->known.items[place];
    if (check->flags[place] & KEY_WRITTEN) {
        begin = ranks_seek(batch->ranks, 0, rank);
        end = rank == UINT64_MAX ? batch->ranks.count : ranks_seek(batch->ranks, begin, rank + 1);
    }
    return checker_may_see(check, place, begin, end, value);
}

/* Takes pair `index` of the arrays as the next of the run. */
static inline bool step(walk *along, const void *keys, const void *values, uint64_t index)
{
    checker *check = along->batch->check;
    uint64_t rank = rank_at(check, keys, index);
    if (along->place > 0 && rank <= check->known.items[along->place - 1])
        return fault(along, "returned", rank, " out of order");
    uint64_t place = checker_place(check, ranks_seek(check->known, along->place, rank), rank);
    if (!check->flags[place])
        return fault(along, "returned", rank, ", which was absent");
    if (!skips_none(along, place))
        return false;
    if (!value_fits(along->batch, place, word_at(values, check->width, index)))
        return fault(along, "returned", rank, " with a value that it did not have then");
    along->place = place + 1;
    return true;
}

static void check_scan(walk *along)
{
    const answers *given = along->batch->given;
    const uint64_t *offsets = along->batch->list->scan_offsets + along->index;
    uint64_t count = given->scan_counts[along->index], room = offsets[1] - offsets[0];
    if (count > room) {
        checker_fault(along->batch->check, along->batch->list, along->index,
                      "counted %" PRIu64 " pairs, but was asked for %" PRIu64, count, room);
        return;
    }
    for (uint64_t i = 0; i < count; i++)
        if (!step(along, given->scan_keys, given->scan_values, offsets[0] + i))
            return;
    if (count < room)
        skips_none(along, along->batch->check->known.count);
}

/* The answer must be the first pair at or after the walk's place, or the last before it. */
static void check_neighbour(walk *along, bool after)
{
    checker *check = along->batch->check;
    const answers *given = along->batch->given;
    uint64_t index = along->index, boundary = along->place;
    if (!given->hits[index]) {
        along->place = after ? boundary : 0;
        if (skips_none(along, after ? check->known.count : boundary) &&
            (word_at(given->keys, check->width, index) ||
             word_at(given->values, check->width, index)))
            checker_fault(check, along->batch->list, index, "missed, but did not return zeros");
        return;
    }
    if (after) {
        step(along, given->keys, given->values, index);
        return;
    }
    uint64_t rank = rank_at(check, given->keys, index);
    along->place = ranks_seek(check->known, 0, rank);
    if (!step(along, given->keys, given->values, index))
        return;
    if (along->place > boundary)
        fault(along, "returned", rank, " out of order");
    else
        skips_none(along, boundary);
}

void check_ranges(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const batch_check *batch = context;
    const checker *check = batch->check;
    for (uint64_t at = begin, sought = 0; at < end; at++) {
        gpc_op op = op_at(batch->list, batch->indices[at]);
        if (!(OP_BIT(op) & OPS_RANGE))
            continue;
        uint64_t rank = batch->ranks.items[at];
        sought = ranks_seek(check->known, sought, rank);
        walk along = {batch, batch->indices[at], sought};
        if (op == GPC_OP_NEXT && checker_place(check, sought, rank) != check->known.count)
            along.place++;
        if (op == GPC_OP_SCAN)
            check_scan(&along);
        else
            check_neighbour(&along, op == GPC_OP_NEXT);
    }
}

typedef struct content {
    batch_check batch;
    const void *keys, *values;
    uint64_t count;
} content;

/* Position `count` stands for the end, after which no key may be left. */
static void check_pairs(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const content *all = context;
    const checker *check = all->batch.check;
    walk along = {&all->batch, begin, 0};
    if (begin > 0) {
        uint64_t before = ranks_seek(check->known, 0, rank_at(check, all->keys, begin - 1));
        along.place = min_of(before + 1, check->known.count);
    }
    for (; along.index < min_of(end, all->count); along.index++)
        if (!step(&along, all->keys, all->values, along.index))
            return;
    if (end > all->count)
        skips_none(&along, check->known.count);
}

const char *checker_content(checker *check, const void *keys, const void *values, uint64_t count)
{
    gpc_parallel_for(check->device, count + 1, OPS_GRAIN, check_pairs,
                     &(content){{.check = check}, keys, values, count});
    return check->fault_index == UINT64_MAX ? checker_size(check, count) : check->fault;
}
