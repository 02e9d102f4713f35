/* One block sorts a sample. */
#ifndef GPCI_CDF_SAMPLE_SORT_CUH
#define GPCI_CDF_SAMPLE_SORT_CUH

#include "cdf/model.h"

#include <cub/block/block_merge_sort.cuh>

constexpr unsigned SAMPLE_THREADS = 512;
constexpr unsigned SAMPLE_ITEMS = GPCI_BLOCK_SAMPLE / SAMPLE_THREADS;

template <class Code> using SampleSort = cub::BlockMergeSort<Code, SAMPLE_THREADS, SAMPLE_ITEMS>;

struct Ascending {
    template <class Code> __device__ bool operator()(Code a, Code b) const
    {
        return a < b;
    }
};

#endif
