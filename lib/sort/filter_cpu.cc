#include "core/totals.h"
#include "sort/filter.h"
#include "sort/run_sort.h"

using namespace gpci;

namespace
{

constexpr unsigned WORD = 32;

template <class Key>
uint32_t mark(const gpci_filtering job, Key threshold, uint64_t count, uint64_t begin, uint64_t end)
{
    const auto *keys = static_cast<const Key *>(job.keys);
    const auto passes = [&](uint64_t i) {
        if (job.sample)
            return code_of(job.order, keys[i]) <= threshold;
        const bool is_head = i == 0 || keys[i] != keys[i - 1];
        return job.lists_ties ? !is_head || (i + 1 < count && keys[i] == keys[i + 1]) : is_head;
    };
    uint32_t marked = 0;
    for (; begin < end; begin += WORD) {
        uint32_t word = 0;
        for (uint64_t i = begin; i < gpci_min(begin + WORD, end); i++)
            word |= uint32_t{passes(i)} << i % WORD;
        job.marks[begin / WORD] = word;
        marked += gpci_popcount(word);
    }
    return marked;
}

void expand(const gpci_filtering &job, bool all, uint64_t begin, uint64_t end)
{
    uint32_t *next = job.positions + (all ? begin : job.starts[begin / GPCI_FILTER_BLOCK]);
    for (; all && begin < end; begin++)
        *next++ = static_cast<uint32_t>(begin);
    for (; begin < end; begin += WORD)
        for (uint32_t word = job.marks[begin / WORD]; word != 0; word &= word - 1)
            *next++ = static_cast<uint32_t>(begin + gpci_lowest_bit(word));
}

} // namespace

gpc_status gpci_filter_cpu(gpci_handle *handle, const gpci_filtering *job)
{
    gpc_device *device = handle->device;
    const uint64_t count = gpci_live_count(job->count, job->live);
    with_key<true>(job->key_bytes, [&](auto threshold) {
        if (job->sample && count > 0)
            threshold = threshold_of<decltype(threshold)>(*job, count);
        in_parallel(device, count, GPCI_FILTER_BLOCK, [&](uint64_t begin, uint64_t end) {
            job->starts[begin / GPCI_FILTER_BLOCK + 1] = mark(*job, threshold, count, begin, end);
        });
    });
    const uint64_t blocks = gpci_divide_up(count, GPCI_FILTER_BLOCK);
    job->starts[0] = 0;
    GPCI_TRY(gpci_sum_totals(handle, job->starts, blocks, nullptr));
    const uint64_t marked = job->starts[blocks];
    const bool all = all_must_pass(*job, marked);
    *job->passed = all ? count : marked;
    in_parallel(device, count, GPCI_FILTER_BLOCK,
                [&](uint64_t begin, uint64_t end) { expand(*job, all, begin, end); });
    return GPC_OK;
}
