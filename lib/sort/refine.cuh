/* Where keys are lumpy, some slots of a tile are overfull. Each of those gets a line of its own,
 * from its least item to its greatest and with a slot for each item, all in the same round. A round
 * divides a slot's range by 31 or more, and rounds follow until no slot is too long. */
#ifndef GPCI_SORT_REFINE_CUH
#define GPCI_SORT_REFINE_CUH

#include "sort/slots.cuh"

namespace gpci::tiles
{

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
constexpr gpci_coding REALS = {1U << 31, INT32_MAX, 0};

/* The float that a code stands for, or its negative if the order descends, within 2^125. */
template <class Code> __device__ __forceinline__ float real_of(Code code, uint64_t rotation)
{
    constexpr float MOST = 0x1p125F;
    /* The NaNs that the rotation took round stay at their end. */
    if constexpr (sizeof code <= 8) {
        const auto step = static_cast<Code>(rotation);
        code = (static_cast<int64_t>(rotation) < 0 ? min(code, step - 1) : max(code, step)) - step;
    }
    float real = 0;
    if constexpr (sizeof code == 4)
        real = __uint_as_float(gpci_decode32(REALS, code));
    else if constexpr (sizeof code == 8)
        real = __double2float_rz(__longlong_as_double(
            static_cast<long long>(gpci_decode64({UINT64_C(1) << 63, INT64_MAX, 0}, code))));
    return fabsf(real) <= MOST ? real : code >> (8 * sizeof code - 1) ? MOST : -MOST;
}

/* One thread's part in a round: its own stretch of ITEMS positions, which meets at most two
 * overfull slots. An item in neither is idle, and alone in the slot of its position. BY_VALUE
 * draws the lines through floats rather than their codes, which have a wide gap at zero. */
template <class S, bool BY_VALUE = false> class Round
{
  public:
    __device__ __forceinline__ explicit Round(Slots<S> &shared, uint64_t coding_rotation = 0)
        : slots(shared), rotation(coding_rotation), base(threadIdx.x * S::ITEMS),
          spans{slots.covers[base / GPCI_WARP], slots.covers[base / GPCI_WARP + 1]}
    {
        members[0] = positions_before(spans[0].end);
        members[1] = spans[1].begin > base / GPCI_WARP * GPCI_WARP
                         ? ALL ^ positions_before(spans[1].begin)
                         : 0;
    }

    /* Comes before each round. Ends in a barrier. */
    static __device__ __forceinline__ void prepare(Slots<S> &slots)
    {
        slots.find_covers();
        if (threadIdx.x < slots.ROWS) {
            slots.table.later.least[threadIdx.x] = UINT32_MAX;
            slots.table.later.greatest[threadIdx.x] = 0;
        }
        __syncthreads();
    }

    /* Returns whether a slot has more than `most` items, a power of two. Ends in a barrier. */
    __device__ __forceinline__ bool run(unsigned most)
    {
        if (is_busy())
            measure();
        __syncthreads();
        if (is_busy())
            predict();
        reset_counts();
        if (!__syncthreads_or(is_busy()))
            return false;
        uint32_t turns = 0;
        if (is_busy())
            for_each([&](unsigned k, unsigned) { turns |= places[k] = slots.join(places[k]); });
        const bool overfull = __syncthreads_or(turn_of(turns) >= most);
        slots.template turn_counts_to_starts<S::ITEMS / 2>();
        move();
        __syncthreads();
        return overfull;
    }

  private:
    using Code = typename S::Code;
    static constexpr uint32_t ALL = (1U << S::ITEMS) - 1;

    Slots<S> &slots;
    uint64_t rotation;
    unsigned base;
    Span spans[2];
    uint32_t members[2];            /* a bit for each position of the stretch that is in the slot */
    uint32_t places[S::ITEMS] = {}; /* first distances, and then slots */

    __device__ __forceinline__ uint32_t positions_before(int end) const
    {
        return (1U << min(max(end - static_cast<int>(base), 0), int{S::ITEMS})) - 1;
    }

    __device__ __forceinline__ bool is_busy() const
    {
        return (members[0] | members[1]) != 0;
    }

    /* A slot's bounds are kept under the number of its first cover. */
    __device__ __forceinline__ unsigned number_of(unsigned which) const
    {
        return (spans[which].begin + GPCI_WARP - 1) / GPCI_WARP;
    }

    /* Lanes start at different positions, and so in different memory banks. */
    static __device__ __forceinline__ unsigned first_offset()
    {
        constexpr unsigned SHARING =
            S::ITEMS * sizeof(Code) < 128 ? 128 / (S::ITEMS * sizeof(Code)) : 1;
        return opaque_thread() / SHARING % S::ITEMS;
    }

    /* Bit k is that of the k-th visit. */
    static __device__ __forceinline__ uint32_t by_visit(uint32_t by_position)
    {
        return (by_position << S::ITEMS | by_position) >> first_offset();
    }

    /* Calls visit(k, position). */
    template <class Visit> __device__ __forceinline__ void for_each(Visit visit) const
    {
        const unsigned offset = first_offset();
#pragma unroll
        for (unsigned k = 0; k < S::ITEMS; k++)
            visit(k, base | (offset + k) % S::ITEMS);
    }

    /* Gives each item its distance from its slot's first, and the slots their bounds. */
    __device__ __forceinline__ void measure()
    {
        const Code centers[2] = {slots.code_at(spans[0].begin), slots.code_at(spans[1].begin)};
        const uint32_t in[2] = {by_visit(members[0]), by_visit(members[1])};
        float least[2] = {INFINITY, INFINITY};
        float greatest[2] = {-INFINITY, -INFINITY};
        for_each([&](unsigned k, unsigned at) {
            const float x = BY_VALUE ? real_of(slots.code_at(at), rotation)
                                     : distance<S>(in[1] >> k & 1 ? centers[1] : centers[0],
                                                   slots.code_at(at), slots.origin_at(at));
            places[k] = __float_as_uint(x);
#pragma unroll
            for (unsigned which = 0; which < 2; which++)
                if (in[which] >> k & 1) {
                    least[which] = fminf(least[which], x);
                    greatest[which] = fmaxf(greatest[which], x);
                }
        });
#pragma unroll
        for (unsigned which = 0; which < 2; which++)
            if (members[which]) {
                atomicMin(&slots.table.later.least[number_of(which)],
                          gpci_encode32(REALS, __float_as_uint(least[which])));
                atomicMax(&slots.table.later.greatest[number_of(which)],
                          gpci_encode32(REALS, __float_as_uint(greatest[which])));
            }
    }

    /* Turns distances into slots, which are positions within the old one but its last. If the old
     * one's items are all equal they are in order, and each becomes a slot where it is. */
    __device__ __forceinline__ void predict()
    {
        float least[2] = {};
        float slopes[2] = {};
#pragma unroll
        for (unsigned which = 0; which < 2; which++) {
            if (!members[which])
                continue;
            least[which] =
                __uint_as_float(gpci_decode32(REALS, slots.table.later.least[number_of(which)]));
            const float range = __uint_as_float(gpci_decode32(
                                    REALS, slots.table.later.greatest[number_of(which)])) -
                                least[which];
            slopes[which] =
                __fdividef(static_cast<float>(spans[which].end - spans[which].begin) - 1.125F,
                           BY_VALUE ? fmaxf(range, 0x1p-100F) : range);
            if (!BY_VALUE && range == 0) {
                atomicOr(&slots.heads[base / GPCI_WARP + 1], members[which] << base % GPCI_WARP);
                members[which] = 0;
            }
        }
        if (!is_busy())
            return;
        const uint32_t second = by_visit(members[1]);
        const uint32_t either = by_visit(members[0] | members[1]);
        for_each([&](unsigned k, unsigned at) {
            const bool which = second >> k & 1;
            const float x = (__uint_as_float(places[k]) - (which ? least[1] : least[0])) *
                            (which ? slopes[1] : slopes[0]);
            places[k] = either >> k & 1
                            ? (which ? spans[1] : spans[0]).begin + static_cast<uint32_t>(x)
                            : at;
        });
    }

    /* The items of a stretch that is all idle don't join their slots. */
    __device__ __forceinline__ void reset_counts() const
    {
        using C = typename Slots<S>::template Counters<S::ITEMS / 2>;
        typename C::Chunk counts;
#pragma unroll
        for (uint32_t &word : counts.words)
            word = is_busy() ? 0 : 0x10001;
#pragma unroll
        for (unsigned c = 0; c < C::CHUNKS; c++)
            slots.template chunks<S::ITEMS / 2>()[threadIdx.x * C::CHUNKS + c] = counts;
    }

    /* It holds one barrier, which also publishes the starts. */
    __device__ __forceinline__ void move()
    {
        Code codes[S::ITEMS] = {};
        uint16_t origins[S::ITEMS] = {};
        if (is_busy())
            for_each([&](unsigned k, unsigned at) {
                codes[k] = slots.code_at(at);
                origins[k] = static_cast<uint16_t>(slots.origin_at(at));
            });
        __syncthreads();
        if (!is_busy())
            return;
        const uint32_t either = by_visit(members[0] | members[1]);
        for_each([&](unsigned k, unsigned) { places[k] = slots.locate(places[k]); });
        for_each([&](unsigned k, unsigned) {
            slots.land(places[k], codes[k], origins[k], either >> k & 1);
        });
    }
};

template <class S>
static __device__ __noinline__ void run_rounds(unsigned most, bool are_floats, uint64_t rotation)
{
    auto &slots = shared_as<Slots<S>>();
    if (are_floats) {
        Round<S>::prepare(slots);
        if (!Round<S, true>(slots, rotation).run(most))
            return;
    }
    do
        Round<S>::prepare(slots);
    while (Round<S>(slots).run(most));
}

/* It comes after a barrier, and ends in one. The rounds need every register, so the thread's values
 * wait in local memory; left to itself, the compiler would keep them there for every tile. */
template <class S>
__device__ __forceinline__ void refine(Share<S> &mine, unsigned most, bool are_floats = false,
                                       uint64_t rotation = 0)
{
    if constexpr (S::PAIRS && S::ITEMS > 8) {
        volatile typename S::Value kept[S::ITEMS];
#pragma unroll
        for (unsigned k = 0; k < S::ITEMS; k++)
            kept[k] = mine.values[k];
        run_rounds<S>(most, are_floats, rotation);
#pragma unroll
        for (unsigned k = 0; k < S::ITEMS; k++)
            mine.values[k] = kept[k];
    } else {
        run_rounds<S>(most, are_floats, rotation);
    }
}

} // namespace gpci::tiles

#endif
