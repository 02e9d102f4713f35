/* The learned sort on a GPU, in three passes over memory: from the input to the output, split into
 * segments; to the scratch, split into cells; and back to the output, sorted. */
#include "cdf/finish.cuh"
#include "cdf/split.cuh"

#include <algorithm>

namespace
{

/* A cell's size varies with the sample. At this many to a tile, one rarely exceeds it. */
constexpr unsigned CELLS_PER_TILE = 4;
constexpr unsigned MAX_DEPTH = MAX_SEGMENT_DEPTH + MAX_CELL_DEPTH;
/* Large mixed cells cost a block each, for long. Past either limit the radix sort is faster. */
constexpr unsigned MAX_MIXED_TILES = 8;
constexpr unsigned MAX_MIXED_SHARE = 8;
/* Below these counts CUB is faster on an H100: for 64-bit keys, and for 32-bit keys with 32-bit
 * values. Other 32-bit keys stay with it, because there the merge sort of a hostile input loses
 * more than 15%. */
constexpr uint64_t LEAST_WIDE_COUNT = 1 << 19;
constexpr uint64_t LEAST_NARROW_PAIRS = 1 << 23;

template <class S> using SampleSorter = TileSorter<SampleShape<typename S::Code>>;

struct Layout {
    Plan plan;
    uint32_t tiles; /* the most that the second level can have */
    uint64_t zeroed_bytes;
    uint64_t bytes;
};

template <class T> T *carve(gpci_layout &layout, uint64_t count)
{
    return static_cast<T *>(gpci_carve(&layout, count * sizeof(T)));
}

Layout lay_out(const gpci_sort_job &job, uint32_t tile, void *scratch)
{
    Layout result = {};
    Plan &plan = result.plan;
    Level &first = plan.levels[0];
    Level &second = plan.levels[1];
    const size_t key_bytes = gpc_key_bytes(job.type);
    plan.tile = tile;
    plan.input_tiles = static_cast<uint32_t>(gpci_divide_up(job.count, tile));
    plan.max_code = key_bytes == 4 ? UINT32_MAX : UINT64_MAX;
    plan.seed = job.seed;
    /* Equal shares of the fan-out keep the runs of both levels long. */
    const unsigned depth = gpci_log2(plan.input_tiles * CELLS_PER_TILE - 1) + 1;
    first.depth = depth / 2;
    second.depth = depth - first.depth;
    result.tiles = plan.input_tiles + first.cells();

    gpci_layout layout = {static_cast<char *>(scratch), 0};
    plan.summary = carve<Summary>(layout, 1);
    plan.tiles = carve<Piece>(layout, result.tiles);
    first.totals = carve<uint32_t>(layout, first.cells());
    second.totals = carve<uint32_t>(layout, 1U << depth);
    result.zeroed_bytes = layout.bytes;
    plan.segments = carve<Segment>(layout, first.cells());
    plan.cell_knots = carve<uint64_t>(layout, 1U << depth);
    /* Any two neighbouring pieces of a segment hold more than a tile. */
    plan.pieces = carve<Piece>(layout, 2 * uint64_t{result.tiles});
    plan.mixed = carve<Piece>(layout, plan.input_tiles);
    first.ends = carve<uint16_t>(layout, uint64_t{plan.input_tiles} << first.depth);
    second.ends = carve<uint16_t>(layout, uint64_t{result.tiles} << second.depth);
    second.codes = gpci_carve(&layout, uint64_t{result.tiles} * tile * key_bytes);
    second.values = gpci_carve(&layout, uint64_t{result.tiles} * tile * job.value_bytes);
    result.bytes = layout.bytes;

    first.codes = job.sorted_keys;
    first.values = job.sorted_values;
    first.knots = job.knots;
    first.knot_stride = GPCI_SORT_KNOTS >> first.depth;
    second.knots = plan.cell_knots;
    second.knot_stride = 1;
    return result;
}

template <class Code> __global__ void decode_keys(Code *keys, uint64_t count, gpci_coding coding)
{
    if (gpci_thread_index() < count)
        keys[gpci_thread_index()] = decode(coding, keys[gpci_thread_index()]);
}

template <class S>
gpc_status split_twice(gpci_handle *handle, const gpci_sort_job &job, const Layout &layout)
{
    const Plan &plan = layout.plan;
    const unsigned segments = plan.levels[0].cells();
    GPCI_TRY(gpci_fill(handle, plan.summary, 0, layout.zeroed_bytes));
    GPCI_TRY(gpci_launch(handle, split_input<S>, plan.input_tiles, THREADS, sizeof(Splitter<S>),
                         job.keys, job.values, static_cast<uint32_t>(job.count),
                         gpci_coding_of(job.type, false), plan.levels[0]));
    GPCI_TRY(gpci_launch(handle, plan_segments<typename S::Code>, segments, THREADS,
                         sizeof(SampleSorter<S>), plan));
    GPCI_TRY(gpci_launch(handle, split_segments<S>, layout.tiles, THREADS, sizeof(Splitter<S>),
                         plan.levels[0], plan.tiles, plan.levels[1]));
    return gpci_launch(handle, plan_pieces, segments, THREADS, 0, plan);
}

template <class S>
gpc_status sort_as(gpci_handle *handle, const gpci_sort_job &job, void *scratch, bool *sorted)
{
    using Code = typename S::Code;
    const Layout layout = lay_out(job, S::TILE, scratch);
    const Plan &plan = layout.plan;
    const Output out = {job.sorted_keys, job.sorted_values, gpci_coding_of(job.type, false)};
    Summary summary = {};
    GPCI_TRY(split_twice<S>(handle, job, layout));
    GPCI_TRY(gpci_read_back(handle, &summary, plan.summary, sizeof summary));

    constexpr uint32_t largest_mixed = MAX_MIXED_TILES * S::TILE;
    *sorted = summary.largest_mixed <= largest_mixed &&
              summary.mixed_items <= gpci_max(job.count / MAX_MIXED_SHARE, largest_mixed);
    if (!*sorted)
        return gpci_launch(handle, decode_keys<Code>,
                           out.coding.always ? gpci_divide_up(job.count, THREADS) : 0, THREADS, 0,
                           static_cast<Code *>(out.keys), job.count, out.coding);
    GPCI_TRY(gpci_launch(handle, move_large<S>, summary.large_cells ? layout.tiles : 0, THREADS, 0,
                         plan.levels[1], plan.tiles, out));
    return gpci_launch(handle, finish<S>, summary.mixed_cells + summary.pieces, THREADS,
                       sizeof(TileSorter<S>), plan.levels[1], plan.mixed, summary.mixed_cells,
                       plan.pieces, out);
}

/* One pair of widths. */
struct Variant {
    uint32_t tile;
    size_t shared_bytes;
    gpc_status (*sort)(gpci_handle *handle, const gpci_sort_job &job, void *scratch, bool *sorted);
};

template <class Code, class Value, class S = Shape<Code, Value>>
constexpr Variant VARIANT = {
    S::TILE, std::max({sizeof(Splitter<S>), sizeof(SampleSorter<S>), sizeof(TileSorter<S>)}),
    sort_as<S>};

const Variant &variant_of(const gpci_sort_job *job)
{
    static constexpr Variant variants[2][3] = {
        {VARIANT<uint32_t, NoValue>, VARIANT<uint32_t, uint32_t>, VARIANT<uint32_t, uint64_t>},
        {VARIANT<uint64_t, NoValue>, VARIANT<uint64_t, uint32_t>, VARIANT<uint64_t, uint64_t>}};
    return variants[gpc_key_bytes(job->type) / 8][job->value_bytes / 4];
}

uint64_t max_count(const gpc_device *device, const gpci_sort_job *job)
{
    const Variant &variant = variant_of(job);
    return variant.shared_bytes <= device->shared_bytes
               ? (uint64_t{variant.tile} << MAX_DEPTH) / CELLS_PER_TILE
               : 0;
}

uint64_t least_worthwhile(const gpci_sort_job *job)
{
    if (gpc_key_bytes(job->type) == 8)
        return LEAST_WIDE_COUNT;
    return job->value_bytes == 4 ? LEAST_NARROW_PAIRS : UINT64_MAX;
}

uint64_t scratch_bytes(const gpc_device * /* device */, const gpci_sort_job *job)
{
    return lay_out(*job, variant_of(job).tile, nullptr).bytes;
}

gpc_status sort_items(gpci_handle *handle, const gpci_sort_job *job, void *scratch, bool *sorted)
{
    return variant_of(job).sort(handle, *job, scratch, sorted);
}

} // namespace

const gpci_learned_sort *gpci_learned_sort_gpu(void)
{
    static const gpci_learned_sort table = {max_count, least_worthwhile, scratch_bytes, sort_items};
    return &table;
}
