/* Reads a column's codes in batches, in the arithmetic of their own width. For C++ and CUDA. */
#ifndef GPCI_COLUMN_READER_H
#define GPCI_COLUMN_READER_H

#include "column/column.h"

#include <type_traits>

#ifdef __CUDACC__
#define GPCI_MEMBER __host__ __device__ __forceinline__
#else
#define GPCI_MEMBER inline
#endif

namespace gpci
{

/* The types that CUDA's atomics take. */
using Code32 = unsigned;
using Code64 = unsigned long long;

/* Calls `use` with a code that is wide enough for the column, and stands for its type. */
template <class Use> static auto with_code(const gpci_column &column, Use use)
{
    return column.bits <= 32 ? use(Code32{}) : use(Code64{});
}

/* A null, or a place past the end, reads as this. An item may too, but no item comes after it, so
 * it changes the rank of none. */
template <class Code> constexpr Code ABSENT = ~Code{0};

/* With TIES, equal items share a code. Without, the column must be rotated. */
template <class Code, bool TIES = false> struct Reader {
    const gpci_column &column;

    GPCI_MEMBER Code code_of(Code item) const
    {
        const auto top = static_cast<Code>(gpci_top_bit(&column));
        item = tied(item, top);
        return flipped(item, item & top ? ~Code{0} : 0) & (top | (top - 1));
    }

    /* The same for an item that fills a code. */
    GPCI_MEMBER Code code_of_word(Code item) const
    {
        constexpr unsigned sign = 8 * sizeof(Code) - 1;
        item = tied(item, Code{1} << sign);
        return flipped(item,
                       static_cast<Code>(static_cast<std::make_signed_t<Code>>(item) >> sign));
    }

    /* Reads the items first, first + step, ... that lie before `end`. Returns how many are null. */
    template <unsigned N>
    GPCI_MEMBER unsigned read(uint64_t first, unsigned step, uint64_t end, Code (&codes)[N]) const
    {
        if (!gpci_is_words(&column))
            return read_any(first, step, end, codes);
        read_dense(first, step, end, codes);
        return 0;
    }

    /* The same for a column of words. */
    template <unsigned N>
    GPCI_MEMBER void read_dense(uint64_t first, unsigned step, uint64_t end, Code (&codes)[N]) const
    {
        const Code *items = reinterpret_cast<const Code *>(column.data) + gpci_min(first, end);
        const auto left = static_cast<unsigned>(first < end ? gpci_min(end - first, N * step) : 0);
        if (left > (N - 1) * step)
            return read_words(items, step, codes);
        GPCI_UNROLL
        for (unsigned i = 0; i < N; i++)
            codes[i] = i * step < left ? items[i * step] : 0;
        GPCI_UNROLL
        for (unsigned i = 0; i < N; i++)
            codes[i] = i * step < left ? code_of_word(codes[i]) : ABSENT<Code>;
    }

    template <unsigned N>
    GPCI_MEMBER void read_words(const Code *items, unsigned step, Code (&codes)[N]) const
    {
        GPCI_UNROLL
        for (unsigned i = 0; i < N; i++)
            codes[i] = code_of_word(items[i * step]);
    }

    template <unsigned N>
    GPCI_MEMBER unsigned read_any(uint64_t first, unsigned step, uint64_t end,
                                  Code (&codes)[N]) const
    {
        const auto left = static_cast<unsigned>(first < end ? gpci_min(end - first, N * step) : 0);
        gather(codes, [&](unsigned i, uint64_t &index) {
            index = first + i * step;
            return i * step < left;
        });
        return column.validity ? hide_nulls(first, step, left, codes) : 0;
    }

    /* Reads the items that place(i, index) names and accepts, nulls too. Returns a bit for each. */
    template <unsigned N, class Place>
    GPCI_MEMBER unsigned gather(Code (&codes)[N], Place place) const
    {
        if (sizeof(Code) == 8 || column.bits == 32) {
            const unsigned found = load<Code>(codes, place);
            GPCI_UNROLL
            for (unsigned i = 0; i < N; i++)
                codes[i] = found >> i & 1 ? code_of_word(codes[i]) : ABSENT<Code>;
            return found;
        }
        const unsigned found = load_narrow(codes, place);
        GPCI_UNROLL
        for (unsigned i = 0; i < N; i++)
            codes[i] = found >> i & 1 ? code_of(codes[i]) : ABSENT<Code>;
        return found;
    }

    /* The same, but for the items themselves. */
    template <unsigned N, class Place>
    GPCI_MEMBER unsigned fetch(Code (&items)[N], Place place) const
    {
        return sizeof(Code) == 8 || column.bits == 32 ? load<Code>(items, place)
                                                      : load_narrow(items, place);
    }

  private:
    GPCI_MEMBER Code tied(Code item, Code top) const
    {
        if (!TIES || !gpci_is_float(&column))
            return item;
        const Code size = item & (top - 1);
        return size > static_cast<Code>(column.order.infinity) ? top - 1 : size ? item : 0;
    }

    GPCI_MEMBER Code flipped(Code item, Code negative) const
    {
        const gpci_coding &coding = column.order.coding;
        return (item ^ static_cast<Code>(coding.always) ^
                (negative & static_cast<Code>(coding.negative))) +
               static_cast<Code>(coding.rotation);
    }

    template <class Item, unsigned N, class Place>
    GPCI_MEMBER unsigned load(Code (&items)[N], Place place) const
    {
        unsigned found = 0;
        GPCI_UNROLL
        for (unsigned i = 0; i < N; i++) {
            uint64_t index = 0;
            items[i] = 0;
            if (!place(i, index))
                continue;
            found |= 1U << i;
            const char *item = column.data + static_cast<int64_t>(index) * column.stride;
            if constexpr (std::is_same_v<Item, bool>)
                items[i] = column.bytes ? *item != 0
                                        : gpci_bit_at(reinterpret_cast<const uint8_t *>(item),
                                                      column.first_bit + index);
            else
                items[i] = *reinterpret_cast<const Item *>(item);
        }
        return found;
    }

    template <unsigned N, class Place>
    GPCI_MEMBER unsigned load_narrow(Code (&items)[N], Place place) const
    {
        return column.bits == 16  ? load<uint16_t>(items, place)
               : column.bits == 8 ? load<uint8_t>(items, place)
                                  : load<bool>(items, place);
    }

    template <unsigned N>
    GPCI_MEMBER unsigned hide_nulls(uint64_t first, unsigned step, unsigned left,
                                    Code (&codes)[N]) const
    {
        const uint8_t *bitmap = column.validity + (column.first_bit + first) / 8;
        const unsigned skew = (column.first_bit + first) % 8;
        unsigned nulls = 0;
        GPCI_UNROLL
        for (unsigned i = 0; i < N; i++) {
            const bool is_null = i * step < left && !gpci_bit_at(bitmap, skew + i * step);
            codes[i] = is_null ? ABSENT<Code> : codes[i];
            nulls += is_null;
        }
        return nulls;
    }
};

/* A row's numbers, from its codes that are at most `greatest`. */
template <class Code>
GPCI_INLINE uint64_t numbers_among(uint64_t present, uint64_t within, uint64_t greatest)
{
    return greatest == ABSENT<Code> ? present : within;
}

} // namespace gpci

#endif
