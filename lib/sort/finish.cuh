/* The last pass of the GPU's learned sort, in which a block sorts one piece into the output, and
 * the planning of those pieces. */
#ifndef GPCI_SORT_FINISH_CUH
#define GPCI_SORT_FINISH_CUH

#include "sort/plan.cuh"

namespace gpci::tiles
{

template <class Code> struct Worklist {
    Agenda *agenda;
    Piece<Code> *pieces;
    Piece<Code> *large_cells; /* those that exceed a tile */
    Chunk *chunks;
};

/* The end of the longest row of cells from `cell` that fits a tile; at least one cell. */
static __device__ inline unsigned reach_of(const uint32_t *starts, unsigned cells, unsigned cell,
                                           uint32_t tile)
{
    unsigned end = cell + 1;
    for (unsigned step = cells / 2; step > 0; step /= 2)
        if (end + step <= cells && starts[end + step] - starts[cell] <= tile)
            end += step;
    return end;
}

/* The bits in the width of a cell that has a knot at each end and more than one code, or else 0. */
template <class Code>
__device__ unsigned width_bits(const Code *knots, unsigned cells, unsigned cell)
{
    const Code width = cell > 0 && cell + 1 < cells ? knots[cell + 1] - knots[cell] : 0;
    return width > 1 ? highest_bit(width) : 0;
}

/* Cells hold about as many items, so where their widths differ greatly no line fits, and seldom one
 * round of refinement. This looks at a few cells from just before `first`. */
static __device__ inline bool look_lumpy(const uint8_t *bits, unsigned first)
{
    constexpr unsigned CELLS = 5, UNEVEN_BITS = 4; /* tuned on the sets of bench/make-keys */
    unsigned least = UINT8_MAX, most = 0;
    for (unsigned cell = max(first, 1U) - 1; cell < min(first - 1 + CELLS, MAX_CELLS); cell++) {
        least = bits[cell] ? min(least, unsigned{bits[cell]}) : least;
        most = max(most, unsigned{bits[cell]});
    }
    return most >= least + UNEVEN_BITS;
}

/* A block packs one part's cells, by their exact sizes, into pieces of at most a tile. */
template <class Code>
__global__ void __launch_bounds__(THREADS)
    plan_pieces(const __grid_constant__ Level<Code> last, uint32_t tile, Worklist<Code> work)
{
    gpci_await_earlier();
    __shared__ Sum<uint32_t> sum;
    __shared__ uint32_t starts[MAX_CELLS + 1];
    __shared__ uint16_t reach[MAX_CELLS];
    __shared__ uint16_t firsts[MAX_CELLS];
    __shared__ uint8_t bits[MAX_CELLS];
    __shared__ uint32_t piece_count;
    __shared__ uint32_t first_piece;

    const uint32_t size = last.totals[size_t{blockIdx.x} * MAX_CELLS + threadIdx.x];
    const Part<Code> part = last.parts[blockIdx.x];
    if (part.count == 0)
        return;
    const unsigned cells = 1U << part.depth;
    bits[threadIdx.x] = static_cast<uint8_t>(
        width_bits(last.knots + size_t{blockIdx.x} * MAX_CELLS, cells, threadIdx.x));
    starts[threadIdx.x + 1] = size + [&] {
        uint32_t total = 0;
        return sum.before(size, total);
    }();
    if (threadIdx.x == 0)
        starts[0] = 0;
    __syncthreads();
    reach[threadIdx.x] = static_cast<uint16_t>(reach_of(starts, cells, threadIdx.x, tile));
    __syncthreads();
    if (threadIdx.x == 0) {
        uint32_t count = 0;
        for (unsigned cell = 0; cell < cells; cell = reach[cell])
            firsts[count++] = static_cast<uint16_t>(cell);
        piece_count = count;
        first_piece = atomicAdd(&work.agenda->pieces, count);
    }
    __syncthreads();
    if (threadIdx.x >= piece_count)
        return;
    const unsigned first = firsts[threadIdx.x];
    Piece<Code> piece = last.cells_of(blockIdx.x, part, first, reach[first], tile);
    piece.runs.count = starts[reach[first]] - starts[first];
    piece.runs.target = part.target + starts[first];
    piece.is_lumpy = piece.low != piece.high && look_lumpy(bits, first);
    if (piece.runs.count > tile) {
        work.large_cells[atomicAdd(&work.agenda->large_cells, 1)] = piece;
        piece.runs.count = 0;
    }
    work.pieces[first_piece + threadIdx.x] = piece;
}

/* A block cuts a large cell into pieces. Unless it holds one code, they must be merged afterwards.
 */
template <class Code>
__global__ void __launch_bounds__(THREADS)
    cut_large_cells(const __grid_constant__ Level<Code> last, uint32_t tile, Worklist<Code> work)
{
    gpci_await_earlier();
    __shared__ uint32_t first_piece;
    for (uint32_t i = blockIdx.x; i < work.agenda->large_cells; i += gridDim.x) {
        Piece<Code> cell = work.large_cells[i];
        cell.is_chunk = cell.low != cell.high;
        if (threadIdx.x == 0)
            first_piece = atomicAdd(&work.agenda->pieces, (cell.runs.count + tile - 1) / tile);
        if (threadIdx.x < GPCI_WARP && cell.is_chunk)
            list_chunks(work.agenda, work.chunks, cell.runs.target, cell.runs.count, tile);
        __syncthreads();
        cut_into_tiles(last, cell, tile, work.pieces + first_piece,
                       [](uint32_t, uint32_t, uint32_t) {});
    }
}

template <class It>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    finish(Level<typename It::Key> from, Worklist<typename It::Key> work, Outlet to,
           gpci_pairs room)
{
    gpci_await_earlier();
    using S = ShapeHere<It>;
    auto &slots = shared_as<Slots<S>>();
    const uint32_t pieces = work.agenda->pieces;
    for (uint32_t i = blockIdx.x; i < pieces; i += gridDim.x) {
        const Piece<typename S::Code> piece = work.pieces[i];
        const Runs &runs = piece.runs;
        if (runs.count == 0)
            continue;
        if (piece.is_lumpy) {
            Share<S> mine = {};
            clear_for_sort(slots, runs.count);
            slots.map.gather(from, runs, nullptr, mine);
            sort_by_polyline(slots, mine, runs.count, piece.low, piece.high);
            slots.write_out(Order::DENSE, mine, to, room, piece.is_chunk, runs.target, runs.count);
        } else {
            /* With values, this pass is bound by shared memory. */
            const bool prefetches = S::IS_LARGE && !S::PAIRS && i + LEAD < pieces;
            Share<S> mine = {};
            clear_for_sort(slots, runs.count);
            slots.map.gather(from, runs, prefetches ? &work.pieces[i + LEAD].runs : nullptr, mine);
            if (piece.low == piece.high) {
                write(mine, to, runs.target, runs.count);
            } else {
                const Order order = sort_by_line(slots, mine, runs.count, piece.low, piece.high);
                slots.write_out(order, mine, to, room, piece.is_chunk, runs.target, runs.count,
                                piece.low);
            }
        }
        if (i + gridDim.x < pieces)
            __syncthreads();
    }
}

} // namespace gpci::tiles

#endif
