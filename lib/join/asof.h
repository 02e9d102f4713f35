/* The loop of an as-of join. The time is the last digit, so one search finds the group and the
 * time. */
#ifndef GPCI_JOIN_ASOF_H
#define GPCI_JOIN_ASOF_H

#include "core/loop.h"
#include "join/side.h"

typedef struct gpci_asof_join {
    gpci_side right;
    gpc_asof_direction direction;
    bool strict_backward;
    bool strict_forward;
    unsigned forward_column; /* 1 if going forward has a sought column of its own */
    bool has_tolerance;
    __uint128_t tolerance; /* as gpci_time_distance has it */
    gpci_column left_times;
    gpci_column right_times;
    gpci_column matches;
} gpci_asof_join;

/* Modulo 2^128. */
GPCI_INLINE __uint128_t gpci_scaled_whole(const gpci_column *column, uint64_t index)
{
    const uint64_t whole = gpci_integer_of(column, gpci_item_at(column, index));
    const bool negative = gpci_is_signed(column) && whole >> 63;
    return (((__uint128_t)0 - negative) << 64 | whole) * column->scale;
}

GPCI_INLINE double gpci_scaled_real(const gpci_column *column, uint64_t index)
{
    return gpci_real_of(column, gpci_item_at(column, index)) * (double)column->scale;
}

GPCI_INLINE bool gpci_has_real_times(const gpci_asof_join *job)
{
    return gpci_is_float(&job->left_times) || gpci_is_float(&job->right_times);
}

/* It is exact between integers. Beside a float it is a double's bits, which have the same order. */
GPCI_OUTLINE __uint128_t gpci_time_distance(const gpci_asof_join *job, uint64_t left,
                                            uint64_t right, bool forward)
{
    if (gpci_has_real_times(job)) {
        const double from = gpci_scaled_real(&job->left_times, left);
        const double to = gpci_scaled_real(&job->right_times, right);
        return gpci_bits_of_double(from < to ? to - from : to < from ? from - to : 0);
    }
    const __uint128_t ahead =
        gpci_scaled_whole(&job->right_times, right) - gpci_scaled_whole(&job->left_times, left);
    return forward ? ahead : 0 - ahead;
}

GPCI_INLINE uint64_t gpci_row_at(const gpci_side *side, uint64_t place, uint64_t prefix)
{
    return side->order ? side->order[place] : side->codes[place] - prefix;
}

/* These two return a right row, or UINT64_MAX. */
GPCI_INLINE uint64_t gpci_row_before(const gpci_side *side, uint64_t prefix, gpci_place place,
                                     bool strict)
{
    uint64_t code = prefix;
    if (!gpci_greatest_to(&side->digits[side->last], place, strict, &code))
        return UINT64_MAX;
    const uint64_t end = gpci_codes_through(side, code);
    return end > 0 && side->codes[end - 1] >= prefix ? gpci_row_at(side, end - 1, prefix)
                                                     : UINT64_MAX;
}

GPCI_INLINE uint64_t gpci_row_after(const gpci_side *side, uint64_t prefix, gpci_place place,
                                    bool strict)
{
    const gpci_digit *digit = &side->digits[side->last];
    uint64_t code = prefix;
    if (!gpci_least_from(digit, place, strict, &code))
        return UINT64_MAX;
    const uint64_t first = gpci_codes_below(side, code);
    return first < side->rows && side->codes[first] <= prefix + digit->span
               ? gpci_row_at(side, first, prefix)
               : UINT64_MAX;
}

GPCI_INLINE void gpci_match_time(const gpci_asof_join *job, uint64_t row)
{
    const gpci_side *side = &job->right;
    const gpci_digit *time = &side->digits[side->last];
    uint64_t prefix = 0, before = UINT64_MAX, after = UINT64_MAX;
    if (gpci_seek_prefix(side, row, side->last, &prefix)) {
        if (job->direction != GPC_ASOF_FORWARD)
            before =
                gpci_row_before(side, prefix, gpci_place_in(time, &side->sought[side->last], row),
                                job->strict_backward);
        if (job->direction != GPC_ASOF_BACKWARD)
            after = gpci_row_after(
                side, prefix,
                gpci_place_in(time, &side->sought[side->last + job->forward_column], row),
                job->strict_forward);
    }
    const bool forward = before == UINT64_MAX ||
                         (after != UINT64_MAX && gpci_time_distance(job, row, after, true) <
                                                     gpci_time_distance(job, row, before, false));
    uint64_t match = forward ? after : before;
    if (job->has_tolerance && match != UINT64_MAX &&
        gpci_time_distance(job, row, match, forward) > job->tolerance)
        match = UINT64_MAX;
    gpci_set_word(job->matches.data, job->matches.bytes, row, match);
}

enum { GPCI_CHECKED_AT_ONCE = 4 };

typedef struct gpci_order_check {
    gpci_column times;
    uint64_t *ascend; /* all ones, until an item is seen to fall */
} gpci_order_check;

GPCI_INLINE void gpci_check_order(const gpci_order_check *job, uint64_t stretch)
{
    uint64_t rows[GPCI_CHECKED_AT_ONCE + 1], codes[GPCI_CHECKED_AT_ONCE + 1];
    GPCI_UNROLL
    for (unsigned i = 0; i <= GPCI_CHECKED_AT_ONCE; i++)
        rows[i] = gpci_min(stretch * GPCI_CHECKED_AT_ONCE + i, job->times.length - 1);
    gpci_read_codes(&job->times, rows, GPCI_CHECKED_AT_ONCE + 1, codes);
    bool falls = false;
    GPCI_UNROLL
    for (unsigned i = 0; i < GPCI_CHECKED_AT_ONCE; i++)
        falls |= codes[i] > codes[i + 1];
    if (falls && GPCI_LOAD(job->ascend, RELAXED))
        GPCI_STORE(job->ascend, 0, RELAXED);
}

GPCI_DEFINE_LOOP(gpci_check_order, gpci_order_check)
GPCI_DEFINE_LOOP(gpci_match_time, gpci_asof_join)

#endif
