/* A block sorts up to a tile of items in shared memory, stably. A straight line predicts each
 * item's slot, the slots are counted, and the few items that share one are put in order by
 * insertion. Where keys are lumpy some slots are overfull. Each of those then gets a line of its
 * own, all at once, until none is left; a round divides a slot's range by 15 or more.
 *
 * With values, an item's origin in the tile counts as the fraction of its code. That breaks ties,
 * and spreads equal keys over the slots. The values stay where they are until the end. */
#ifndef GPCI_SORT_TILE_SORT_CUH
#define GPCI_SORT_TILE_SORT_CUH

#include "sort/levels.cuh"

namespace gpci::tiles
{

/* Insertion leaves the work to one thread, so a slot with more items is overfull. No thread has
 * more items than this, so its stretch of the tile meets at most two such slots. */
constexpr unsigned FULL_SLOT = 16;

/* From codes in [low, high] to slots below 2 * TILE - 1. */
template <class S> struct Line {
    using Code = typename S::Code;
    static constexpr unsigned BITS = 8 * sizeof(Code);
    static constexpr unsigned SLOTS = 2 * S::TILE;
    Code low;
    unsigned shift;
    uint32_t slope;
    uint32_t origin_scale;
    bool exact; /* slots leave nothing to sort */

    __device__ __forceinline__ Line(Code least, Code greatest) : low(least)
    {
        const Code width = (greatest - least) | 1;
        shift = BITS - 1 - highest_bit(width);
        const uint32_t step =
            shift > BITS - 32 ? 1U << (shift - (BITS - 32)) : 1; /* between codes */
        origin_scale = step / S::TILE;
        const uint32_t last = static_cast<uint32_t>(width << shift >> (BITS - 32)) + (step - 1);
        /* The numerator leaves room for the error of the division. */
        slope = static_cast<uint32_t>(__fdividef((SLOTS - 2) * 0x1p32F, static_cast<float>(last)));
        exact = !S::PAIRS && width < SLOTS - 8;
    }

    __device__ __forceinline__ unsigned slot_of(Code code, unsigned origin) const
    {
        const auto position = static_cast<uint32_t>((code - low) << shift >> (BITS - 32));
        return __umulhi(position + (S::PAIRS ? origin * origin_scale : 0), slope);
    }
};

/* A real that never falls as the code or then the origin rises, and is exact near `center`. Each
 * step rounds towards zero; below the center it works on the complement. It stays under 2^126. */
template <class S>
__device__ __forceinline__ float distance(typename S::Code center, typename S::Code code,
                                          unsigned origin)
{
    const bool below = code < center;
    const typename S::Code whole = below ? ~(code - center) : code - center;
    const float fraction =
        S::PAIRS ? (static_cast<float>(below ? S::TILE - 1 - origin : origin) + 0.5F) / S::TILE
                 : 0.5F;
    float size = __fadd_rz(sizeof whole == 4 ? __uint2float_rz(static_cast<uint32_t>(whole))
                                             : __ull2float_rz(static_cast<uint64_t>(whole)),
                           fraction);
    if constexpr (sizeof whole > 8)
        size = __fmaf_rz(__ull2float_rz(static_cast<uint64_t>(whole >> 64)), 0x1p61F, size / 8);
    return below ? -size : size;
}

/* Floats as unsigned numbers in their order, for atomics. */
constexpr gpci_coding REALS = {1U << 31, INT32_MAX};

/* It must be at the start of the block's shared memory. */
template <class S> struct TileSorter {
    using Code = typename S::Code;
    using Value = typename S::Value;

    /* Positions [begin, end) of the tile. */
    struct alignas(4) Span {
        uint16_t begin;
        uint16_t end;
    };

    union {
        RunMap<S> map;
        struct {
            Code codes[S::TILE];
            uint16_t origins[S::PAIRS ? S::TILE : 1];
        } items;
    };
    union alignas(16) {
        uint32_t words[S::TILE]; /* 16 bits for each slot: its count, then its start */
        struct {
            uint32_t words[S::TILE / 2]; /* later rounds have one slot for each item */
            uint32_t least[THREADS];     /* distances in each overfull slot, by its first cover */
            uint32_t greatest[THREADS];
        } later;
        Value values[S::PAIRS ? S::TILE : 1]; /* by origin */
    } table;
    Span covers[THREADS + 1]; /* the overfull slot that holds position t * ITEMS, or nothing */
    Sum<uint64_t> sum;

    __device__ __forceinline__ unsigned start_of(unsigned slot) const
    {
        return reinterpret_cast<const uint16_t *>(table.words)[slot];
    }

    /* Returns the slot in the upper half, and the item's turn there in the lower. */
    __device__ __forceinline__ uint32_t join(unsigned slot)
    {
        const unsigned half = slot % 2 * 16;
        return __byte_perm(atomicAdd(&table.words[slot / 2], 1U << half) >> half, slot, 0x5410);
    }

    __device__ __forceinline__ unsigned position_of(uint32_t place) const
    {
        return start_of(place >> 16) + (place & UINT16_MAX);
    }

    __device__ __forceinline__ unsigned origin_at(unsigned at) const
    {
        return S::PAIRS ? items.origins[at] : 0;
    }

    __device__ __forceinline__ void put(unsigned at, Code code, unsigned origin)
    {
        items.codes[at] = code;
        if constexpr (S::PAIRS)
            items.origins[at] = static_cast<uint16_t>(origin);
    }

    /* A thread has WORDS of the counters, in chunks that lie THREADS chunks apart. */
    template <unsigned WORDS> struct Counters {
        static constexpr unsigned WIDTH = WORDS < 4 ? WORDS : 4;
        static constexpr unsigned CHUNKS = WORDS / WIDTH;
        static_assert(CHUNKS <= 4, "a thread's sums share one 64-bit word");
        struct alignas(4 * WIDTH) Chunk {
            uint32_t words[WIDTH];
        };

        static __device__ __forceinline__ Chunk &chunk(TileSorter &sorter, unsigned c)
        {
            return reinterpret_cast<Chunk *>(sorter.table.words)[c * THREADS + threadIdx.x];
        }

        /* The slot that a bit of `several` stands for. */
        static __device__ __forceinline__ unsigned slot_of(unsigned bit)
        {
            return ((bit % 16 / WIDTH * THREADS + threadIdx.x) * WIDTH + bit % WIDTH) * 2 +
                   bit / 16;
        }
    };

    /* Returns which of this thread's slots hold several items. It holds one barrier. */
    template <unsigned WORDS> __device__ __forceinline__ uint32_t turn_counts_to_starts()
    {
        using C = Counters<WORDS>;
        uint64_t mine = 0;
#pragma unroll
        for (unsigned c = 0; c < C::CHUNKS; c++) {
            const typename C::Chunk counts = C::chunk(*this, c);
            uint32_t both = 0;
#pragma unroll
            for (const uint32_t word : counts.words)
                both += word;
            mine |= uint64_t{both * 0x10001 >> 16} << 16 * c;
        }
        uint64_t totals = 0;
        uint64_t before = sum.before(mine, totals);
        before += totals * 0x0001000100010000;
        uint32_t several = 0;
#pragma unroll
        for (unsigned c = 0; c < C::CHUNKS; c++) {
            typename C::Chunk counts = C::chunk(*this, c);
            uint32_t start = before >> 16 * c & UINT16_MAX;
#pragma unroll
            for (unsigned w = 0; w < C::WIDTH; w++) {
                const uint32_t two_counts = counts.words[w];
                counts.words[w] = start * 0x10001 + (two_counts << 16);
                start = (counts.words[w] + two_counts) >> 16;
                several |= ((two_counts + 0x7ffe7ffe) & 0x80008000) >> (15 - C::WIDTH * c - w);
            }
            C::chunk(*this, c) = counts;
        }
        return several;
    }

    __device__ __forceinline__ static bool follows(Code code, unsigned origin, Code other,
                                                   unsigned other_origin)
    {
        return code > other || (S::PAIRS && code == other && origin > other_origin);
    }

    /* Sorts two or more items, or if they are too many notes them in the covers and says so. Most
     * slots hold two, so those are loaded together. */
    __device__ __forceinline__ bool order(unsigned begin, unsigned end)
    {
        if (end - begin > FULL_SLOT) {
#pragma unroll 1
            for (unsigned t = (begin + S::ITEMS - 1) / S::ITEMS; t * S::ITEMS < end; t++)
                covers[t] = {static_cast<uint16_t>(begin), static_cast<uint16_t>(end)};
            return true;
        }
        const Code two[2] = {items.codes[begin], items.codes[begin + 1]};
        const unsigned origins[2] = {origin_at(begin), origin_at(begin + 1)};
        if (follows(two[0], origins[0], two[1], origins[1])) {
            put(begin, two[1], origins[1]);
            put(begin + 1, two[0], origins[0]);
        }
#pragma unroll 1
        for (unsigned i = begin + 2; i < end; i++) {
            const Code code = items.codes[i];
            const unsigned origin = origin_at(i);
            unsigned at = i;
#pragma unroll 1
            for (; at > begin && follows(items.codes[at - 1], origin_at(at - 1), code, origin);
                 at--)
                put(at, items.codes[at - 1], origin_at(at - 1));
            put(at, code, origin);
        }
        return false;
    }

    /* Returns whether any slot of the block is overfull. Ends in a barrier. */
    template <unsigned WORDS> __device__ __forceinline__ bool order_slots(uint32_t several)
    {
        bool overfull = false;
        for (; several != 0; several &= several - 1) {
            const unsigned slot = Counters<WORDS>::slot_of(gpci_lowest_bit(several));
            overfull |= order(start_of(slot), start_of(slot + 1));
        }
        return __syncthreads_or(overfull);
    }

    /* A thread's own stretch of ITEMS positions in a later round. Those below `first_end` lie in
     * one overfull slot, and those from `second_begin` on in another. */
    struct Stretch {
        Span spans[2];
        unsigned base;
        int first_end;
        int second_begin;

        __device__ __forceinline__ explicit Stretch(const Span *covers)
            : spans{covers[threadIdx.x], covers[threadIdx.x + 1]}, base(threadIdx.x * S::ITEMS),
              first_end(spans[0].end - static_cast<int>(base)),
              second_begin(spans[1].begin > base ? spans[1].begin - static_cast<int>(base)
                                                 : int{S::ITEMS})
        {
        }

        __device__ __forceinline__ bool meets(unsigned which) const
        {
            return which ? second_begin < int{S::ITEMS} : first_end > 0;
        }

        __device__ __forceinline__ unsigned first_cover(unsigned which) const
        {
            return (spans[which].begin + S::ITEMS - 1) / S::ITEMS;
        }

        /* Calls visit(k, position, is it in the second slot) for each position in either slot.
         * Lanes start at different places, and so in different memory banks. */
        template <class Visit> __device__ __forceinline__ void for_each(Visit visit) const
        {
            constexpr unsigned SHARING =
                S::ITEMS * sizeof(Code) < 128 ? 128 / (S::ITEMS * sizeof(Code)) : 1;
            if (!meets(0) && !meets(1))
                return;
            /* Hidden from the optimiser, which would keep every position for the next visit. */
            unsigned turn = threadIdx.x / SHARING;
            asm volatile("" : "+r"(turn));
#pragma unroll
            for (unsigned k = 0; k < S::ITEMS; k++) {
                const auto offset = static_cast<int>((turn + k) % S::ITEMS);
                if (offset < first_end || offset >= second_begin)
                    visit(k, base + offset, offset >= second_begin);
            }
        }
    };

    /* Gives each item its distance from its slot's first, and the slots their bounds. */
    __device__ __forceinline__ void measure(const Stretch &own, uint32_t (&places)[S::ITEMS])
    {
        const Code centers[2] = {items.codes[own.spans[0].begin], items.codes[own.spans[1].begin]};
        float least[2] = {INFINITY, INFINITY};
        float greatest[2] = {-INFINITY, -INFINITY};
        own.for_each([&](unsigned k, unsigned at, bool second) {
            const float x =
                distance<S>(second ? centers[1] : centers[0], items.codes[at], origin_at(at));
            places[k] = __float_as_uint(x);
#pragma unroll
            for (unsigned which = 0; which < 2; which++)
                if (second == (which == 1)) {
                    least[which] = fminf(least[which], x);
                    greatest[which] = fmaxf(greatest[which], x);
                }
        });
#pragma unroll
        for (unsigned which = 0; which < 2; which++)
            if (own.meets(which)) {
                atomicMin(&table.later.least[own.first_cover(which)],
                          gpci_encode32(REALS, __float_as_uint(least[which])));
                atomicMax(&table.later.greatest[own.first_cover(which)],
                          gpci_encode32(REALS, __float_as_uint(greatest[which])));
            }
    }

    /* Turns distances into slots, which are positions within the old one but its last. An old slot
     * whose codes are all equal is dropped from the stretch. */
    __device__ __forceinline__ void predict(Stretch &own, uint32_t (&places)[S::ITEMS]) const
    {
        float least[2] = {};
        float slopes[2] = {};
#pragma unroll
        for (unsigned which = 0; which < 2; which++) {
            if (!own.meets(which))
                continue;
            least[which] =
                __uint_as_float(gpci_decode32(REALS, table.later.least[own.first_cover(which)]));
            const float range = __uint_as_float(gpci_decode32(
                                    REALS, table.later.greatest[own.first_cover(which)])) -
                                least[which];
            slopes[which] = __fdividef(
                static_cast<float>(own.spans[which].end - own.spans[which].begin) - 1.125F, range);
            if (range == 0 && which)
                own.second_begin = S::ITEMS;
            else if (range == 0)
                own.first_end = 0;
        }
        own.for_each([&](unsigned k, unsigned, bool second) {
            const float x = __uint_as_float(places[k]) - (second ? least[1] : least[0]);
            places[k] = (second ? own.spans[1] : own.spans[0]).begin +
                        static_cast<uint32_t>(x * (second ? slopes[1] : slopes[0]));
        });
    }

    /* An item that takes no part counts as alone in the slot of its position. */
    __device__ __forceinline__ void reset_counts(const Stretch &own)
    {
        using C = Counters<S::ITEMS / 2>;
        const uint32_t idle =
            ((1U << own.second_begin) - 1) & ~0U << min(max(own.first_end, 0), int{S::ITEMS});
#pragma unroll
        for (unsigned c = 0; c < C::CHUNKS; c++) {
            typename C::Chunk counts;
#pragma unroll
            for (unsigned w = 0; w < C::WIDTH; w++)
                counts.words[w] = (idle >> 2 * (c * C::WIDTH + w) & 3) * 0x8001 & 0x10001;
            reinterpret_cast<typename C::Chunk *>(table.words)[threadIdx.x * C::CHUNKS + c] =
                counts;
        }
    }

    __device__ __forceinline__ void reset_bounds()
    {
        table.later.least[threadIdx.x] = UINT32_MAX;
        table.later.greatest[threadIdx.x] = 0;
    }

    /* Returns whether another round is needed. */
    __device__ __forceinline__ bool refine_once()
    {
        Stretch own(covers);
        uint32_t places[S::ITEMS] = {};
        measure(own, places);
        __syncthreads();
        predict(own, places);
        reset_counts(own);
        if (!__syncthreads_or(own.meets(0) || own.meets(1)))
            return false;
        own.for_each([&](unsigned k, unsigned, bool) { places[k] = join(places[k]); });
        covers[threadIdx.x] = {};
        reset_bounds();
        __syncthreads();
        const uint32_t several = turn_counts_to_starts<S::ITEMS / 2>();
        Code codes[S::ITEMS] = {};
        uint16_t origins[S::ITEMS] = {};
        own.for_each([&](unsigned k, unsigned at, bool) {
            codes[k] = items.codes[at];
            origins[k] = static_cast<uint16_t>(origin_at(at));
        });
        __syncthreads();
        own.for_each(
            [&](unsigned k, unsigned, bool) { put(position_of(places[k]), codes[k], origins[k]); });
        __syncthreads();
        return order_slots<S::ITEMS / 2>(several);
    }

    /* Sorts the slots that the covers name. It comes after a barrier, and ends in one. */
    static __device__ __noinline__ void refine()
    {
        auto &self = shared_as<TileSorter>();
        self.reset_bounds();
        __syncthreads();
        while (self.refine_once()) {
        }
    }

    __device__ __forceinline__ void clear_covers()
    {
        covers[threadIdx.x] = {};
        if (threadIdx.x == 0)
            covers[THREADS] = {};
    }

    /* Comes before `sort`, with a barrier between them. */
    __device__ __forceinline__ void clear()
    {
#pragma unroll
        for (unsigned c = 0; c < Counters<S::ITEMS>::CHUNKS; c++)
            Counters<S::ITEMS>::chunk(*this, c) = {};
        clear_covers();
    }

    /* Leaves the block's codes, which lie in [low, high], in order in `items`. It passes a barrier
     * before it writes there, and ends in one. */
    __device__ __forceinline__ void sort(const Share<S> &mine, unsigned count, Code low, Code high)
    {
        const Line<S> line(low, high);
        uint32_t places[S::ITEMS] = {};
        for_each_item<S>(count, [&](unsigned k, unsigned i) {
            places[k] = join(line.slot_of(mine.codes[k], i));
        });
        __syncthreads();
        const uint32_t several = turn_counts_to_starts<S::ITEMS>();
        __syncthreads();
        for_each_item<S>(count, [&](unsigned k, unsigned) { places[k] = position_of(places[k]); });
        for_each_item<S>(count, [&](unsigned k, unsigned i) { put(places[k], mine.codes[k], i); });
        __syncthreads();
        if (!line.exact && order_slots<S::ITEMS>(several))
            refine();
    }

    /* Writes the sorted codes, each with its value from the threads' shares. */
    __device__ __forceinline__ void write_out(const Share<S> &mine, const gpci_pairs &to,
                                              size_t first, unsigned count)
    {
        if constexpr (S::PAIRS) {
            for_each_item<S>(count,
                             [&](unsigned k, unsigned i) { table.values[i] = mine.values[k]; });
            __syncthreads();
        }
        Share<S> sorted = {};
        for_each_item<S>(count, [&](unsigned k, unsigned i) {
            sorted.codes[k] = items.codes[i];
            if constexpr (S::PAIRS)
                sorted.values[k] = table.values[items.origins[i]];
        });
        write(sorted, to, first, count);
    }
};

} // namespace gpci::tiles

#endif
