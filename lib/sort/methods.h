/* The methods that gpci_sort chooses among. Each gets a job with at least one item. */
#ifndef GPCI_SORT_METHODS_H
#define GPCI_SORT_METHODS_H

#include "sort/sort.h"

GPC_BEGIN_DECLS

enum { GPCI_MOST_COUNTED_BITS = 16 };

/* The items that one launch sorts. */
#define GPCI_MOST_RANKED(key_bytes) ((key_bytes) <= 8 ? 4096U : 2048U)

/* `tables` is scratch of the size that the method's *_bytes function gives, which never falls as
 * the count grows. `spare` is as long as the input. On the CPU, and for CUB, a job has no ties, and
 * neither drops keys nor widens values. */
typedef gpc_status gpci_cpu_sort(gpci_handle *handle, const gpci_sort_job *job, gpci_pairs spare,
                                 void *tables);

gpci_cpu_sort gpci_sort_learned_cpu, gpci_sort_segments_cpu, gpci_sort_radix_cpu;
gpci_cpu_sort gpci_sort_serial_cpu; /* one thread, and no tables */
uint64_t gpci_sort_table_bytes_cpu(const gpc_device *device, uint64_t count); /* for any of them */

/* It writes `count` places of the order, from `first` on. */
gpc_status gpci_sort_small_gpu(gpci_handle *handle, const gpci_sort_job *job, gpci_pairs spare,
                               uint64_t first, uint64_t count);
/* The rest take ties only if they drop the keys. `room` is the output, or stands in for it until
 * the last pass. `live` stands in for the job's, which still tells whether few items are likely. */
gpc_status gpci_sort_learned_gpu(gpci_handle *handle, const gpci_sort_job *job,
                                 const uint64_t *live, gpci_pairs room, gpci_pairs spare,
                                 void *tables);
gpc_status gpci_sort_segments_gpu(gpci_handle *handle, const gpci_sort_job *job, gpci_pairs room,
                                  gpci_pairs spare, void *tables);
uint64_t gpci_sort_learned_bytes_gpu(const gpc_device *device, gpci_widths widths, uint64_t count);
uint64_t gpci_sort_segments_bytes_gpu(const gpc_device *device, gpci_widths widths, uint64_t count);

/* CUB's. It finds its own spare arrays in the scratch, if the space has none. */
gpc_status gpci_sort_radix_gpu(gpci_handle *handle, const gpci_sort_job *job,
                               gpci_sort_space space);
gpc_status gpci_sort_radix_bytes_gpu(gpc_device *device, const gpci_sort_job *job, bool has_spare,
                                     uint64_t *bytes);

void gpci_recode_cpu(gpc_device *device, gpci_widths widths, gpci_sort_input from, gpci_pairs to,
                     uint64_t count);
gpc_status gpci_recode_gpu(gpci_handle *handle, gpci_widths widths, gpci_sort_input from,
                           gpci_pairs to, uint64_t count);

GPC_END_DECLS

#ifdef __cplusplus

#include "core/items.h"

#ifdef __CUDACC__
#define GPCI_METHOD __host__ __device__ __forceinline__
#else
#define GPCI_METHOD
#endif

namespace gpci
{

GPCI_INLINE gpci_sort_input input_of(const gpci_pairs &pairs)
{
    return {pairs, false, 0, false};
}

template <class Value> GPCI_INLINE Value load_value(const gpci_sort_input &from, uint64_t index)
{
    if constexpr (!std::is_same_v<Value, NoValue>)
        if (from.numbered)
            return static_cast<Value>(from.period ? static_cast<uint32_t>(index) % from.period
                                                  : index);
    return load_value<Value>(from.pairs, index);
}

template <class It> GPCI_INLINE It load(const gpci_sort_input &from, uint64_t index)
{
    return {load_key<typename It::Key>(from.pairs, index),
            load_value<typename It::Value>(from, index)};
}

GPCI_INLINE uint64_t value_at(const gpci_sort_input &from, unsigned bytes, uint64_t index)
{
    return bytes == 4 ? load_value<uint32_t>(from, index) : load_value<uint64_t>(from, index);
}

/* A job's output, as the GPU's last passes write it. */
struct Outlet {
    gpci_pairs pairs; /* with values, it may have no keys */
    bool widens;
};

static inline Outlet outlet_of(const gpci_sort_job &job)
{
    return {{job.drops_keys ? nullptr : job.to.keys, job.to.values, job.to.coding}, job.widens};
}

template <class It> GPCI_INLINE void store(const Outlet &to, uint64_t index, It item)
{
    if (!It::PAIR || to.pairs.keys)
        static_cast<typename It::Key *>(to.pairs.keys)[index] = decode(to.pairs.coding, item.key);
    if constexpr (It::PAIR)
        gpci_set_word(to.pairs.values, to.widens ? 8 : sizeof item.value, index, item.value);
}

template <class Key>
constexpr uint64_t INFINITY_BITS = sizeof(Key) == 4 ? 0x7f800000 : 0x7ff0000000000000;

/* The two ranges of a rotated coding's codes that stand for equal keys, or two empty ones. */
template <class Code> struct Ties {
    Code zero = 0;
    Code first_nan = 0;
    Code nans = 0;

    GPCI_METHOD Ties(gpci_coding coding, bool exist)
    {
        if (sizeof(Code) > 8 || !exist)
            return;
        const auto infinity = static_cast<Code>(INFINITY_BITS<Code>);
        const bool ascending = encode(coding, infinity) > encode(coding, Code{0});
        zero = encode(coding, Code{0}) - ascending;
        nans = ~Code{0} - 2 * infinity - 1;
        first_nan = ascending ? 0 - nans : 0;
    }

    GPCI_METHOD explicit Ties(const gpci_sort_input &from) : Ties(from.pairs.coding, from.has_ties)
    {
    }

    GPCI_METHOD bool is_nan(Code code) const
    {
        return code - first_nan < nans;
    }

    /* These give the ends of the range of codes that tie with this one. */
    GPCI_METHOD Code least(Code code) const
    {
        return nans == 0 ? code : is_nan(code) ? first_nan : code == zero + 1 ? zero : code;
    }

    GPCI_METHOD Code greatest(Code code) const
    {
        return nans == 0      ? code
               : is_nan(code) ? first_nan + nans - 1
               : code == zero ? zero + 1
                              : code;
    }
};

GPCI_INLINE uint64_t segment_start(const gpci_segments &segments, uint64_t index)
{
    return segments.offsets ? segments.offsets[index] : index * segments.length;
}

/* The least code of a cell, from 1, given the knot that starts each. A knot that repeats starts the
 * next cell one above itself, so that a frequent key has a cell of its own. */
template <class Code> GPCI_INLINE Code cell_floor(const Code *knots, unsigned cell)
{
    const Code knot = knots[cell];
    return knot + (cell > 1 && knot == knots[cell - 1] && knot != ~Code{0});
}

} // namespace gpci

#endif

#endif
