/* Sorts segments on a GPU. Neighbouring ones share a tile, where each starts as a slot of its own;
 * one that exceeds a tile is sorted in chunks. */
#include "core/partition.cuh"
#include "sort/chunks.cuh"
#include "sort/refine.cuh"

using namespace gpci;
using namespace gpci::tiles;

namespace
{

constexpr unsigned PLAN_THREADS = 128;

/* What one block sorts: whole segments, or if there are none a chunk of one. */
struct Group {
    uint32_t target;
    uint32_t count;
    uint64_t first_segment;
    uint64_t end_segment;
    bool is_merged; /* afterwards, with the segment's other chunks */
};

struct Plan {
    uint32_t tile;
    uint32_t window; /* the segments that start within one make a group; at least half a tile */
    Agenda *agenda;
    Group *groups;
    Chunk *chunks;

    Plan(uint64_t count, uint32_t tile_items, uint64_t row, gpci_layout &layout)
        : tile(tile_items),
          window(row && row <= tile ? tile - tile % static_cast<uint32_t>(row) : tile - tile / 8),
          agenda(carve<Agenda>(layout, 1)), groups(carve<Group>(layout, 5 * (count / tile + 1))),
          chunks(carve<Chunk>(layout, most_chunks(count, tile)))
    {
    }
};

/* A warp plans one window. Only its last segment can reach beyond it. */
__global__ __launch_bounds__(PLAN_THREADS) void plan_groups(gpci_segments segments, uint64_t limit,
                                                            const uint64_t *live, Plan plan)
{
    gpci_await_earlier();
    const unsigned lane = threadIdx.x % GPCI_WARP;
    const uint64_t count = gpci_live_count(limit, live);
    const uint64_t start = gpci_thread_index() / GPCI_WARP * plan.window;
    if (start >= count)
        return;
    const auto first_from = [&](uint64_t place) {
        return warp_partition_point(0, segments.count,
                                    [&](uint64_t i) { return segment_start(segments, i) < place; });
    };
    const auto start_of = [&](uint64_t i) {
        return static_cast<uint32_t>(segment_start(segments, i));
    };
    const uint64_t first = first_from(start);
    const uint64_t end = first_from(gpci_min(start + plan.window, count));
    const uint64_t shared_end = end - (start_of(end) - start_of(first) > plan.tile);
    const uint32_t target = start_of(shared_end);
    const uint32_t rest = start_of(end) - target;
    const uint32_t shared = target > start_of(first);
    const uint32_t chunks = (rest + plan.tile - 1) / plan.tile;
    const uint32_t index = __shfl_sync(
        GPCI_ALL_LANES, lane == 0 ? atomicAdd(&plan.agenda->pieces, shared + chunks) : 0, 0);
    if (lane == 0 && shared)
        plan.groups[index] = {start_of(first), target - start_of(first), first, shared_end, false};
    for (uint32_t i = lane; i < chunks; i += GPCI_WARP)
        plan.groups[index + shared + i] = {target + i * plan.tile,
                                           min(rest - i * plan.tile, plan.tile), 0, 0, chunks > 1};
    if (chunks > 1)
        list_chunks(plan.agenda, plan.chunks, target, rest, plan.tile);
}

template <class It>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    sort_groups(gpci_sort_input from, gpci_segments segments, Plan plan, Outlet to, gpci_pairs room)
{
    gpci_await_earlier();
    using S = ShapeHere<It>;
    auto &slots = shared_as<Slots<S>>();
    for (uint32_t g = blockIdx.x; g < plan.agenda->pieces; g += gridDim.x) {
        const Group group = plan.groups[g];
        Share<S> mine = {};
        read(mine, from, group.target, group.count);
        slots.clear_slots(group.count);
        for_each_item<S>(group.count,
                         [&](unsigned k, unsigned i) { slots.put(i, mine.codes[k], i); });
        __syncthreads();
        bool overfull = false;
        const bool is_chunk = group.first_segment == group.end_segment;
        for (uint64_t i = group.first_segment + threadIdx.x; i < group.end_segment + is_chunk;
             i += THREADS) {
            const auto begin =
                static_cast<uint16_t>(is_chunk ? 0 : segment_start(segments, i) - group.target);
            const auto end = static_cast<uint16_t>(
                is_chunk ? group.count : segment_start(segments, i + 1) - group.target);
            slots.mark_head(begin);
            overfull |= end > begin + FULL_SLOT;
        }
        if (__syncthreads_or(overfull))
            refine(mine, FULL_SLOT, from.pairs.coding.negative != 0, from.pairs.coding.rotation);
        slots.write_out(Order::SEGMENTS, mine, to, room, group.is_merged, group.target,
                        group.count);
        __syncthreads();
    }
}

template <class S>
gpc_status sort(gpci_handle *handle, const gpci_sort_job &job, gpci_pairs room, gpci_pairs spare,
                void *tables)
{
    gpci_layout layout = {static_cast<char *>(tables), 0};
    const Plan plan(job.count, S::TILE, job.segments.offsets ? 0 : job.segments.length, layout);
    const uint64_t windows = gpci_divide_up(job.count, plan.window);
    GPCI_TRY(gpci_fill(handle, plan.agenda, 0, sizeof *plan.agenda));
    GPCI_TRY(gpci_launch_early(handle, plan_groups,
                               gpci_divide_up(windows * GPCI_WARP, PLAN_THREADS), PLAN_THREADS, 0,
                               job.segments, job.count, job.live, plan));
    GPCI_TRY(gpci_launch_early(handle, sort_groups<typename S::It>, windows, THREADS,
                               sizeof(Slots<S>), job.from, job.segments, plan, outlet_of(job),
                               room));
    return merge_chunks(handle, job, room, spare, S::TILE, plan.agenda, plan.chunks);
}

} // namespace

uint64_t gpci_sort_segments_bytes_gpu(const gpc_device *device, gpci_widths widths, uint64_t count)
{
    gpci_layout layout = {nullptr, 0};
    const Plan plan(count, with_shape(device, widths, [](auto shape) { return shape.TILE; }), 0,
                    layout);
    return layout.bytes;
}

gpc_status gpci_sort_segments_gpu(gpci_handle *handle, const gpci_sort_job *job, gpci_pairs room,
                                  gpci_pairs spare, void *tables)
{
    return with_shape(handle->device, job->widths, [&](auto shape) {
        return sort<decltype(shape)>(handle, *job, room, spare, tables);
    });
}
