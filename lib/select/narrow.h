/* Quantiles of long rows. Each target has a range of codes that holds it, and two ranges are equal
 * or disjoint. A pass counts the ranges' items in bins, and each target's bin becomes its range.
 * Once the ranges hold few enough items, a pass keeps them. For C++ and CUDA. */
#ifndef GPCI_SELECT_NARROW_H
#define GPCI_SELECT_NARROW_H

#include "column/reader.h"
#include "select/quantile.h"

namespace gpci
{

using Count = unsigned long long;

struct Target {
    Code64 low;
    Code64 high;
    uint64_t rank; /* among the items in its range, */
    uint64_t size; /* which are at most so many, nulls included */
};

/* `least` is the least code that the pass met in the range, and `beyond` the greatest code + 1, to
 * which ABSENT adds nothing. They end the search at once among equal or close items. */
template <class Code>
GPCI_INLINE void narrow_to_bin(Target &target, uint64_t bin, unsigned bits, Code least, Code beyond)
{
    const unsigned shift = bin_shift(target.high - target.low, bits);
    const Code64 low = target.low + (bin << shift);
    target.high = low + gpci_min((Code64{1} << shift) - 1, target.high - low);
    target.low = gpci_max(low, least);
    if (target.high != ABSENT<Code>)
        target.high = gpci_min(target.high, beyond - 1);
}

/* Writes the range of one of a row's brackets. With no brackets, it is that of all numbers.
 * Equal items share a code here, since the sort may have left them in any order. */
template <class Code>
GPCI_INLINE void read_bracket(const gpci_quantile_job &job, const gpci_brackets &brackets,
                              uint64_t row, unsigned i, Code *lows, Code *spans)
{
    const auto end = [&](unsigned which) {
        const uint64_t item = gpci_item_at(&brackets.ends, 2 * (row * brackets.count + i) + which);
        return gpci_min(gpci_code_of(&job.rows.items, item), job.greatest);
    };
    const bool open_below = !brackets.count || (brackets.open_below && i == 0);
    const bool open_above = !brackets.count || (brackets.open_above && i == brackets.count - 1);
    lows[i] = static_cast<Code>(open_below ? 0 : end(0));
    spans[i] = static_cast<Code>(open_above ? job.greatest : end(1)) - lows[i];
}

template <class Code> struct CountedBrackets {
    unsigned count;
    const Code *lows;
    const Code *spans;
    const Count *under;   /* the items below each, */
    const Count *through; /* and those up to its end */
};

/* Gives a target the bracket that holds it, or else the gap, and then returns false. Two brackets
 * may share a code, which goes to the first. */
template <class Code>
GPCI_INLINE bool place_among_brackets(const gpci_quantile_job &job, unsigned number,
                                      uint64_t numbers, CountedBrackets<Code> brackets,
                                      Target &target)
{
    const uint64_t rank = gpci_target_rank(&job, number, numbers);
    uint64_t low = 0, passed = 0;
    for (unsigned i = 0; i < brackets.count; i++) {
        const uint64_t under = brackets.under[i], through = brackets.through[i];
        if (rank < under) {
            target = {low, brackets.lows[i] - Code64{1}, rank - passed, under - passed};
            return false;
        }
        low = gpci_max(low, brackets.lows[i]);
        passed = gpci_max(passed, under);
        const Code64 high = brackets.lows[i] + brackets.spans[i];
        if (rank < through) {
            target = {low, high, rank - passed, through - passed};
            return true;
        }
        low = high + 1;
        passed = through;
    }
    target = {low, job.greatest, rank - passed, job.rows.length - passed};
    return false;
}

} // namespace gpci

#endif
