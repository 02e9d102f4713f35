/* What the passes of the GPU's learned sort share: tiles, and reading a piece out of them.
 *
 * A pass splits each tile into cells within shared memory and writes it back whole, with a row of
 * a table that says where its cells end. So a cell is a run in each tile, and no pass needs the
 * cells' sizes beforehand. The next pass reads a piece: a tile's worth of such runs. */
#ifndef GPCI_CDF_TILES_CUH
#define GPCI_CDF_TILES_CUH

#include "cdf/learned.h"
#include "core/launch.cuh"

#include <cub/util_type.cuh>
#include <type_traits>

/* Tuned on an H100. Two blocks share a multiprocessor, so that one computes while the other waits
 * for memory; that leaves 64 registers a thread, half of them for its items. */
constexpr unsigned THREADS = 512;
constexpr unsigned BLOCKS_PER_MULTIPROCESSOR = 2;
constexpr unsigned WARPS = THREADS / GPCI_WARP;
constexpr unsigned MAX_SEGMENT_DEPTH = 9; /* a thread for each segment */
constexpr unsigned MAX_CELL_DEPTH = 10;   /* two cells for each thread */
constexpr unsigned MAX_CELLS = 1U << MAX_CELL_DEPTH;

using NoValue = cub::NullType;

/* A tile takes at most 64 KiB. */
template <class CodeType, class ValueType, unsigned MAX_ITEMS = 16> struct Shape {
    using Code = CodeType;
    using Value = ValueType;
    static constexpr bool PAIRS = !std::is_same_v<Value, NoValue>;
    static constexpr unsigned ITEMS =
        sizeof(Code) + (PAIRS ? sizeof(Value) : 0) <= 8 ? MAX_ITEMS : 8;
    static constexpr unsigned STRETCH = GPCI_WARP * ITEMS; /* of a tile, for each warp */
    static constexpr unsigned TILE = THREADS * ITEMS;
    static constexpr Code MAX_CODE = ~Code{0};
};

/* The result of a pass. The cells of the first are called segments; the second cuts each segment
 * into cells of its own. */
struct Level {
    void *codes;
    void *values;
    unsigned depth;        /* log2 of the cells in a tile */
    uint16_t *ends;        /* for each tile, where each cell ends in it */
    uint32_t *totals;      /* for each segment, the items in each cell */
    const uint64_t *knots; /* for each segment, the codes that start its cells */
    unsigned knot_stride;

    __host__ __device__ unsigned cells() const
    {
        return 1U << depth;
    }

    __device__ uint32_t start_in_tile(uint32_t tile, unsigned cell) const
    {
        return cell == 0 ? 0 : ends[(size_t{tile} << depth) + cell - 1];
    }

    __device__ uint64_t least_code(unsigned segment, unsigned cell, uint64_t max_code) const
    {
        return gpci_cell_start(knots + (segment << depth), knot_stride, cell, max_code);
    }
};

/* Of the items in cells [first_cell, end_cell) of tiles [first_tile, end_tile), in tile order, the
 * `count` that follow the first `skip`. */
struct alignas(16) Piece {
    uint32_t first_tile;
    uint32_t end_tile;
    uint32_t first_cell;
    uint32_t end_cell;
    uint32_t skip;
    uint32_t count;
    uint32_t target; /* where it goes in the output */
    uint64_t low;    /* bounds on its codes */
    uint64_t high;
};

template <class Word> __device__ __forceinline__ Word encode(gpci_coding coding, Word bits)
{
    if constexpr (sizeof bits == 4)
        return gpci_encode32(coding, bits);
    else
        return gpci_encode64(coding, bits);
}

template <class Word> __device__ __forceinline__ Word decode(gpci_coding coding, Word code)
{
    if constexpr (sizeof code == 4)
        return gpci_decode32(coding, code);
    else
        return gpci_decode64(coding, code);
}

template <class Storage> __device__ __forceinline__ Storage &shared_as()
{
    extern __shared__ uint4 shared_memory[];
    return *reinterpret_cast<Storage *>(shared_memory);
}

/* Calls visit(k, i) for each of this thread's items among a tile's first `count`: its k-th, which
 * is the tile's i-th. A warp has a stretch of the tile, so all but one need no test for each item.
 */
template <class S, class Visit>
__device__ __forceinline__ void for_each_item(unsigned count, Visit visit)
{
    const unsigned start = threadIdx.x / GPCI_WARP * S::STRETCH;
    const unsigned first = start + threadIdx.x % GPCI_WARP;
    if (start + S::STRETCH <= count) {
#pragma unroll
        for (unsigned k = 0; k < S::ITEMS; k++)
            visit(k, first + k * GPCI_WARP);
    } else if (start < count) {
        /* Hidden from the optimiser, which would keep every test's result for the next visit. */
        int left = static_cast<int>(count - first);
        asm volatile("" : "+r"(left));
#pragma unroll
        for (unsigned k = 0; k < S::ITEMS; k++)
            if (static_cast<int>(k * GPCI_WARP) < left)
                visit(k, first + k * GPCI_WARP);
    }
}

template <unsigned LANES, class Number> __device__ __forceinline__ Number running_sum(Number number)
{
#pragma unroll
    for (unsigned step = 1; step < LANES; step *= 2) {
        const Number earlier = __shfl_up_sync(GPCI_ALL_LANES, number, step);
        number += threadIdx.x % GPCI_WARP >= step ? earlier : 0;
    }
    return number;
}

template <class Number> struct BlockSum {
    Number of_warp[WARPS];

    /* The sum over the threads before this one. It holds one barrier, and needs another before its
     * next use. */
    __device__ __forceinline__ Number before(Number mine, Number &total)
    {
        const unsigned lane = threadIdx.x % GPCI_WARP;
        const unsigned warp = threadIdx.x / GPCI_WARP;
        const Number in_warp = running_sum<GPCI_WARP>(mine);
        if (lane == GPCI_WARP - 1)
            of_warp[warp] = in_warp;
        __syncthreads();
        const Number whole_warp = of_warp[lane % WARPS];
        const Number warps = running_sum<WARPS>(whole_warp);
        total = __shfl_sync(GPCI_ALL_LANES, warps, WARPS - 1);
        return __shfl_sync(GPCI_ALL_LANES, warps - whole_warp, warp) + in_warp - mine;
    }
};

/* A tile's items in shared memory, or a thread's in registers. */
template <class S, unsigned COUNT> struct Items {
    typename S::Code codes[COUNT];
    typename S::Value values[S::PAIRS ? COUNT : 1];

    __device__ __forceinline__ void load(unsigned at, const void *from_codes,
                                         const void *from_values, size_t index)
    {
        codes[at] = static_cast<const typename S::Code *>(from_codes)[index];
        if constexpr (S::PAIRS)
            values[at] = static_cast<const typename S::Value *>(from_values)[index];
    }

    template <class Others>
    __device__ __forceinline__ void take(unsigned at, const Others &from, unsigned index)
    {
        load(at, from.codes, from.values, index);
    }

    __device__ __forceinline__ void store(unsigned at, void *to_codes, void *to_values,
                                          size_t index, gpci_coding coding = {}) const
    {
        static_cast<typename S::Code *>(to_codes)[index] = decode(coding, codes[at]);
        if constexpr (S::PAIRS)
            static_cast<typename S::Value *>(to_values)[index] = values[at];
    }
};

template <class S> using Tile = Items<S, S::TILE>;
template <class S> using Share = Items<S, S::ITEMS>;

/* Finds the run that each item of a piece lies in, without a search. A row is 32 items. */
template <class S> struct RunMap {
    struct alignas(8) Row {
        uint32_t starts; /* a bit for each item, but the first, at which a run starts */
        uint32_t first_run;
    };
    Row rows[S::TILE / GPCI_WARP];
    uint32_t shifts[S::TILE]; /* for each run: from an item's index to its place in the level */
    BlockSum<uint32_t> sum;

    __device__ __forceinline__ void mark(unsigned run, unsigned begin, unsigned end)
    {
        if (begin % GPCI_WARP != 0)
            atomicOr(&rows[begin / GPCI_WARP].starts, 1U << begin % GPCI_WARP);
#pragma unroll 1
        for (unsigned row = (begin + GPCI_WARP - 1) / GPCI_WARP; row * GPCI_WARP < end; row++)
            rows[row].first_run = run;
    }

    /* Ends in a barrier. */
    __device__ __forceinline__ void build(const Level &level, const Piece &piece)
    {
        if (threadIdx.x < S::TILE / GPCI_WARP)
            rows[threadIdx.x].starts = 0;
        uint32_t done = 0; /* runs in the upper 16 bits, their items in the lower */
        for (uint32_t first = piece.first_tile; first < piece.end_tile; first += THREADS) {
            const uint32_t tile = first + threadIdx.x;
            const bool inside = tile < piece.end_tile;
            const uint32_t start = inside ? level.start_in_tile(tile, piece.first_cell) : 0;
            const uint32_t length = inside ? level.start_in_tile(tile, piece.end_cell) - start : 0;
            uint32_t total = 0;
            const uint32_t before = done + sum.before(length ? length | 1U << 16 : 0, total);
            if (length) {
                const uint32_t begin = before & UINT16_MAX;
                shifts[before >> 16] = tile * S::TILE + start - begin + piece.skip;
                mark(before >> 16, max(begin, piece.skip) - piece.skip,
                     min(begin + length - piece.skip, piece.count));
            }
            done += total;
            __syncthreads();
        }
    }

    /* Loads this thread's share of the piece. The map's memory is free after the next barrier. */
    __device__ __forceinline__ void gather(const Level &level, const Piece &piece, Share<S> &mine)
    {
        build(level, piece);
        const uint32_t lanes_so_far = (2U << threadIdx.x % GPCI_WARP) - 1;
        const Row *own_rows = rows + threadIdx.x / GPCI_WARP * S::ITEMS;
        for_each_item<S>(piece.count, [&](unsigned k, unsigned i) {
            const Row row = own_rows[k];
            const uint32_t run = row.first_run + __popc(row.starts & lanes_so_far);
            mine.load(k, level.codes, level.values, shifts[run] + i);
        });
    }
};

/* A block's main store: first the map of its piece, then the items in their new order. */
template <class S> union Stage {
    RunMap<S> map;
    Tile<S> tile;

    __device__ __forceinline__ void write(unsigned count, void *keys, void *values, size_t target,
                                          gpci_coding coding = {}) const
    {
        Share<S> mine = {};
        for_each_item<S>(count, [&](unsigned k, unsigned i) { mine.take(k, tile, i); });
        for_each_item<S>(count, [&](unsigned k, unsigned i) {
            mine.store(k, keys, values, target + i, coding);
        });
    }
};

#endif
