/* The loops of a join on equal keys, and of gpc_isin. */
#ifndef GPCI_JOIN_EQUAL_H
#define GPCI_JOIN_EQUAL_H

#include "core/loop.h"
#include "group/runs.h"
#include "group/table.h"
#include "join/matches.h"
#include "join/side.h"

typedef struct gpci_equal_join {
    gpci_side right;
    gpci_hash_table table; /* from each code to its range, if the side has a seed */
    gpci_row_range none;   /* for a left row without a match */
    gpci_row_range *ranges;
} gpci_equal_join;

/* Of the rows that have this code, if any, which start at `first`. */
GPCI_INLINE gpci_row_range gpci_equal_range(const gpci_side *side, uint64_t first, uint64_t code)
{
    const uint64_t count = gpci_gallop_through(side, first, code) - first;
    const gpci_row_range range = {count == 1 ? side->order[first] | GPCI_IS_ROW : (uint32_t)first,
                                  (uint32_t)count};
    return range;
}

GPCI_INLINE void gpci_hash_range(const gpci_equal_join *job, uint64_t place)
{
    const uint64_t code = job->right.codes[place];
    if (place > 0 && job->right.codes[place - 1] == code)
        return;
    const gpci_row_range range = gpci_equal_range(&job->right, place, code);
    *gpci_slot_value(&job->table, gpci_insert_new_hash(&job->table, code)) =
        gpci_pair_of(range.count, range.first);
}

GPCI_INLINE void gpci_look_up_range(const gpci_equal_join *job, uint64_t row)
{
    uint64_t code = 0, slot = GPCI_VACANT;
    gpci_row_range range = job->none;
    if (gpci_seek_prefix(&job->right, row, job->right.last + 1, &code))
        slot = gpci_find_hash(&job->table, gpci_hash_of(job->right.seed, code));
    if (slot != GPCI_VACANT) {
        const uint64_t pair = *gpci_slot_value(&job->table, slot);
        range.first = (uint32_t)pair;
        range.count = (uint32_t)(pair >> 32);
    }
    job->ranges[row] = range;
}

GPCI_INLINE void gpci_search_range(const gpci_equal_join *job, uint64_t row)
{
    uint64_t code = 0;
    gpci_row_range range = job->none;
    if (gpci_seek_prefix(&job->right, row, job->right.last + 1, &code))
        range = gpci_equal_range(&job->right, gpci_codes_below(&job->right, code), code);
    job->ranges[row] = range.count > 0 ? range : job->none;
}

enum { GPCI_ORDER_SAMPLE = 1 << 10 };

/* Guesses from a sample whether each side is in order. */
typedef struct gpci_order_survey {
    struct {
        gpci_column columns[GPCI_MOST_DIGITS];
        const uint8_t *skipped;
    } sides[2];
    size_t column_count;
    uint32_t *falls; /* a flag for each side */
} gpci_order_survey;

GPCI_INLINE void gpci_survey_order(const gpci_order_survey *job, uint64_t index)
{
    const gpci_column *columns = job->sides[index % 2].columns;
    const uint8_t *skipped = job->sides[index % 2].skipped;
    const uint64_t step = (columns->length - 1) / GPCI_ORDER_SAMPLE, row = index / 2 * step;
    if (gpci_is_skipped(skipped, row) || gpci_is_skipped(skipped, row + step))
        return;
    uint64_t earlier = 0, later = 0;
    for (size_t c = 0; c < job->column_count && earlier == later; c++) {
        earlier = gpci_column_code_at(&columns[c], row);
        later = gpci_column_code_at(&columns[c], row + step);
    }
    if (earlier > later)
        gpci_raise_flag(&job->falls[index % 2]);
}

typedef struct gpci_membership {
    gpci_column items;
    gpci_column wanted;
    uint64_t seed;
    gpci_hash_table table;
    uint8_t *found;
} gpci_membership;

GPCI_INLINE void gpci_hash_wanted(const gpci_membership *job, uint64_t index)
{
    const uint64_t item = gpci_item_at(&job->wanted, index);
    if (!gpci_is_null(&job->wanted, index) && !gpci_is_nan(&job->wanted, item))
        gpci_insert_hash(&job->table, gpci_hash_of(job->seed, gpci_code_of(&job->wanted, item)));
}

GPCI_INLINE void gpci_test_item(const gpci_membership *job, uint64_t index)
{
    const gpci_place place =
        gpci_place_of(&job->wanted, &job->items, gpci_item_at(&job->items, index));
    job->found[index] =
        place.exact && !gpci_is_null(&job->items, index) &&
        gpci_find_hash(&job->table, gpci_hash_of(job->seed, place.code)) != GPCI_VACANT;
}

GPCI_DEFINE_LOOP(gpci_survey_order, gpci_order_survey)
GPCI_DEFINE_LOOP(gpci_hash_range, gpci_equal_join)
GPCI_DEFINE_LOOP(gpci_look_up_range, gpci_equal_join)
GPCI_DEFINE_LOOP(gpci_search_range, gpci_equal_join)
GPCI_DEFINE_LOOP(gpci_hash_wanted, gpci_membership)
GPCI_DEFINE_LOOP(gpci_test_item, gpci_membership)

#endif
