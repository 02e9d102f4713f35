#include "cdf-place/bisect.h"

#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>

template <class Word> struct Order {
    gpc_key_type type;
    bool descending;

    __host__ __device__ bool operator()(Word left, Word right) const
    {
        return comes_before(type, descending, left, right);
    }
};

template <class Word> static void bisect(const bisection &job, gpc_stream stream)
{
    const auto *sorted = static_cast<const Word *>(job.sorted);
    const auto *keys = static_cast<const Word *>(job.keys);
    try {
        thrust::lower_bound(thrust::cuda::par_nosync.on(stream), sorted, sorted + job.count, keys,
                            keys + job.count, job.ranks, Order<Word>{job.type, job.descending});
    } catch (const thrust::system_error &error) {
        device_require_cuda(static_cast<cudaError_t>(error.code().value()), "search");
    }
}

void bisect_on_gpu(const bisection *job, gpc_stream stream)
{
    (gpc_key_bytes(job->type) == 4 ? bisect<uint32_t> : bisect<uint64_t>)(*job, stream);
}
