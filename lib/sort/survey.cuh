/* A sample shows whether the keys may be easy: in order, in a narrow range, or of few values. Each
 * key of the last two kinds has a rank of 16 bits, by which it can be sorted instead. */
#ifndef GPCI_SORT_SURVEY_CUH
#define GPCI_SORT_SURVEY_CUH

#include "core/overlap.cuh"
#include "sort/methods.h"

namespace gpci::counting
{

constexpr unsigned DIGIT_BITS = 8;
constexpr unsigned DIGITS = 1U << DIGIT_BITS;
constexpr unsigned RANKS = 1U << GPCI_MOST_COUNTED_BITS;
constexpr unsigned SLOT_BITS = 12;
constexpr unsigned SLOTS = 1U << SLOT_BITS;
constexpr unsigned SURVEY_THREADS = 1024;
/* It seldom misses one of 200 values that are equally likely. */
constexpr unsigned SAMPLE = 2 * SURVEY_THREADS;
/* A guess at a range leaves at least so many codes on either side of the sample. */
constexpr unsigned MARGIN = 256;

enum class Guess : uint32_t { HARD, ORDERED, NARROW, FEW };

/* A hash table of at most DIGITS codes, with linear probing. */
struct Dictionary {
    static constexpr uint16_t EMPTY = UINT16_MAX;
    uint64_t codes[DIGITS]; /* by rank */
    uint16_t slots[SLOTS];  /* ranks */

    static __device__ unsigned slot_of(uint64_t code)
    {
        return static_cast<unsigned>((code ^ code >> 29) * UINT64_C(0x9e3779b97f4a7c15) >>
                                     (64 - SLOT_BITS));
    }

    /* RANKS if it lacks the code. */
    __device__ unsigned rank_of(uint64_t code) const
    {
        for (unsigned slot = slot_of(code); slots[slot] != EMPTY; slot = (slot + 1) % SLOTS)
            if (codes[slots[slot]] == code)
                return slots[slot];
        return RANKS;
    }
};

struct Survey {
    uint64_t unsorted; /* the count of items, unless the guess holds so far; then 0 */
    uint64_t low;      /* the code of rank 0 in a narrow range */
    Guess guess;
    uint32_t inverted_least; /* of the ranks */
    uint32_t greatest;
    uint32_t counted;  /* stripes, in both passes */
    uint32_t moved[2]; /* tiles, in each */
    Dictionary dictionary;

    __device__ uint64_t code_of(unsigned rank) const
    {
        return guess == Guess::FEW ? dictionary.codes[rank] : low + rank;
    }
};

/* Returns whether the sample has few enough values. */
static __device__ inline bool make_dictionary(const uint64_t *sample, Dictionary &made)
{
    __shared__ uint32_t owners[SLOTS]; /* the index in the sample of each slot's code, from 1 */
    __shared__ uint16_t taken[DIGITS];
    __shared__ uint32_t distinct;
    for (unsigned slot = threadIdx.x; slot < SLOTS; slot += SURVEY_THREADS)
        owners[slot] = 0;
    if (threadIdx.x == 0)
        distinct = 0;
    __syncthreads();
    for (unsigned i = threadIdx.x; i < SAMPLE; i += SURVEY_THREADS) {
        unsigned slot = Dictionary::slot_of(sample[i]);
        uint32_t owner = 0;
        while ((owner = atomicCAS(&owners[slot], 0, i + 1)) != 0 && sample[owner - 1] != sample[i])
            slot = (slot + 1) % SLOTS;
        const uint32_t number = owner == 0 ? atomicAdd(&distinct, 1) : 0;
        if (owner == 0 && number < DIGITS)
            taken[number] = static_cast<uint16_t>(slot);
        if (__syncthreads_or(number >= DIGITS))
            return false;
    }
    for (unsigned slot = threadIdx.x; slot < SLOTS; slot += SURVEY_THREADS)
        if (owners[slot] == 0)
            made.slots[slot] = Dictionary::EMPTY;
    if (threadIdx.x >= distinct)
        return true;
    const uint64_t code = sample[owners[taken[threadIdx.x]] - 1];
    uint16_t rank = 0;
    for (unsigned other = 0; other < distinct; other++)
        rank += sample[owners[taken[other]] - 1] < code;
    made.slots[taken[threadIdx.x]] = rank;
    made.codes[rank] = code;
    return true;
}

/* It also writes the start of a narrow range, or the dictionary. */
template <class Code>
static __device__ Guess guess_of(const gpci_sort_job &job, uint64_t count, Survey &survey)
{
    __shared__ uint64_t sample[SAMPLE];
    __shared__ int bounds[2]; /* of the distances from the first code */
    const Ties<Code> ties(job.from);
    if (threadIdx.x == 0)
        bounds[0] = bounds[1] = 0;
#pragma unroll
    for (unsigned i = threadIdx.x; i < SAMPLE; i += SURVEY_THREADS)
        sample[i] = ties.least(
            load_key<Code>(job.from.pairs, gpci_sample_position(count, SAMPLE, job.seed, i)));
    __syncthreads();
    bool ordered = true;
    bool near = true;
    for (unsigned i = threadIdx.x; i < SAMPLE; i += SURVEY_THREADS) {
        ordered &= i == 0 || sample[i - 1] <= sample[i];
        near &= gpci_max(sample[i], sample[0]) - gpci_min(sample[i], sample[0]) < RANKS;
    }
    /* A sample of one value is in order, but tells nothing of the keys between. */
    if (__syncthreads_and(ordered) && sample[0] != sample[SAMPLE - 1])
        return Guess::ORDERED;
    if (__syncthreads_and(near)) {
        for (unsigned i = threadIdx.x; i < SAMPLE; i += SURVEY_THREADS) {
            atomicMin(&bounds[0], static_cast<int>(sample[i] - sample[0]));
            atomicMax(&bounds[1], static_cast<int>(sample[i] - sample[0]));
        }
        __syncthreads();
        const auto span = static_cast<unsigned>(bounds[1] - bounds[0]);
        const uint64_t least = sample[0] + bounds[0];
        if (threadIdx.x == 0)
            survey.low = least - gpci_min(least, (RANKS - 1 - span) / 2);
        if (span < RANKS - 2 * MARGIN)
            return Guess::NARROW;
    }
    return make_dictionary(sample, survey.dictionary) ? Guess::FEW : Guess::HARD;
}

/* With `is_promised`, the job's bits say that the range is narrow; without keys, it starts at 0. */
template <class Code>
__global__
__launch_bounds__(SURVEY_THREADS) void take_survey(const __grid_constant__ gpci_sort_job job,
                                                   bool is_promised, Survey *survey)
{
    gpci_await_earlier();
    const uint64_t count = gpci_live_count(job.count, job.live);
    const Guess guess = count == 0    ? Guess::HARD
                        : is_promised ? Guess::NARROW
                                      : guess_of<Code>(job, count, *survey);
    if (threadIdx.x > 0)
        return;
    if (is_promised && count > 0)
        survey->low = job.from.pairs.keys ? load_key<Code>(job.from.pairs, 0) / RANKS * RANKS : 0;
    survey->unsorted = guess == Guess::HARD ? count : 0;
    survey->guess = guess;
    survey->inverted_least = survey->greatest = survey->counted = 0;
    survey->moved[0] = survey->moved[1] = 0;
}

} // namespace gpci::counting

#endif
