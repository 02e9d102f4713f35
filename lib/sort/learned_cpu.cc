/* The learned sort on the CPU. The threads split the items into cells at a sample's quantiles; then
 * each cell, which fits a cache, is sorted by one thread. */
#include "sort/run_sort.h"

using namespace gpci;

namespace
{

constexpr unsigned CELLS = DIGITS;
constexpr unsigned SEARCH_GROUP = 8; /* searches in flight, to hide the latency of each step */
/* A segment is left to one thread unless it has this many items, and more than a thread's share. */
constexpr uint64_t LEAST_SHARED = 1 << 15;
constexpr uint64_t RECODE_GRAIN = 1 << 15;

template <class Code> void plant(const gpci_sort_job &job, Run run, Code (&tree)[CELLS])
{
    const uint64_t count = run.end - run.begin;
    const uint64_t stride =
        job.sample ? GPCI_SORT_SAMPLE / CELLS
                   : std::clamp<uint64_t>(count / CELLS / 32, 1, GPCI_SORT_SAMPLE / CELLS);
    Code knots[GPCI_SORT_SAMPLE];
    for (uint64_t i = 0; i < stride * CELLS; i++)
        knots[i] = job.sample
                       ? encode(job.from.pairs.coding, static_cast<const Code *>(job.sample)[i])
                       : load_key<Code>(
                             job.from.pairs,
                             run.begin + gpci_sample_position(count, stride * CELLS, job.seed, i));
    std::sort(knots, knots + stride * CELLS);
    for (unsigned cell = 0; cell < CELLS; cell++)
        knots[cell] = knots[cell * stride];
    for (unsigned cell = 1; cell < CELLS; cell++)
        tree[gpci_tree_node(cell, DIGIT_BITS)] = cell_floor(knots, cell);
}

template <class Code>
void classify(const gpci_pairs from, const Code *tree, Run run, uint8_t *__restrict cells,
              uint64_t *totals)
{
    uint64_t counts[CELLS] = {};
    for (uint64_t i = run.begin; i < run.end; i += SEARCH_GROUP) {
        Code codes[SEARCH_GROUP];
        size_t nodes[SEARCH_GROUP];
        GPCI_UNROLL
        for (size_t k = 0; k < SEARCH_GROUP; k++) {
            codes[k] = load_key<Code>(from, gpci_min(i + k, run.end - 1));
            nodes[k] = 1;
        }
        for (unsigned level = 0; level < DIGIT_BITS; level++) {
            GPCI_UNROLL
            for (size_t k = 0; k < SEARCH_GROUP; k++)
                nodes[k] = 2 * nodes[k] + (tree[nodes[k]] <= codes[k]);
        }
        GPCI_UNROLL
        for (size_t k = 0; k < SEARCH_GROUP; k++)
            if (i + k < run.end)
                counts[cells[i + k] = static_cast<uint8_t>(nodes[k])]++;
    }
    memcpy(totals, counts, sizeof counts);
}

template <class It>
void split(const gpci_sort_input from, const gpci_pairs to, Run run, const uint8_t *cells,
           const uint64_t *first_places)
{
    uint64_t places[CELLS];
    memcpy(places, first_places, sizeof places);
    for (uint64_t i = run.begin; i < run.end; i++)
        store(uncoded(to), places[cells[i]]++, load<It>(from, i));
}

template <class It>
void sort_together(gpc_device *device, const gpci_sort_job &job, Run run, gpci_pairs spare,
                   void *tables)
{
    gpci_layout layout = {static_cast<char *>(tables), 0};
    Stripes stripes(device, run.end - run.begin, layout);
    auto *cells = carve<uint8_t>(layout, job.count);
    typename It::Key tree[CELLS] = {};
    const auto for_each_stripe = [&](auto work) {
        in_parallel(device, run.end - run.begin, stripes.length, [&](uint64_t begin, uint64_t end) {
            work(Run{run.begin + begin, run.begin + end, 0},
                 stripes.places[begin / stripes.length]);
        });
    };
    plant(job, run, tree);
    for_each_stripe([&](Run stripe, uint64_t *counts) {
        classify(job.from.pairs, tree, stripe, cells, counts);
    });
    stripes.turn_counts_to_places(run.begin);
    for_each_stripe(
        [&](Run stripe, uint64_t *places) { split<It>(job.from, spare, stripe, cells, places); });
    const RunSorter<It> sorter(spare, job.to);
    in_parallel(device, CELLS, 1, [&](uint64_t cell, uint64_t next) {
        sorter.sort({stripes.starts[cell], stripes.starts[next], sorter.SPARE});
    });
}

template <class It> void sort_alone(const gpci_sort_job &job, Run run, gpci_pairs spare)
{
    const RunSorter<It> sorter(spare, job.to);
    recode<It>(job.from, uncoded(job.to), run.begin, run.end);
    sorter.sort({run.begin, run.end, sorter.OUTPUT});
}

template <class It>
void sort_segments(gpc_device *device, const gpci_sort_job &job, gpci_pairs spare, void *tables)
{
    const uint64_t segments =
        job.segments.offsets ? job.segments.count : job.count / job.segments.length;
    const uint64_t least_shared = gpci_max(LEAST_SHARED, job.count / device->threads / 2);
    const auto run_of = [&](uint64_t i) {
        return Run{segment_start(job.segments, i), segment_start(job.segments, i + 1), 0};
    };
    in_parallel(device, segments, segments * LEAST_SHARED / job.count,
                [&](uint64_t first, uint64_t end) {
                    for (uint64_t i = first; i < end; i++)
                        if (const Run run = run_of(i); run.end - run.begin < least_shared)
                            sort_alone<It>(job, run, spare);
                });
    for (uint64_t i = 0; i < segments; i++)
        if (const Run run = run_of(i); run.end - run.begin >= least_shared)
            sort_together<It>(device, job, run, spare, tables);
}

} // namespace

uint64_t gpci_sort_table_bytes_cpu(const gpc_device *device, uint64_t count)
{
    gpci_layout layout = {nullptr, 0};
    const Stripes stripes(device, count, layout);
    carve<uint8_t>(layout, count);
    return layout.bytes;
}

gpc_status gpci_sort_learned_cpu(gpci_handle *handle, const gpci_sort_job *job, gpci_pairs spare,
                                 void *tables)
{
    with_item<true>(job->widths, [&](auto item) {
        sort_together<decltype(item)>(handle->device, *job, {0, job->count, 0}, spare, tables);
    });
    return GPC_OK;
}

gpc_status gpci_sort_serial_cpu(gpci_handle * /* handle */, const gpci_sort_job *job,
                                gpci_pairs spare, void * /* tables */)
{
    with_item<true>(job->widths, [&](auto item) {
        sort_alone<decltype(item)>(*job, {0, job->count, 0}, spare);
    });
    return GPC_OK;
}

gpc_status gpci_sort_segments_cpu(gpci_handle *handle, const gpci_sort_job *job, gpci_pairs spare,
                                  void *tables)
{
    with_item<true>(job->widths, [&](auto item) {
        sort_segments<decltype(item)>(handle->device, *job, spare, tables);
    });
    return GPC_OK;
}

void gpci_recode_cpu(gpc_device *device, gpci_widths widths, gpci_sort_input from, gpci_pairs to,
                     uint64_t count)
{
    with_item<true>(widths, [&](auto item) {
        in_parallel(device, count, RECODE_GRAIN, [&](uint64_t begin, uint64_t end) {
            recode<decltype(item)>(from, to, begin, end);
        });
    });
}
