/* The passes of the counting sort that count. */
#include "sort/counting.cuh"

using namespace gpci;
using namespace gpci::counting;

namespace
{

/* A stripe's counts so far, in shared memory. */
struct Histogram {
    uint32_t counts[DIGITS];
    Sum<uint32_t> sum;

    __device__ void clear()
    {
        if (threadIdx.x < DIGITS)
            counts[threadIdx.x] = 0;
    }

    /* Comes before a tile's digits are added. Returns whether any thread `stops`. */
    __device__ bool begin_tile(const Plan &plan, size_t first, bool stops = false)
    {
        __syncthreads();
        if (threadIdx.x < DIGITS)
            plan.in_stripe[first / Ranks::TILE][threadIdx.x] = counts[threadIdx.x];
        return __syncthreads_or(stops);
    }

    __device__ void add(unsigned digit)
    {
        atomicAdd(&counts[digit], 1);
    }

    /* The last block to come sums all the stripes. */
    __device__ void publish(const Plan &plan)
    {
        constexpr unsigned BATCH = 24; /* loads in flight */
        __syncthreads();
        if (threadIdx.x < DIGITS)
            plan.of_stripes[blockIdx.x][threadIdx.x] = counts[threadIdx.x];
        __threadfence();
        __syncthreads();
        if (!__syncthreads_or(threadIdx.x == 0 &&
                              (GPCI_FETCH_ADD(&plan.survey->counted, 1, ACQ_REL) + 1) % gridDim.x ==
                                  0))
            return;
        const unsigned digit = (threadIdx.x + plan.first_digit()) % DIGITS;
        uint32_t all = 0;
        for (unsigned first = 0; threadIdx.x < DIGITS && first < gridDim.x; first += BATCH) {
            uint32_t own[BATCH];
#pragma unroll
            for (unsigned k = 0; k < BATCH; k++)
                own[k] = first + k < gridDim.x ? __ldcg(&plan.of_stripes[first + k][digit]) : 0;
#pragma unroll
            for (unsigned k = 0; k < BATCH; all += own[k++])
                if (first + k < gridDim.x)
                    plan.of_stripes[first + k][digit] = all;
        }
        uint32_t total = 0;
        const uint32_t start = sum.before(all, total);
        if (threadIdx.x < DIGITS)
            plan.starts[digit] = start;
    }
};

template <class Code> __device__ __forceinline__ Code code_of(const gpci_sort_input &from, Code key)
{
    return Ties<Code>(from).least(encode(from.pairs.coding, key));
}

__device__ void end_guess_unless(bool holds, Survey *survey, uint32_t count)
{
    if (!__all_sync(GPCI_ALL_LANES, holds) && threadIdx.x % GPCI_WARP == 0)
        GPCI_STORE(&survey->unsorted, count, RELAXED);
}

template <class Code> __device__ void test_order(const gpci_sort_job &job, Survey *survey)
{
    using S = Shape<Item<Code, NoValue>, false, 8>;
    const auto *keys = static_cast<const Code *>(job.from.pairs.keys);
    const Tiling<S> tiling(job);
    tiling.while_in_stripe([&](size_t first, unsigned count) {
        const uint64_t unsorted = GPCI_LOAD(&survey->unsorted, RELAXED);
        Code own[S::ITEMS] = {};
        Code before[S::ITEMS] = {};
        bool holds = true;
        for_each_item<S>(count, [&](unsigned k, unsigned i) {
            own[k] = keys[first + i];
            before[k] = keys[first + i - (first + i > 0)];
        });
#pragma unroll
        for (unsigned k = 0; k < S::ITEMS; k++)
            holds &= code_of(job.from, before[k]) <= code_of(job.from, own[k]);
        end_guess_unless(holds, survey, tiling.count);
        return !__any_sync(GPCI_ALL_LANES, unsorted != 0);
    });
}

/* A rank of RANKS or more ends the guess. */
template <class Key, class RankOf>
__device__ __forceinline__ void rank_stripe(const Key *keys, const gpci_sort_job &job,
                                            const Plan &plan, Histogram &histogram, RankOf rank_of)
{
    using S = Ranks;
    const Tiling<S> tiling(job);
    uint32_t least = UINT32_MAX;
    uint32_t greatest = 0;
    tiling.while_in_stripe([&](size_t first, unsigned count) {
        const bool has_ended = threadIdx.x == 0 && GPCI_LOAD(&plan.survey->unsorted, RELAXED) != 0;
        Key own[S::ITEMS] = {};
        for_each_item<S>(count, [&](unsigned k, unsigned i) { own[k] = keys[first + i]; });
        if (histogram.begin_tile(plan, first, has_ended))
            return false;
        for_each_item<S>(count, [&](unsigned k, unsigned i) {
            const uint32_t rank = rank_of(own[k]);
            plan.ranks[0][first + i] = static_cast<uint16_t>(rank);
            histogram.add(rank % DIGITS);
            least = min(least, rank);
            greatest = max(greatest, rank);
        });
        end_guess_unless(greatest < RANKS, plan.survey, tiling.count);
        return true;
    });
    least = warp_least(least);
    greatest = ~warp_least(~greatest);
    if (threadIdx.x % GPCI_WARP == 0 && least <= greatest) {
        atomicMax(&plan.survey->inverted_least, ~least);
        atomicMax(&plan.survey->greatest, greatest);
    }
}

template <class Code>
__global__ __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR) void rank_keys(
    const __grid_constant__ gpci_sort_job job, bool is_promised, Plan plan)
{
    gpci_await_earlier();
    __shared__ Histogram histogram;
    __shared__ Dictionary dictionary;
    const Survey *survey = plan.survey;
    const Guess guess = survey->guess;
    if (guess == Guess::ORDERED)
        test_order<Code>(job, plan.survey);
    if (guess == Guess::ORDERED || guess == Guess::HARD)
        return;
    for (unsigned i = threadIdx.x; guess == Guess::FEW && i < SLOTS; i += THREADS) {
        dictionary.slots[i] = survey->dictionary.slots[i];
        if (i < DIGITS)
            dictionary.codes[i] = survey->dictionary.codes[i];
    }
    histogram.clear();
    const auto low = static_cast<Code>(survey->low);
    const auto *keys = static_cast<const Code *>(job.from.pairs.keys);
    if (guess == Guess::FEW)
        rank_stripe(keys, job, plan, histogram,
                    [&](Code key) { return dictionary.rank_of(code_of(job.from, key)); });
    else
        rank_stripe(keys, job, plan, histogram, [&](Code key) {
            const Code code = code_of(job.from, key);
            return is_promised || (code >= low && code - low < RANKS)
                       ? static_cast<uint32_t>(code - low) % RANKS
                       : RANKS;
        });
    histogram.publish(plan);
}

template <class Key>
__global__ __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR) void rank_column(
    const __grid_constant__ gpci_sort_job job, gpci_column column, Plan plan)
{
    gpci_await_earlier();
    __shared__ Histogram histogram;
    if (plan.has_failed())
        return;
    column.bits = 8 * sizeof(Key);
    histogram.clear();
    rank_stripe(reinterpret_cast<const Key *>(column.data), job, plan, histogram,
                [&](Key key) { return static_cast<uint32_t>(gpci_code_of(&column, key)); });
    histogram.publish(plan);
}

__global__ __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR) void count_high_digits(
    const __grid_constant__ gpci_sort_job job, Plan plan)
{
    gpci_await_earlier();
    using S = Ranks;
    __shared__ Histogram histogram;
    if (plan.has_failed() || !plan.has_second_pass())
        return;
    histogram.clear();
    Tiling<S>(job).while_in_stripe([&](size_t first, unsigned count) {
        unsigned ranks[S::ITEMS] = {};
        for_each_item<S>(count,
                         [&](unsigned k, unsigned i) { ranks[k] = plan.ranks[1][first + i]; });
        histogram.begin_tile(plan, first);
        for_each_item<S>(count, [&](unsigned k, unsigned) { histogram.add(ranks[k] / DIGITS); });
        return true;
    });
    histogram.publish(plan);
}

} // namespace

uint64_t gpci_counting_bytes_gpu(const gpc_device *device, uint64_t count)
{
    gpci_layout layout = {nullptr, 0};
    const Plan plan(device, count, layout);
    return layout.bytes;
}

gpc_status gpci_count_keys_gpu(gpci_handle *handle, const gpci_sort_job *job, gpci_pairs spare,
                               void *tables, const uint64_t **unsorted)
{
    const bool is_promised = !unsorted;
    const Plan plan = plan_of(handle, *job, spare, tables);
    if (unsorted)
        *unsorted = &plan.survey->unsorted;
    return with_key(job->widths.key, [&](auto code) {
        using Code = decltype(code);
        GPCI_TRY(gpci_launch_early(handle, take_survey<Code>, 1, SURVEY_THREADS, 0, *job,
                                   is_promised, plan.survey));
        return gpci_launch_early(handle, rank_keys<Code>, plan.stripes, THREADS, 0, *job,
                                 is_promised, plan);
    });
}

gpc_status gpci_count_column_gpu(gpci_handle *handle, const gpci_sort_job *job,
                                 const gpci_column *column, gpci_pairs spare, void *tables)
{
    const Plan plan = plan_of(handle, *job, spare, tables);
    gpci_sort_job keyless = *job;
    keyless.from.pairs.keys = nullptr;
    GPCI_TRY(gpci_launch_early(handle, take_survey<uint32_t>, 1, SURVEY_THREADS, 0, keyless, true,
                               plan.survey));
    return gpci_launch_early(handle,
                             column->bytes == 1 ? rank_column<uint8_t> : rank_column<uint16_t>,
                             plan.stripes, THREADS, 0, keyless, *column, plan);
}

gpc_status gpci::counting::count_again(gpci_handle *handle, const gpci_sort_job &job,
                                       const Plan &plan)
{
    return gpci_launch_early(handle, count_high_digits, plan.stripes, THREADS, 0, job, plan);
}
