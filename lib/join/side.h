/* One side of a join, sorted, and how the other side's rows find their places in it. A row's
 * columns are the digits of one 64-bit code, each in a base that is its range. */
#ifndef GPCI_JOIN_SIDE_H
#define GPCI_JOIN_SIDE_H

#include "search/column_search.h"

#include <gpucore/join.h>

GPC_BEGIN_DECLS

enum { GPCI_MOST_DIGITS = 4 };

/* A side as it was given. */
typedef struct gpci_join_input {
    gpci_column *columns; /* ascending; the left side has room for one more */
    size_t count;
    uint8_t *skipped; /* NULL, or for each row whether it can match nothing */
} gpci_join_input;

/* The column's codes lie in [least, least + span], but in skipped rows. A last column with
 * no data stands for the rows' own numbers. */
typedef struct gpci_digit {
    gpci_column column;
    uint64_t least;
    uint64_t span;
    uint64_t weight;
    bool is_ranked; /* its column and the sought one are scratch, of ranks */
} gpci_digit;

typedef struct gpci_side {
    unsigned last; /* digit */
    gpci_digit digits[GPCI_MOST_DIGITS];
    const uint8_t *skipped; /* those rows have the code UINT64_MAX, and then no other has */
    uint64_t rows;
    uint64_t seed;        /* if not 0, the codes are replaced by their hashes */
    uint64_t *codes;      /* in order */
    uint32_t *order;      /* NULL if the last digit is the row */
    gpc_search_view view; /* of the codes, from gpci_index_side */
    /* The other side: a column for each digit, and perhaps a second for the last. */
    gpci_column sought[GPCI_MOST_DIGITS + 1];
    const uint8_t *sought_skipped;
} gpci_side;

typedef gpc_status gpci_join_work(gpci_call *call, gpci_join_input *left, gpci_join_input *right,
                                  void *job);

/* A whole public call: checks the flags and the sides, of keys and then times, and does the work.
 */
gpc_status gpci_run_join(const gpc_context *context, const gpc_column *left,
                         const gpc_column *right, size_t key_count, size_t times, unsigned flags,
                         gpci_join_work *work, void *job);

/* Sorts `own` by its first `digits` columns. `other` has as many, or one more. `side` comes as
 * zeros, but perhaps for its seed. */
gpc_status gpci_sort_side(gpci_call *call, const gpci_join_input *own, size_t digits,
                          const gpci_join_input *other, bool may_wait, gpci_side *side);
gpc_status gpci_index_side(gpci_call *call, gpci_side *side);

GPC_END_DECLS

GPCI_INLINE void gpci_raise_flag(uint32_t *flag)
{
    if (!GPCI_LOAD(flag, RELAXED))
        GPCI_STORE(flag, 1, RELAXED);
}

GPCI_INLINE bool gpci_has_nans(const gpci_column *column)
{
    return gpci_is_float(column) || column->type == GPC_TIME;
}

/* The codes of a few rows. Integers of 64 bits, the usual keys and times, take a shorter way. */
GPCI_INLINE void gpci_read_codes(const gpci_column *column, const uint64_t *rows, unsigned count,
                                 uint64_t *codes)
{
    if (column->bytes == 8 && !gpci_is_float(column)) {
        const gpci_coding *coding = &column->order.coding;
        GPCI_UNROLL
        for (unsigned i = 0; i < count; i++)
            codes[i] = (gpci_item_at(column, rows[i]) ^ coding->always) + coding->rotation;
        return;
    }
    GPCI_UNROLL
    for (unsigned i = 0; i < count; i++)
        codes[i] = gpci_item_at(column, rows[i]);
    GPCI_UNROLL
    for (unsigned i = 0; i < count; i++)
        codes[i] = gpci_code_of(column, codes[i]);
}

GPCI_INLINE bool gpci_is_skipped(const uint8_t *skipped, uint64_t row)
{
    return skipped && skipped[row];
}

/* Where a sought item falls among a digit's values. */
GPCI_INLINE gpci_place gpci_place_in(const gpci_digit *digit, const gpci_column *sought,
                                     uint64_t row)
{
    return gpci_place_of(&digit->column, sought, gpci_item_at(sought, row));
}

/* The part of a sought row's code that its first `digits` columns give, if the side may have it. */
GPCI_INLINE bool gpci_seek_prefix(const gpci_side *side, uint64_t row, unsigned digits,
                                  uint64_t *code)
{
    bool is_there = !gpci_is_skipped(side->sought_skipped, row);
    *code = 0;
    for (unsigned d = 0; d < digits; d++) {
        const gpci_digit *digit = &side->digits[d];
        const gpci_place place = gpci_place_in(digit, &side->sought[d], row);
        is_there &= place.exact && place.code - digit->least <= digit->span;
        *code += (place.code - digit->least) * digit->weight;
    }
    return is_there;
}

/* These add the last digit to a prefix: the least from that place on, or the greatest up to it, or
 * if `strict` beyond it. They return whether there is one. */
GPCI_INLINE bool gpci_least_from(const gpci_digit *digit, gpci_place place, bool strict,
                                 uint64_t *code)
{
    const uint64_t most = digit->least + digit->span;
    const bool passes = strict && place.exact;
    *code += gpci_max(place.code + passes, digit->least) - digit->least;
    return !place.beyond && (passes ? place.code < most : place.code <= most);
}

GPCI_INLINE bool gpci_greatest_to(const gpci_digit *digit, gpci_place place, bool strict,
                                  uint64_t *code)
{
    const bool passes = !place.beyond && (strict || !place.exact);
    *code += gpci_min(place.code - passes - digit->least, digit->span);
    return passes ? place.code > digit->least : place.code >= digit->least;
}

GPCI_INLINE void gpci_prefetch(const void *memory)
{
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" : : "l"(memory));
#else
    __builtin_prefetch(memory);
#endif
}

GPCI_INLINE uint64_t gpci_codes_below(const gpci_side *side, uint64_t code)
{
    uint64_t below = 0, span = side->rows;
    if (side->view.index.levels) {
        const uint64_t line = gpci_index_place(&side->view.index, code);
        below = gpci_search_line_start(&side->view, sizeof code, line);
        span = gpci_search_line_start(&side->view, sizeof code, line + 1) - below;
        /* A line's last code is not below one that leads to it, unless it is the last of all. */
        span -= below + span < side->rows;
        /* So that the line's two halves miss the cache together. */
        gpci_prefetch(&side->codes[below + span - (span > 0)]);
    }
    for (; span > 0; span /= 2)
        below += side->codes[below + span / 2] < code ? span - span / 2 : 0;
    return below;
}

GPCI_INLINE uint64_t gpci_codes_through(const gpci_side *side, uint64_t code)
{
    return code == UINT64_MAX ? side->rows : gpci_codes_below(side, code + 1);
}

/* The same by galloping, when it is known to be at least `from`. */
GPCI_INLINE uint64_t gpci_gallop_through(const gpci_side *side, uint64_t from, uint64_t code)
{
    uint64_t step = 1;
    for (; from + step <= side->rows && side->codes[from + step - 1] <= code; step *= 2)
        from += step;
    while (step /= 2)
        if (from + step <= side->rows && side->codes[from + step - 1] <= code)
            from += step;
    return from;
}

#endif
