/* The loops that make a side's codes. */
#ifndef GPCI_JOIN_SIDE_LOOPS_H
#define GPCI_JOIN_SIDE_LOOPS_H

#include "core/loop.h"
#include "group/table.h"
#include "join/side.h"

typedef struct gpci_skipping {
    gpci_column column;
    uint8_t *skipped;
    bool adds;
} gpci_skipping;

GPCI_INLINE void gpci_skip_missing(const gpci_skipping *job, uint64_t row)
{
    job->skipped[row] = gpci_is_nan(&job->column, gpci_item_at(&job->column, row)) ||
                        gpci_is_null(&job->column, row) || (job->adds && job->skipped[row]);
}

typedef struct gpci_side_coding {
    gpci_side side;
    uint32_t *strays; /* if not NULL, it is set to 1 if an item is outside its digit's range */
} gpci_side_coding;

/* One call codes a few rows, which share the work of reading each column's type. They lie a warp's
 * width apart, so that a GPU's lanes read neighbours. */
enum { GPCI_CODED_AT_ONCE = 4, GPCI_CODED_APART = 32 };

GPCI_INLINE uint64_t gpci_side_coders(uint64_t rows)
{
    return gpci_divide_up(rows, (uint64_t)GPCI_CODED_AT_ONCE * GPCI_CODED_APART) * GPCI_CODED_APART;
}

GPCI_INLINE void gpci_code_side(const gpci_side_coding *job, uint64_t coder)
{
    const gpci_side *side = &job->side;
    const uint64_t lane = coder % GPCI_CODED_APART,
                   first = (coder - lane) * GPCI_CODED_AT_ONCE + lane;
    uint64_t rows[GPCI_CODED_AT_ONCE], codes[GPCI_CODED_AT_ONCE] = {0};
    unsigned strays = 0;
    GPCI_UNROLL
    for (uint64_t i = 0; i < GPCI_CODED_AT_ONCE; i++)
        rows[i] = gpci_min(first + i * GPCI_CODED_APART, side->rows - 1);
    for (unsigned d = 0; d <= side->last; d++) {
        const gpci_digit *digit = &side->digits[d];
        uint64_t digits[GPCI_CODED_AT_ONCE] = {0};
        if (digit->column.data)
            gpci_read_codes(&digit->column, rows, GPCI_CODED_AT_ONCE, digits);
        GPCI_UNROLL
        for (unsigned i = 0; i < GPCI_CODED_AT_ONCE; i++) {
            const uint64_t value = digit->column.data ? digits[i] - digit->least : rows[i];
            strays |= (unsigned)(value > digit->span) << i;
            codes[i] += value * digit->weight;
        }
    }
    GPCI_UNROLL
    for (uint64_t i = 0; i < GPCI_CODED_AT_ONCE; i++) {
        if (gpci_is_skipped(side->skipped, rows[i]))
            codes[i] = UINT64_MAX;
        else if (strays >> i & 1 && job->strays)
            gpci_raise_flag(job->strays);
        if (first + i * GPCI_CODED_APART < side->rows)
            side->codes[rows[i]] = side->seed ? gpci_hash_of(side->seed, codes[i]) : codes[i];
    }
}

typedef struct gpci_side_ranking {
    gpci_side side;
    uint32_t *ranks;
} gpci_side_ranking;

/* Twice the side's rows that are below a sought one, and 1 more if any equals it. Those numbers
 * compare with the side's own as the rows do, but for unequal prefixes, which are only unequal. */
GPCI_INLINE void gpci_rank_sought(const gpci_side_ranking *job, uint64_t row)
{
    const gpci_side *side = &job->side;
    const gpci_digit *digit = &side->digits[side->last];
    const gpci_place place = gpci_place_in(digit, &side->sought[side->last], row);
    uint64_t code = 0, below = side->rows;
    if (gpci_seek_prefix(side, row, side->last, &code) &&
        gpci_least_from(digit, place, false, &code))
        below = gpci_codes_below(side, code);
    const bool is_equal = below < side->rows && place.exact && place.code >= digit->least &&
                          side->codes[below] == code;
    job->ranks[row] = (uint32_t)(2 * below + is_equal);
}

GPCI_DEFINE_LOOP(gpci_skip_missing, gpci_skipping)
GPCI_DEFINE_LOOP(gpci_code_side, gpci_side_coding)
GPCI_DEFINE_LOOP(gpci_rank_sought, gpci_side_ranking)

#endif
