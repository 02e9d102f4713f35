/* A block holds whole rows in shared memory, and a thread finds the place of each item. */
#ifndef GPCI_SORT_RANKED_ROWS_CUH
#define GPCI_SORT_RANKED_ROWS_CUH

#include "column/reader.h"
#include "core/launch.cuh"
#include "sort/ranked_rows.h"

namespace gpci
{

struct RowTiles {
    static constexpr unsigned THREADS = 256, EACH = 4, MOST_ITEMS = THREADS * EACH;
    static constexpr unsigned INVERSE_BITS = 20;
    uint64_t all_rows;
    unsigned length;
    unsigned rows; /* in a tile */
    unsigned inverse;

    /* Few rows get smaller tiles, and so more multiprocessors. */
    RowTiles(const gpc_device *device, uint64_t items, uint64_t row_length)
        : all_rows(items / row_length), length(static_cast<unsigned>(row_length)),
          rows((items / MOST_ITEMS < 2 * device->multiprocessors ? THREADS : MOST_ITEMS) / length),
          inverse(((1U << INVERSE_BITS) - 1) / length + 1)
    {
        static_assert(GPCI_LONGEST_ROW_FOR_THREADS <= THREADS &&
                      GPCI_LONGEST_ROW_FOR_THREADS * MOST_ITEMS <= 1U << INVERSE_BITS);
    }

    uint64_t blocks() const
    {
        return gpci_divide_up(all_rows, rows);
    }

    __device__ uint64_t first_row() const
    {
        return uint64_t{blockIdx.x} * rows;
    }

    __device__ unsigned own_rows() const
    {
        return static_cast<unsigned>(gpci_min(all_rows - first_row(), rows));
    }

    /* Of an item of the tile. */
    __device__ unsigned row_of(unsigned at) const
    {
        return at * inverse >> INVERSE_BITS;
    }

    /* Reads the thread's items, of which the i-th is the tile's threadIdx.x + i * THREADS. Returns
     * how many the tile has. */
    template <class Code, bool TIES>
    __device__ __forceinline__ unsigned fetch(Reader<Code, TIES> reader, Code (&items)[EACH]) const
    {
        const unsigned count = own_rows() * length;
        reader.fetch(items, [&](unsigned i, uint64_t &index) {
            index = first_row() * length + threadIdx.x + i * THREADS;
            return threadIdx.x + i * THREADS < count;
        });
        return count;
    }

    /* The place of row[index] in a stable order. An earlier item's index is the borrow of one long
     * subtraction. */
    template <class Code> __device__ unsigned rank(const Code *row, unsigned index) const
    {
        const Code mine = row[index];
        unsigned borrows = 0;
#pragma unroll 4
        for (unsigned other = 0; other < length; other++) {
            const Code64 theirs = row[other];
            if constexpr (sizeof(Code) == 4)
                asm("{ .reg .u32 t; sub.cc.u32 t, %1, %2; subc.cc.u32 t, %3, %4; "
                    "subc.u32 %0, %0, 0; }"
                    : "+r"(borrows)
                    : "r"(other), "r"(index), "r"(static_cast<Code>(theirs)), "r"(mine));
            else
                asm("{ .reg .u32 t, a, b, c, d; mov.b64 {a, b}, %3; mov.b64 {c, d}, %4; "
                    "sub.cc.u32 t, %1, %2; subc.cc.u32 t, a, c; subc.cc.u32 t, b, d; "
                    "subc.u32 %0, %0, 0; }"
                    : "+r"(borrows)
                    : "r"(other), "r"(index), "l"(theirs), "l"(mine));
        }
        return 0 - borrows;
    }
};

} // namespace gpci

#endif
