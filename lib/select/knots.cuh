/* Bins of equal widths tell many targets apart only slowly where items crowd, as those do that span
 * many orders of size. The first pass then counts in cells between knots of the sorted sample. */
#ifndef GPCI_SELECT_KNOTS_CUH
#define GPCI_SELECT_KNOTS_CUH

#include "select/narrow.h"
#include "sort/methods.h"

namespace gpci
{

/* The cells of GPCI_MOST_SHARES shares then hold about 7% of the items, whatever those are. */
constexpr unsigned KNOT_DEPTH = 11;
constexpr unsigned KNOT_CELLS = 1U << KNOT_DEPTH;

/* For each code, how many bounds are at most it. They lie in Eytzinger order, whose upper levels
 * don't share a bank of shared memory. */
template <class Code, unsigned N>
__device__ __forceinline__ void search_tree(const Code *tree, unsigned depth,
                                            const Code (&codes)[N], unsigned (&places)[N])
{
#pragma unroll
    for (unsigned &place : places)
        place = 1;
    for (unsigned level = 0; level < depth; level++) {
#pragma unroll
        for (unsigned i = 0; i < N; i++)
            places[i] = 2 * places[i] + (tree[places[i]] <= codes[i]);
    }
#pragma unroll
    for (unsigned &place : places)
        place -= 1U << depth;
}

template <class Code> struct Knots {
    const gpci_quantile_job &job;
    const gpci_column &sample;
    uint64_t row;

    /* Equal items share a code here, since the sort may have left them in any order. */
    __device__ Code code_at(unsigned place) const
    {
        const uint64_t index = row * GPCI_ROW_SAMPLE + place;
        return static_cast<Code>(
            gpci_is_null(&sample, index)
                ? job.greatest
                : gpci_min(gpci_code_of(&job.rows.items, gpci_item_at(&sample, index)),
                           job.greatest));
    }

    /* The least code of a cell, from 1. */
    __device__ Code floor_of(unsigned cell) const
    {
        constexpr unsigned STEP = GPCI_ROW_SAMPLE / KNOT_CELLS;
        const Code knots[] = {0, code_at((cell - 1) * STEP), code_at(cell * STEP)};
        return cell_floor(knots, 2);
    }

    __device__ void narrow_to_cell(Target &target, unsigned cell) const
    {
        target.low = cell > 0 ? floor_of(cell) : 0;
        target.high = cell + 1 < KNOT_CELLS ? floor_of(cell + 1) - 1 : job.greatest;
    }

    /* Whether many of the items from `low` to `low + span` lie in bins, of 2^shift codes, that each
     * hold `heavy` items of the sample. It is a barrier. */
    __device__ bool are_crowded(Code low, Code span, unsigned shift, unsigned heavy) const
    {
        const unsigned place = threadIdx.x * (GPCI_ROW_SAMPLE - heavy) / blockDim.x;
        const Code first = code_at(place) - low, last = code_at(place + heavy) - low;
        const auto crowded = static_cast<unsigned>(
            __syncthreads_count(shift > 0 && first <= span && first >> shift == last >> shift));
        return crowded > blockDim.x / 16;
    }
};

} // namespace gpci

#endif
