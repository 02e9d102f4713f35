/* The checker's picture of the map, for the checker's own files.
 *
 * Every key that any list adds is known beforehand, and has a place in one ascending array. So the
 * map is a few arrays indexed by place, and threads that take different keys never meet. */
#ifndef SL_BENCH_CHECKER_MAP_H
#define SL_BENCH_CHECKER_MAP_H

#include "common/text.h"
#include "sl-bench/bitset.h"
#include "sl-bench/checker.h"
#include "sl-bench/ranks.h"

#include <pthread.h>

enum {
    KEY_PRESENT = 1,
    KEY_UNDECIDED = 2, /* several writes may have been the last, so its cell has candidates */
    KEY_WRITTEN = 4    /* by the batch under way, which has not been committed yet */
};

/* The values that a key may have. The first read decides which, for all later ones. */
typedef struct candidates {
    uint64_t chosen; /* atomic: an index plus 1, or 0 */
    uint64_t count;
    uint64_t values[]; /* ascending */
} candidates;

typedef union value_cell {
    uint64_t value;
    candidates *undecided;
} value_cell;

/* A list's operations, ordered by batch, then key, then index. */
typedef struct sorted_list {
    uint64_t *ranks;
    uint64_t *indices; /* a load has no answers to look up, and keeps its values here instead */
} sorted_list;

enum { FAULT_BYTES = 320 };

struct checker {
    gpc_device *device;
    gpc_key_type type;
    size_t width;
    const op_list *lists;
    size_t list_count;
    sorted_list *sorted;

    rank_array known;
    uint8_t *flags; /* like `cells`, with a spare at known.count that stays absent */
    value_cell *cells;
    bitset steady; /* present, and not erased by the batch under way */
    uint64_t size; /* atomic */

    /* Beside each key's operations in the batch under way, the values that took effect: ascending,
     * with the greatest repeated to the end. */
    uint64_t *written;

    pthread_mutex_t fault_lock;
    uint64_t fault_index; /* atomic; UINT64_MAX while there is none */
    char fault[FAULT_BYTES];
};

/* One batch under way. Position p of it is operation indices[p] of the list, on ranks.items[p]. */
typedef struct batch_check {
    checker *check;
    const op_list *list;
    const answers *given;
    unsigned kinds;
    rank_array ranks;
    const uint64_t *indices;
} batch_check;

/* Notes a wrong answer to operation `index` of `list`, or for no list a wrong content, unless an
 * earlier one is known. */
void checker_fault(checker *check, const op_list *list, uint64_t index, const char *format, ...)
    PRINTF_LIKE(4);
short_text checker_key_text(const checker *check, uint64_t rank);

/* The place of a rank, given where ranks_seek ended: the spare one if no list adds the key. */
static inline uint64_t checker_place(const checker *check, uint64_t sought, uint64_t rank)
{
    return sought < check->known.count && check->known.items[sought] == rank ? sought
                                                                             : check->known.count;
}

/* Whether a read in the batch may see `value` under the key at `place`. The key's operations are
 * at positions [begin, end), which matter only if it is KEY_WRITTEN. */
bool checker_may_see(checker *check, uint64_t place, uint64_t begin, uint64_t end, uint64_t value);

/* Passes over the positions of a batch_check, in this order. Without range operations in the
 * batch, check_keys commits too. */
gpc_work check_keys, check_ranges, commit_keys;
/* The one pass for a load. */
gpc_work commit_load;

/* Frees what the key at `place` holds beside its cell. */
void checker_forget(checker *check, uint64_t place);

#endif
