/* Checks the finds and writes of a batch, one key at a time.
 *
 * No search for an order is needed. Writes that added the key and erases that removed it must
 * alternate, which their counts decide. Every other operation needs only a moment at which the key
 * was absent, or present, or held a certain value; and in any order, each value that was written
 * is the key's for a moment. */
#include "sl-bench/checker_map.h"

#include "common/memory.h"
#include "common/reference_sort.h"

#include "common/bits.h"
#include <inttypes.h>
#include <stdlib.h>

/* The answers are in the list's order, so they are read at random: fetch this far ahead. */
enum { PREFETCH_DISTANCE = 32 };

/* The operations of a batch on one key. */
typedef struct key_group {
    const batch_check *batch;
    uint64_t begin, end;
    uint64_t place;
    bool was_present;
    uint64_t adds, replacements, removals;
} key_group;

typedef enum effect { EFFECT_NONE, EFFECT_ADDED, EFFECT_REPLACED, EFFECT_REMOVED } effect;

static inline effect effect_of(const batch_check *batch, uint64_t index)
{
    static const effect effects[GPC_OP_POP][2] = {[GPC_OP_INSERT] = {EFFECT_NONE, EFFECT_ADDED},
                                                  [GPC_OP_PUT] = {EFFECT_REPLACED, EFFECT_ADDED},
                                                  [GPC_OP_ERASE] = {EFFECT_NONE, EFFECT_REMOVED}};
    return effects[op_at(batch->list, index)][batch->given->hits[index] != 0];
}

static uint64_t value_of(const batch_check *batch, uint64_t index)
{
    return word_at(batch->list->values, batch->check->width, index);
}

static bool contains(rank_array values, uint64_t value, uint64_t *place)
{
    *place = ranks_seek(values, 0, value);
    return *place < values.count && values.items[*place] == value;
}

bool checker_may_see(checker *check, uint64_t place, uint64_t begin, uint64_t end, uint64_t value)
{
    uint8_t flags = check->flags[place];
    uint64_t found = 0;
    if (flags & KEY_WRITTEN &&
        contains((rank_array){check->written + begin, end - begin}, value, &found))
        return true;
    if (!(flags & KEY_UNDECIDED))
        return flags & KEY_PRESENT && check->cells[place].value == value;
    candidates *open = check->cells[place].undecided;
    if (!contains((rank_array){open->values, open->count}, value, &found))
        return false;
    uint64_t chosen = ATOMIC_LOAD(&open->chosen, RELAXED);
    return (!chosen && ATOMIC_SWAP_IF(&open->chosen, &chosen, found + 1, RELAXED, RELAXED)) ||
           chosen == found + 1;
}

void checker_forget(checker *check, uint64_t place)
{
    if (check->flags[place] & KEY_UNDECIDED)
        free(check->cells[place].undecided);
}

/* GCC drops a call to a function that only prefetches, unless it is inlined first. */
PORTABLE void prefetch_operation(const batch_check *batch, uint64_t position)
{
    if (position >= batch->ranks.count || batch->list->load)
        return;
    uint64_t index = batch->indices[position], offset = index * batch->check->width;
    if (batch->list->ops)
        __builtin_prefetch(batch->list->ops + index);
    __builtin_prefetch(batch->given->hits + index);
    if (batch->kinds & OPS_ADDING)
        __builtin_prefetch((const char *)batch->list->values + offset);
    if (batch->kinds & OP_BIT(GPC_OP_FIND))
        __builtin_prefetch((const char *)batch->given->values + offset);
}

/* Calls `visit`, which returns the change of size, on each group that starts in [begin, end). */
PORTABLE void visit_groups(const batch_check *batch, uint64_t begin, uint64_t end,
                           int (*visit)(key_group *group))
{
    checker *check = batch->check;
    const uint64_t *ranks = batch->ranks.items;
    while (begin > 0 && begin < end && ranks[begin] == ranks[begin - 1])
        begin++;
    int64_t growth = 0;
    for (uint64_t sought = 0; begin < end;) {
        sought = ranks_seek(check->known, sought, ranks[begin]);
        key_group group = {batch, begin, begin,
                           .place = checker_place(check, sought, ranks[begin])};
        group.was_present = check->flags[group.place] & KEY_PRESENT;
        for (; group.end < batch->ranks.count && ranks[group.end] == ranks[begin]; group.end++)
            prefetch_operation(batch, group.end + PREFETCH_DISTANCE);
        growth += visit(&group);
        begin = group.end;
    }
    ATOMIC_FETCH(add, &check->size, (uint64_t)growth, RELAXED);
}

static inline int load_group(key_group *group)
{
    checker *check = group->batch->check;
    if (group->was_present)
        return 0;
    check->flags[group->place] = KEY_PRESENT;
    check->cells[group->place].value = group->batch->indices[group->begin];
    bitset_add(&check->steady, group->place);
    return 1;
}

void commit_load(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    visit_groups(context, begin, end, load_group);
}

static inline void count_effects(key_group *group)
{
    for (uint64_t at = group->begin; group->batch->kinds & OPS_WRITING && at < group->end; at++) {
        effect done = effect_of(group->batch, group->batch->indices[at]);
        group->adds += done == EFFECT_ADDED;
        group->replacements += done == EFFECT_REPLACED;
        group->removals += done == EFFECT_REMOVED;
    }
}

/* Stores, ascending, the values of the group's replacements and perhaps its adds. Returns how many.
 */
static uint64_t gather_values(const key_group *group, bool with_adds, uint64_t *values)
{
    uint64_t count = 0;
    for (uint64_t at = group->begin; at < group->end; at++) {
        uint64_t index = group->batch->indices[at];
        effect done = effect_of(group->batch, index);
        if (done == EFFECT_REPLACED || (with_adds && done == EFFECT_ADDED))
            values[count++] = value_of(group->batch, index);
    }
    if (count > 1)
        qsort(values, count, sizeof *values, reference_compare);
    return count;
}

/* The answers' room is spoiled before each run, so one that was never written shows. */
static inline bool answered(const key_group *group)
{
    const batch_check *batch = group->batch;
    for (uint64_t at = group->begin; at < group->end; at++) {
        uint64_t index = batch->indices[at];
        if (batch->given->hits[index] > 1 && op_at(batch->list, index) != GPC_OP_SCAN) {
            checker_fault(batch->check, batch->list, index, "got no answer");
            return false;
        }
    }
    return true;
}

static inline bool alternates(const key_group *group)
{
    uint64_t entries = group->was_present + group->adds;
    if (entries == group->removals || entries == group->removals + 1)
        return true;
    effect surplus = entries > group->removals ? EFFECT_ADDED : EFFECT_REMOVED;
    uint64_t at = group->end - 1;
    while (effect_of(group->batch, group->batch->indices[at]) != surplus)
        at--;
    checker_fault(group->batch->check, group->batch->list, group->batch->indices[at], "%s",
                  surplus == EFFECT_ADDED ? "added a key that was already present"
                                          : "removed a key that was absent");
    return false;
}

static inline void check_operation(const key_group *group, uint64_t index)
{
    const batch_check *batch = group->batch;
    checker *check = batch->check;
    gpc_op op = op_at(batch->list, index);
    if (OP_BIT(op) & OPS_RANGE)
        return;
    uint8_t hit = batch->given->hits[index];
    bool saw_key = OP_BIT(op) & OPS_ADDING ? !hit : hit;
    uint64_t value = op == GPC_OP_FIND ? word_at(batch->given->values, check->width, index) : 0;
    if (saw_key && !group->was_present && !group->adds)
        checker_fault(check, batch->list, index, "took the key for present, but it was absent");
    else if (!saw_key && group->was_present && !group->removals)
        checker_fault(check, batch->list, index, "took the key for absent, but it was present");
    else if (op == GPC_OP_FIND &&
             (hit ? !checker_may_see(check, group->place, group->begin, group->end, value) : value))
        checker_fault(check, batch->list, index,
                      "returned the value %" PRIu64 ", which the key did not have then", value);
}

/* Any write may have been the last, but for an add to a key that is never removed: the replacements
 * come after that one. */
static void decide_value(const key_group *group)
{
    checker *check = group->batch->check;
    bool with_adds = group->removals || !group->replacements;
    uint64_t count = group->replacements + (with_adds ? group->adds : 0);
    value_cell *cell = &check->cells[group->place];
    if (count > 1) {
        cell->undecided = allocate(1, sizeof(candidates) + count * sizeof(uint64_t));
        cell->undecided->count = count;
    }
    gather_values(group, with_adds, count > 1 ? cell->undecided->values : &cell->value);
    check->flags[group->place] = count > 1 ? KEY_PRESENT | KEY_UNDECIDED : KEY_PRESENT;
}

static inline int commit_counted(const key_group *group)
{
    checker *check = group->batch->check;
    if (!group->adds && !group->replacements && !group->removals)
        return 0;
    bool present = group->was_present + group->adds > group->removals;
    checker_forget(check, group->place);
    check->flags[group->place] = 0;
    if (present) {
        decide_value(group);
        bitset_add(&check->steady, group->place);
    }
    return present - group->was_present;
}

static inline int check_group(key_group *group)
{
    const batch_check *batch = group->batch;
    checker *check = batch->check;
    count_effects(group);
    if (!answered(group) || !alternates(group))
        return 0;
    if (group->removals)
        bitset_remove(&check->steady, group->place);
    if (batch->kinds & OPS_READING && (group->adds || group->replacements)) {
        uint64_t *written = check->written + group->begin;
        for (uint64_t i = gather_values(group, true, written); i < group->end - group->begin; i++)
            written[i] = written[i - 1];
        check->flags[group->place] |= KEY_WRITTEN;
    }
    for (uint64_t at = group->begin; at < group->end; at++)
        check_operation(group, batch->indices[at]);
    return batch->kinds & OPS_RANGE ? 0 : commit_counted(group);
}

void check_keys(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    visit_groups(context, begin, end, check_group);
}

static inline int commit_group(key_group *group)
{
    count_effects(group);
    return commit_counted(group);
}

void commit_keys(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    visit_groups(context, begin, end, commit_group);
}
