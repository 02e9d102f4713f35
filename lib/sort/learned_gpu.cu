/* The learned sort on a GPU: one to three passes that split, and one that sorts what they leave.
 * The levels alternate between the spare arrays and the room, so that the last is in the spare
 * ones. */
#include "sort/finish.cuh"
#include "sort/split.cuh"

using namespace gpci;
using namespace gpci::tiles;

namespace
{

constexpr unsigned MAX_LEVELS = 3;
/* Beyond this depth two levels leave runs so short that a third pass costs less. */
constexpr unsigned MAX_TWO_LEVEL_DEPTH = 17;

template <class Code> struct Plan {
    unsigned level_count;
    unsigned depth; /* of each level, except a last one whose parts choose their own */
    Level<Code> levels[MAX_LEVELS];
    Worklist<Code> work;

    Plan(uint64_t count, uint32_t tile, gpci_layout &layout) : levels{}
    {
        const unsigned total = depth_for(count, tile);
        const uint64_t tiles = count / tile;
        level_count = total <= MAX_DEPTH ? 1 : total <= MAX_TWO_LEVEL_DEPTH ? 2 : MAX_LEVELS;
        depth = (total + level_count / MAX_LEVELS) / level_count;
        for (unsigned l = 0; l < level_count; l++) {
            Level<Code> &level = levels[l];
            level.part_count = 1U << l * depth;
            level.parts = carve<Part<Code>>(layout, level.part_count);
            level.knots = carve<Code>(layout, uint64_t{level.part_count} * MAX_CELLS);
            level.totals = carve<uint32_t>(layout, uint64_t{level.part_count} * MAX_CELLS);
            level.ends = carve<uint16_t>(layout, (tiles + level.part_count) * MAX_CELLS);
            level.feeds = carve<Feed>(layout, l > 0 ? tiles + level.part_count : 0);
        }
        work.agenda = carve<Agenda>(layout, 1);
        /* Any two neighbouring pieces of a part hold more than a tile. */
        work.pieces =
            carve<Piece<Code>>(layout, 2 * (tiles + last().part_count) + most_chunks(count, tile));
        work.large_cells = carve<Piece<Code>>(layout, tiles);
        work.chunks = carve<Chunk>(layout, most_chunks(count, tile));
    }

    const Level<Code> &last() const
    {
        return levels[level_count - 1];
    }
};

template <class S, bool STABLE>
gpc_status split_levels(gpci_handle *handle, const gpci_sort_job &job, const uint64_t *live,
                        const Plan<typename S::Code> &plan)
{
    using It = typename S::It;
    using Code = typename S::Code;
    const uint64_t tiles = job.count / S::TILE;
    /* Unequal parts cost more than unequal cells, so their sample is larger. */
    const auto sample =
        static_cast<unsigned>(gpci_min(2 * SAMPLE_PER_CELL << plan.depth, MOST_RANKED<Code>));
    GPCI_TRY(gpci_launch_early(handle, plan_input<Code>, sample / RANK_WARPS, RANK_THREADS, 0, job,
                               live, plan.depth, sample, plan.levels[0], plan.work.agenda));
    GPCI_TRY(gpci_launch_early(handle, split_input<It, STABLE>, grid_for(handle, job, tiles + 1),
                               THREADS, sizeof(Splitter<S, STABLE>), job.from, job.count, live,
                               plan.depth, plan.levels[0]));
    for (unsigned l = 1; l < plan.level_count; l++) {
        const Level<Code> &from = plan.levels[l - 1];
        const Level<Code> &to = plan.levels[l];
        GPCI_TRY(gpci_launch_early(handle, plan_parts<Code>, to.part_count, THREADS,
                                   sizeof(Slots<typename S::Sample>), from, to,
                                   &to == &plan.last() ? 0 : plan.depth, S::TILE, job.seed));
        GPCI_TRY(gpci_launch_early(handle, split_parts<It, STABLE>,
                                   grid_for(handle, job, tiles + to.part_count), THREADS,
                                   sizeof(Splitter<S, STABLE>), from, job.count, live, to));
    }
    return GPC_OK;
}

template <class S>
gpc_status sort(gpci_handle *handle, const gpci_sort_job &job, const uint64_t *live,
                gpci_pairs room, gpci_pairs spare, void *tables)
{
    using Code = typename S::Code;
    static_assert(sizeof(Slots<S>) <= 99 << 10 && sizeof(Splitter<S, true>) <= 99 << 10);
    gpci_layout layout = {static_cast<char *>(tables), 0};
    Plan<Code> plan(job.count, S::TILE, layout);
    for (unsigned l = 0; l < plan.level_count; l++)
        plan.levels[l].items = (plan.level_count - l) % 2 ? spare : room;
    GPCI_TRY((job.unstable ? split_levels<S, false> : split_levels<S, S::PAIRS>)(handle, job, live,
                                                                                 plan));

    const Level<Code> &last = plan.last();
    const uint64_t tiles = job.count / S::TILE;
    GPCI_TRY(gpci_launch_early(handle, plan_pieces<Code>, last.part_count, THREADS, 0, last,
                               S::TILE, plan.work));
    GPCI_TRY(gpci_launch_early(handle, cut_large_cells<Code>,
                               gpci_min(tiles, handle->device->multiprocessors), THREADS, 0, last,
                               S::TILE, plan.work));
    /* Pieces are about five sixths full. */
    GPCI_TRY(gpci_launch_early(handle, finish<typename S::It>,
                               grid_for(handle, job, tiles + tiles / 4 + last.part_count), THREADS,
                               sizeof(Slots<S>), last, plan.work, outlet_of(job), room));
    return merge_chunks(handle, job, room, spare, S::TILE, plan.work.agenda, plan.work.chunks);
}

} // namespace

uint64_t gpci_sort_learned_bytes_gpu(const gpc_device *device, gpci_widths widths, uint64_t count)
{
    return with_shape(device, widths, [&](auto shape) {
        gpci_layout layout = {nullptr, 0};
        const Plan<typename decltype(shape)::Code> plan(count, shape.TILE, layout);
        return layout.bytes;
    });
}

gpc_status gpci_sort_learned_gpu(gpci_handle *handle, const gpci_sort_job *job,
                                 const uint64_t *live, gpci_pairs room, gpci_pairs spare,
                                 void *tables)
{
    return with_shape(handle->device, job->widths, [&](auto shape) {
        return sort<decltype(shape)>(handle, *job, live, room, spare, tables);
    });
}
