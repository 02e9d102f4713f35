/* The runs of equal rows in sorted columns, as a bitmap of their first places with running counts.
 * It takes two bits a row, and gives any place's run at once. */
#ifndef GPCI_GROUP_RUNS_H
#define GPCI_GROUP_RUNS_H

#include "column/column.h"

GPC_BEGIN_DECLS

enum { GPCI_RUN_WORD = 32, GPCI_RUN_TILE_WORDS = 128 };

typedef struct __attribute__((aligned(8))) gpci_run_word {
    uint32_t heads;
    uint32_t before; /* heads in its tile's earlier words */
} gpci_run_word;

/* The place at `length` is a head too, but is not counted. */
typedef struct gpci_runs {
    uint64_t length;
    uint64_t *before_tile; /* the start of its one block of scratch */
    gpci_run_word *words;
    const uint64_t *count;
} gpci_runs;

/* With a `count`, on the host, it waits for the number of runs. */
gpc_status gpci_find_runs(gpci_call *call, const gpci_column *sorted, size_t columns,
                          gpci_runs *runs, uint64_t *count);
/* Marks one column's heads, beside those that are there if it `adds`, and totals each tile. It
 * sets any `count` only if there is one tile. */
gpc_status gpci_mark_runs_gpu(gpci_handle *handle, const gpci_runs *runs, const gpci_column *sorted,
                              bool adds, uint64_t *count);

/* On an H100. With fewer rows, a plain scatter costs less than gpci_number_rows_gpu. */
enum { GPCI_LEAST_SPLIT_ROWS = 1 << 21 };

/* to[order[place]] becomes the run of each place. */
gpc_status gpci_number_rows(gpci_call *call, const gpci_runs *runs, const uint32_t *order,
                            const gpci_column *to);
gpc_status gpci_number_rows_gpu(gpci_call *call, const gpci_runs *runs, const uint32_t *order,
                                const gpci_column *to);
/* The same by a plain scatter. It waits for the number of runs, but not for the rows. */
gpc_status gpci_count_and_number_gpu(gpci_handle *handle, const gpci_runs *runs,
                                     const uint32_t *order, uint32_t *to, uint64_t *count);

GPC_END_DECLS

GPCI_INLINE uint64_t gpci_pair_of(uint64_t high, uint64_t low)
{
    return high << 32 | low;
}

GPCI_INLINE uint64_t gpci_run_tiles(uint64_t length)
{
    return length / GPCI_RUN_WORD / GPCI_RUN_TILE_WORDS + 1;
}

/* For a place inside the column. It has no branch before its loads, so that several overlap. */
GPCI_INLINE bool gpci_starts_run(const gpci_column *sorted, uint64_t place)
{
    const uint64_t last = place - (place > 0);
    const bool differs = gpci_column_code_at(sorted, place) != gpci_column_code_at(sorted, last);
    const bool is_null = gpci_is_null(sorted, place);
    return (place == 0) | (is_null != gpci_is_null(sorted, last)) | (differs & !is_null);
}

GPCI_INLINE bool gpci_is_head(const gpci_runs *runs, uint64_t place)
{
    return runs->words[place / GPCI_RUN_WORD].heads >> place % GPCI_RUN_WORD & 1;
}

GPCI_INLINE uint64_t gpci_heads_before(const gpci_runs *runs, uint64_t word)
{
    return runs->before_tile[word / GPCI_RUN_TILE_WORDS] + runs->words[word].before;
}

/* The bits of a word up to the place's own. */
GPCI_INLINE uint32_t gpci_bits_through(uint64_t place)
{
    return (UINT32_C(2) << place % GPCI_RUN_WORD) - 1;
}

GPCI_INLINE uint64_t gpci_run_of(const gpci_runs *runs, uint64_t place)
{
    const uint64_t word = place / GPCI_RUN_WORD;
    return gpci_heads_before(runs, word) +
           gpci_popcount(runs->words[word].heads & gpci_bits_through(place)) - 1;
}

/* The last word that has at most so many heads before it. The search gallops from `word`. */
GPCI_INLINE uint64_t gpci_last_word_within(const gpci_runs *runs, uint64_t word, uint64_t heads)
{
    const uint64_t last = runs->length / GPCI_RUN_WORD;
    uint64_t step = 1;
    for (; gpci_heads_before(runs, word) > heads; step *= 2)
        word -= gpci_min(step, word);
    while (word + step <= last && gpci_heads_before(runs, word + step) <= heads)
        step *= 2;
    while (step /= 2)
        if (word + step <= last && gpci_heads_before(runs, word + step) <= heads)
            word += step;
    return word;
}

GPCI_INLINE uint64_t gpci_run_start(const gpci_runs *runs, uint64_t place)
{
    uint64_t word = place / GPCI_RUN_WORD;
    uint32_t heads = runs->words[word].heads & gpci_bits_through(place);
    if (heads == 0) {
        word = gpci_last_word_within(runs, word - 1, gpci_run_of(runs, place));
        heads = runs->words[word].heads;
    }
    return word * GPCI_RUN_WORD + gpci_log2(heads);
}

GPCI_INLINE uint64_t gpci_run_end(const gpci_runs *runs, uint64_t place)
{
    uint64_t word = place / GPCI_RUN_WORD;
    uint32_t heads = runs->words[word].heads & ~gpci_bits_through(place);
    if (heads == 0)
        heads = runs->words[++word].heads;
    if (heads == 0) {
        word = gpci_last_word_within(runs, word, gpci_heads_before(runs, word));
        heads = runs->words[word].heads;
    }
    return word * GPCI_RUN_WORD + gpci_lowest_bit(heads);
}

#endif
