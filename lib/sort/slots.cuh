/* A block's items in shared memory, in the order of their slots: counting the slots, moving items
 * to them, and the final order within each. */
#ifndef GPCI_SORT_SLOTS_CUH
#define GPCI_SORT_SLOTS_CUH

#include "sort/levels.cuh"
#include "sort/polyline.cuh"

namespace gpci::tiles
{

/* Each item of a slot is compared with all the others, so one with more than this is overfull. */
constexpr unsigned FULL_SLOT = GPCI_WARP;
/* In a dense tile, a few slots of up to so many still cost less than a round of refinement. */
constexpr unsigned LONG_SLOT = 128;

/* Slots of fewer items than this are sparse. Most hold at most NEAR + 1. */
constexpr unsigned SPARSE_SLOT = 8;
constexpr unsigned NEAR = 2;

/* How a slot's items find their order. In the last three, each slot's items are less than the next
 * one's and sentinels lie beyond both ends, so comparing with another slot does no harm. */
enum class Order {
    SEGMENTS, /* each is compared with the others, which the heads show */
    DENSE,    /* the same, several at a time */
    SPARSE,   /* there are no heads, and each is compared with its neighbours */
    PACKED    /* the same, and one word holds a code's distance from the least, and its origin */
};

/* Positions [begin, end) of a tile. */
struct alignas(4) Span {
    uint16_t begin;
    uint16_t end;
};

/* An item's place is its slot in the upper 16 bits, and its turn there in the lower. */
__device__ __forceinline__ unsigned turn_of(uint32_t place)
{
    return place & UINT16_MAX;
}

/* It must be at the start of the block's shared memory. Values stay out of it until the end: an
 * item carries its origin in the tile, which also breaks ties. */
template <class S> struct Slots {
    using Code = typename S::Code;
    static constexpr unsigned ROWS = S::TILE / GPCI_WARP; /* of 32 positions */
    static constexpr bool PACKS = S::PAIRS && sizeof(Code) == 4;
    /* The comparisons in flight in a dense slot. */
    static constexpr unsigned AT_ONCE = sizeof(Code) > 8 ? 2 : 4;

    union {
        RunMap<S> map;
        Polyline<S> polyline;
        struct {
            Code codes[SPARSE_SLOT + S::TILE + SPARSE_SLOT];
            uint16_t origins[S::PAIRS ? SPARSE_SLOT + S::TILE + SPARSE_SLOT : 1];
        } items; /* with room for sentinels */
    };
    union alignas(16) {
        uint32_t words[S::TILE]; /* 16 bits for each slot: its count, then its start */
        struct {
            uint32_t words[S::TILE / 2];
            uint32_t least[ROWS]; /* see refine.cuh */
            uint32_t greatest[ROWS];
        } later;
        typename S::Value values[S::PAIRS ? S::TILE : 1]; /* by origin */
    } table;
    /* A bit for each position that starts a slot, with a word to spare on either side. */
    uint32_t heads[ROWS + 2];
    union {
        Span covers[ROWS + 2]; /* the overfull slot that holds the start of each row, or nothing */
        uint32_t reaches[ROWS + 2]; /* how far apart a sparse slot's items lie, if beyond NEAR */
    };
    Sum<uint64_t> sum;

    /* WORDS of the counters for each thread, in chunks that lie THREADS chunks apart. */
    template <unsigned WORDS> struct Counters {
        static constexpr unsigned WIDTH = WORDS < 4 ? WORDS : 4;
        static constexpr unsigned CHUNKS = WORDS / WIDTH;
        static_assert(CHUNKS <= 4, "a thread's sums share one 64-bit word");
        struct alignas(4 * WIDTH) Chunk {
            uint32_t words[WIDTH];
        };
    };

    template <unsigned WORDS> __device__ __forceinline__ auto *chunks()
    {
        return reinterpret_cast<typename Counters<WORDS>::Chunk *>(table.words);
    }

    /* Leaves no slot but for one that starts after the items. */
    __device__ __forceinline__ void clear_slots(unsigned count)
    {
        if (threadIdx.x >= ROWS + 2)
            return;
        heads[threadIdx.x] = threadIdx.x == count / GPCI_WARP + 1 ? 1U << count % GPCI_WARP : 0;
        covers[threadIdx.x] = {};
    }

    __device__ __forceinline__ void mark_head(unsigned at)
    {
        atomicOr(&heads[at / GPCI_WARP + 1], 1U << at % GPCI_WARP);
    }

    __device__ __forceinline__ unsigned start_of(unsigned slot) const
    {
        return reinterpret_cast<const uint16_t *>(table.words)[slot];
    }

    __device__ __forceinline__ uint32_t join(unsigned slot)
    {
        const unsigned half = slot % 2 * 16;
        return __byte_perm(atomicAdd(&table.words[slot / 2], 1U << half) >> half, slot, 0x5410);
    }

    __device__ __forceinline__ Code code_at(unsigned at) const
    {
        return items.codes[static_cast<int>(at) + int{SPARSE_SLOT}];
    }

    __device__ __forceinline__ unsigned origin_at(unsigned at) const
    {
        return S::PAIRS ? items.origins[static_cast<int>(at) + int{SPARSE_SLOT}] : 0;
    }

    __device__ __forceinline__ void put(unsigned at, Code code, unsigned origin)
    {
        items.codes[at + SPARSE_SLOT] = code;
        if constexpr (S::PAIRS)
            items.origins[at + SPARSE_SLOT] = static_cast<uint16_t>(origin);
    }

    __device__ __forceinline__ void put_sentinels(unsigned count)
    {
        if (threadIdx.x >= SPARSE_SLOT)
            return;
        put(threadIdx.x - SPARSE_SLOT, 0, 0);
        put(count + threadIdx.x, S::MAX_CODE, UINT16_MAX);
    }

    /* It holds one barrier. */
    template <unsigned WORDS> __device__ __forceinline__ void turn_counts_to_starts()
    {
        using C = Counters<WORDS>;
        auto *own = chunks<WORDS>() + threadIdx.x;
        uint64_t mine = 0;
#pragma unroll
        for (unsigned c = 0; c < C::CHUNKS; c++) {
            const typename C::Chunk counts = own[c * THREADS];
            uint32_t both = 0;
#pragma unroll
            for (const uint32_t word : counts.words)
                both += word;
            mine |= uint64_t{both * 0x10001 >> 16} << 16 * c;
        }
        uint64_t totals = 0;
        uint64_t before = sum.before(mine, totals);
        before += totals * 0x0001000100010000;
#pragma unroll
        for (unsigned c = 0; c < C::CHUNKS; c++) {
            typename C::Chunk counts = own[c * THREADS];
            uint32_t start = before >> 16 * c & UINT16_MAX;
#pragma unroll
            for (uint32_t &word : counts.words) {
                const uint32_t two_counts = word;
                word = start * 0x10001 + (two_counts << 16);
                start = (word + two_counts) >> 16;
            }
            own[c * THREADS] = counts;
        }
    }

    /* From the heads. A thread takes a row, and its warp finds the nearest words that have any. */
    __device__ __forceinline__ void find_covers()
    {
        const unsigned row = threadIdx.x;
        const uint32_t *words = heads + 1;
        if (row >= ROWS)
            return;
        unsigned earlier = 0;
        unsigned later = ROWS;
#pragma unroll
        for (unsigned first = 0; first < ROWS; first += GPCI_WARP) {
            const uint32_t marked =
                __ballot_sync(GPCI_ALL_LANES, words[first + row % GPCI_WARP] != 0);
            const auto below = [&](unsigned end) {
                return __funnelshift_lc(UINT32_MAX, 0, max(end, first) - first);
            };
            if (const uint32_t rows = marked & below(row))
                earlier = first + GPCI_WARP - 1 - __clz(static_cast<int>(rows));
            if (const uint32_t rows = marked & ~below(row + 1))
                later = min(later, first + gpci_lowest_bit(rows));
        }
        const uint32_t own = words[row];
        const unsigned begin =
            own & 1 ? row * GPCI_WARP
                    : (earlier + 1) * GPCI_WARP - 1 - __clz(static_cast<int>(words[earlier]));
        const uint32_t next = own > 1 ? own & ~1U : words[later];
        const unsigned end =
            next ? (own > 1 ? row : later) * GPCI_WARP + gpci_lowest_bit(next) : begin;
        covers[row] = end - begin > FULL_SLOT
                          ? Span{static_cast<uint16_t>(begin), static_cast<uint16_t>(end)}
                          : Span{};
    }

    /* Puts the start of the item's slot in place of the slot. */
    __device__ __forceinline__ uint32_t locate(uint32_t place) const
    {
        return __byte_perm(place, start_of(place >> 16), 0x5410);
    }

    __device__ __forceinline__ void land(uint32_t located, Code code, unsigned origin,
                                         bool marks = true)
    {
        const unsigned at = (located >> 16) + turn_of(located);
        put(at, code, origin);
        if (marks && turn_of(located) == 0)
            mark_head(at);
    }

    template <bool PACKED = false>
    __device__ __forceinline__ void land_in_sparse(uint32_t located, Code code, unsigned origin)
    {
        const unsigned start = located >> 16, turn = turn_of(located);
        if constexpr (PACKED)
            items.codes[start + turn + SPARSE_SLOT] = code;
        else
            put(start + turn, code, origin);
        if (turn <= NEAR)
            return;
        atomicMax(&reaches[start / GPCI_WARP], turn);
        atomicMax(&reaches[(start + turn) / GPCI_WARP], turn);
    }

    /* Adds 1 to the tally if their item comes after ours. It is the carry of one long addition,
     * which takes half the instructions that the compiler finds. */
    static __device__ __forceinline__ void
    tally_if_after(uint32_t &tally, Code theirs, uint32_t their_turn, Code ours, uint32_t our_turn)
    {
        uint32_t word = their_turn;
        asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(word) : "r"(~our_turn));
#pragma unroll
        for (unsigned shift = 0; shift < 8 * sizeof(Code); shift += 32)
            asm volatile("addc.cc.u32 %0, %1, %2;"
                         : "=r"(word)
                         : "r"(static_cast<uint32_t>(theirs >> shift)),
                           "r"(~static_cast<uint32_t>(ours >> shift)));
        asm volatile("addc.u32 %0, %0, 0;" : "+r"(tally));
    }

    /* The place of the item at `at` among those of its slot, [begin, last]. It compares LOADS at a
     * time, so any that follow the slot must be greater. Without origins, positions break ties. */
    template <unsigned LOADS>
    __device__ __forceinline__ unsigned rank_in_slot(unsigned begin, unsigned last, unsigned at,
                                                     Code code, unsigned origin) const
    {
        uint32_t tally = 0;
#pragma unroll 1
        do {
            Code theirs[LOADS];
            uint32_t turns[LOADS];
#pragma unroll
            for (unsigned i = 0; i < LOADS; i++) {
                theirs[i] = code_at(begin + i);
                turns[i] = S::PAIRS ? origin_at(begin + i) : begin + LOADS;
            }
#pragma unroll
            for (unsigned i = 0; i < LOADS; i++)
                tally_if_after(tally, theirs[i], turns[i], code,
                               S::PAIRS ? origin : at + LOADS - i);
            begin += LOADS;
        } while (begin <= last);
        return begin - 1 - tally;
    }

    template <bool HAS_ORIGINS>
    __device__ __forceinline__ unsigned rank_among_neighbours(unsigned at, Code code,
                                                              unsigned origin) const
    {
        const unsigned reach = max(reaches[at / GPCI_WARP], NEAR);
        uint32_t tally = 0;
        const auto compare = [&](unsigned step) {
            const Code left = code_at(at - step), right = code_at(at + step);
            if constexpr (HAS_ORIGINS) {
                const unsigned turns[] = {origin_at(at - step), origin_at(at + step)};
                tally_if_after(tally, left, turns[0], code, origin);
                tally_if_after(tally, right, turns[1], code, origin);
            } else {
                tally_if_after(tally, left, 0, code, 0);
                tally_if_after(tally, right, 1, code, 0);
            }
        };
#pragma unroll
        for (unsigned step = 1; step <= NEAR; step++)
            compare(step);
#pragma unroll 1
        for (unsigned step = reach; step > NEAR; step--)
            compare(step);
        return at + reach - tally;
    }

    template <Order ORDER>
    __device__ __forceinline__ unsigned rank_of(unsigned at, Code code, unsigned origin) const
    {
        if constexpr (ORDER == Order::SPARSE)
            return rank_among_neighbours<S::PAIRS>(at, code, origin);
        const auto heads_after = [&](int row) {
            const uint32_t *words = heads + at / GPCI_WARP + row;
            return __funnelshift_rc(words[0], words[1], at % GPCI_WARP + 1);
        };
        /* Each word has 32 positions: the first ends at this one, and the second starts after it.
         */
        int rows[] = {0, 1};
        uint32_t words[] = {heads_after(0), heads_after(1)};
        if constexpr (ORDER == Order::DENSE) {
            while (words[0] == 0)
                words[0] = heads_after(--rows[0]);
            while (words[1] == 0)
                words[1] = heads_after(++rows[1]);
        }
        const unsigned begin = at + rows[0] * GPCI_WARP - __clz(static_cast<int>(words[0]));
        const unsigned last = at + (rows[1] - 1) * GPCI_WARP + gpci_lowest_bit(words[1]);
        return rank_in_slot<ORDER == Order::DENSE ? AT_ONCE : 1>(begin, last, at, code, origin);
    }

    /* Calls visit(rank, code, origin) for each of the first `count` items, once the slots are
     * refined. A rank is close to its position, and a warp starts at a whole line of the output,
     * which is at `first`. Packed codes count from `low`. */
    template <Order ORDER, class Visit>
    __device__ __forceinline__ void for_each_in_order(uint32_t first, unsigned count, Visit visit,
                                                      Code low = 0) const
    {
#pragma unroll 2
        for (unsigned at = (threadIdx.x - first % GPCI_WARP) % THREADS; at < count; at += THREADS) {
            const Code code = code_at(at);
            if constexpr (ORDER == Order::PACKED) {
                visit(rank_among_neighbours<false>(at, code, 0), low + code / S::TILE,
                      static_cast<unsigned>(code % S::TILE));
            } else {
                const unsigned origin = origin_at(at);
                visit(rank_of<ORDER>(at, code, origin), code, origin);
            }
        }
    }

    /* The same for an order that is known only now. */
    template <class Visit>
    __device__ __forceinline__ void for_each_in_order(Order order, uint32_t first, unsigned count,
                                                      Visit visit, Code low = 0) const
    {
        if (PACKS && order == Order::PACKED)
            for_each_in_order<Order::PACKED>(first, count, visit, low);
        else if (order == Order::SEGMENTS)
            for_each_in_order<Order::SEGMENTS>(first, count, visit);
        else if (order == Order::DENSE)
            for_each_in_order<Order::DENSE>(first, count, visit);
        else
            for_each_in_order<Order::SPARSE>(first, count, visit);
    }

    /* Writes the items in order, each with its value from the threads' shares. A chunk that is yet
     * to be merged goes to the room. */
    __device__ __forceinline__ void write_out(Order order, const Share<S> &mine, const Outlet &to,
                                              const gpci_pairs &room, bool is_chunk, uint32_t first,
                                              unsigned count, Code low = 0)
    {
        if constexpr (S::PAIRS) {
            for_each_item<S>(count,
                             [&](unsigned k, unsigned i) { table.values[i] = mine.values[k]; });
            __syncthreads();
        }
        const auto write_to = [&](const auto &arrays) {
            for_each_in_order(
                order, first, count,
                [&](unsigned rank, Code code, unsigned origin) {
                    store(arrays, first + rank, typename S::It{code, table.values[origin]});
                },
                low);
        };
        if (!S::PAIRS || is_chunk || (to.pairs.keys && !to.widens))
            write_to(room);
        else
            write_to(to);
    }
};

} // namespace gpci::tiles

#endif
