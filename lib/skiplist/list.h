/* A skip list's handle, and the parts of its driver. All functions here run between gpci_begin
 * and gpci_end. */
#ifndef GPCI_SKIPLIST_LIST_H
#define GPCI_SKIPLIST_LIST_H

#include "skiplist/write/policy.h"

/* Operations are numbered by 32 bits in a write. */
#define GPCI_SL_MAX_WRITE UINT32_MAX
#define GPCI_SL_MAX_SIZE (UINT64_C(1) << 33)
/* So that a segment's pairs can be counted in 32 bits. */
#define GPCI_SL_MAX_NODES (UINT64_C(1) << 28)

enum {
    /* The pool grows by a 32nd or more, so these reach the largest size. */
    GPCI_SL_MAX_BLOCKS = 512
};

/* What the work buffer has room for. */
typedef struct gpci_sl_room {
    uint64_t size;   /* pairs in a repair */
    uint64_t batch;  /* operations in a sort */
    uint64_t listed; /* operations that are deferred */
    uint64_t nodes;  /* in the overflow pool */
    uint64_t slabs;  /* in the pool, if that is more than the size needs */
} gpci_sl_room;

/* The arrays of the work buffer, of which only the overflow pool, the resident and a repair's marks
 * outlive a call. */
typedef struct gpci_sl_work {
    /* The overflow pool, a sort's scratch and a repair's pairs take turns here. */
    void *common;
    uint64_t common_bytes;
    gpci_sl_resident *resident;
    gpci_sl_buffers buffers;
    gpci_sl_repair repair;
    uint64_t *hot_notes;
} gpci_sl_work;

/* The arrays of the directory's buffer, which has room for a segment in each slab of the pool. */
typedef struct gpci_sl_tables {
    gpci_sl_control *control;
    gpci_sl_directory directory;
    gpci_sl_directory next; /* that a repair writes */
    gpci_sl_slab **free;
    uint64_t *ranks;
    uint64_t *marks;
    uint32_t *copies;
    uint64_t *knots;
    gpci_index_node *nodes;
    char *base;
    gpci_sl_entry *entries;
    gpci_sl_order *first_order;
    gpci_pairs few_items; /* these two stand in for a work buffer that has less room */
    uint32_t *few_deferred;
} gpci_sl_tables;

/* What snapshots hold of a list's pool. */
typedef struct gpci_sl_sharing {
    uint64_t segments; /* of the list's own */
    uint64_t pairs;    /* in those */
    uint64_t runs;     /* of other segments, between them; at most */
    uint64_t retired;  /* slabs that the list has left */
} gpci_sl_sharing;

struct gpc_skiplist {
    gpci_handle handle;
    const gpci_sl_backend *backend;
    const gpci_sl_primitives *steps;
    gpc_key_type type;
    gpc_key_type value_type;
    unsigned width; /* bytes in a word of a node */
    gpci_sl_format format;
    gpc_skiplist_mode mode;
    uint64_t entries_wanted; /* as in the options */
    uint32_t entry_count;    /* as in gpci_sl_list */

    gpci_buffer model; /* a caller's, as codes */
    gpci_buffer table_buffer;
    gpci_buffer work_buffer;
    gpci_buffer blocks[GPCI_SL_MAX_BLOCKS];
    unsigned block_count;
    uint64_t pool; /* slabs in the blocks */
    gpci_sl_tables tables;
    gpci_sl_room room;
    gpci_sl_work work;
    bool reserved; /* by the caller, so a bulk write keeps the work buffer */

    /* With a capacity, the size and the segments are the most that it can have, and the rest 0. */
    gpci_sl_state state;
    bool ranked; /* this and the next are as in gpci_sl_map */
    bool leaves_ranked;
    bool view_writes;

    uint64_t capacity;
    uint64_t most_view_writes;

    bool frozen;          /* a snapshot */
    gpc_skiplist *origin; /* which has its slabs and pays for its tables; NULL if it is a copy */
    gpci_sl_sharing sharing;
    uint64_t users; /* atomic: the list's caller, and its snapshots */
    /* Atomic: a chain of the destroyed snapshots that still hold its slabs. In those, the next. */
    gpc_skiplist *departed;
};

/* skiplist.c */

/* gpci_begin for a list that may be NULL, or a snapshot. */
gpc_status gpci_sl_begin(gpc_skiplist *list, bool writes, gpc_stream stream);

/* memory.c */

uint64_t gpci_sl_bytes_in_use(const gpc_skiplist *list, gpci_sl_state state);
/* The room for any write of `batch` operations, in a mode that does or does not split many leaves.
 */
gpci_sl_room gpci_sl_room_for(uint64_t size, uint64_t batch, bool splits);
/* The pool in which any repair of so many pairs fits. */
uint64_t gpci_sl_pool_for(gpci_sl_sharing sharing, uint64_t size);
bool gpci_sl_can_repair(const gpc_skiplist *list);
/* Gives a snapshot, which starts as a copy of the handle, tables of its own. */
gpc_status gpci_sl_copy_tables(gpc_skiplist *list, gpc_skiplist *snapshot);
/* Makes the pool and the directory of a new list. */
gpc_status gpci_sl_start_pool(gpc_skiplist *list);
/* Allocates all the memory that writes and repairs need within these bounds, or else takes none.
 * With `generous`, takes more where it can, so that steady growth seldom allocates. */
gpc_status gpci_sl_ensure_capacity(gpc_skiplist *list, gpci_sl_room room, bool generous);
gpc_status gpci_sl_estimate(gpc_skiplist *list, gpci_sl_room room, uint64_t *bytes);
/* These two need the overflow pool to be empty. The second does nothing if memory is refused, or
 * while a snapshot holds any. */
void gpci_sl_release_work(gpc_skiplist *list);
gpc_status gpci_sl_shrink_pool(gpc_skiplist *list);
/* The list as it is now. */
gpci_sl_map gpci_sl_map_of(const gpc_skiplist *list);
/* What is free for a sweep while so many overflow nodes are in use. */
gpci_buffer gpci_sl_scratch(const gpc_skiplist *list, uint64_t used);

/* read/read.c */

/* Runs a batch that has one answer for each operation. */
gpc_status gpci_sl_read(gpc_skiplist *list, const gpci_sl_batch *batch);
gpc_status gpci_sl_select(gpc_skiplist *list, const gpci_sl_batch *batch);
gpc_status gpci_sl_run_scans(gpc_skiplist *list, const gpci_sl_batch *batch);
/* The first `room` pairs, to arrays that the device can use. */
gpc_status gpci_sl_export(gpc_skiplist *list, void *keys, void *values, uint64_t room);
gpc_status gpci_sl_count_ranges(gpc_skiplist *list, const gpci_sl_batch *batch);
/* Writes the batch's scan offsets to `offsets`, and then scans. */
gpc_status gpci_sl_scan_ranges(gpc_skiplist *list, const gpci_sl_batch *batch, uint64_t *offsets);

/* write/write.c */

/* These run a batch that may write, less its scans: in a list without a capacity, and with one. */
gpc_status gpci_sl_apply(gpc_skiplist *list, const gpci_sl_batch *batch);
gpc_status gpci_sl_apply_fixed(gpc_skiplist *list, const gpci_sl_batch *batch);
/* Runs a task that has no batch. A repair needs its room to be there. */
gpc_status gpci_sl_run_task(gpc_skiplist *list, gpci_sl_task task);
gpc_status gpci_sl_clear(gpc_skiplist *list);

/* write/host.c */

gpc_status gpci_sl_run_on_host(gpci_sl_writer *writer);
/* Launches the concurrent protocol for `count` operations, and again for those that found the
 * overflow pool empty. Repairs only reclaim nodes. */
void gpci_sl_run_protocol(gpci_sl_writer *writer, uint64_t count, uint64_t nodes_worth_a_pause);
/* Makes the batch's sorted items, whose count and kind are set. It waits only without a capacity.
 */
void gpci_sl_sort_items(gpci_sl_writer *writer);
/* Follows steps that count, and brings their tally and the nodes in use. */
gpc_status gpci_sl_read_tally(gpc_skiplist *list, gpci_sl_control *seen);
/* Brings the tally of the step `list_absent`. */
gpc_status gpci_sl_count_absent(gpc_skiplist *list, const gpci_sl_batch *batch,
                                gpci_sl_control *seen);

/* write/lockfree.c */

/* Runs the whole batch through the concurrent protocol. */
void gpci_sl_apply_all_lockfree(gpci_sl_writer *writer);

/* write/fixed.c */

/* Gives an empty list its capacity. */
gpc_status gpci_sl_fix(gpc_skiplist *list, const gpc_skiplist_options *options);
/* Loads an empty list with the pairs. */
gpc_status gpci_sl_copy_fixed(gpc_skiplist *list, gpc_skiplist *copy);

/* view.c */

/* The overflow nodes that so many writes through a view may take, in a list of so many nodes. */
uint64_t gpci_sl_nodes_for_view(uint64_t nodes, uint64_t writes);

/* snapshot/share.c */

/* Gives the list its own copy of each shared segment that the batch may write to, or of all. */
gpc_status gpci_sl_unshare(gpc_skiplist *list, const gpci_sl_batch *batch);
gpc_status gpci_sl_share(gpc_skiplist *list, gpc_skiplist *snapshot);
/* Notes a destroyed snapshot, at any time and on any thread, for the second to take back. */
void gpci_sl_note_departure(gpc_skiplist *list, gpc_skiplist *snapshot);
gpc_status gpci_sl_end_sharing(gpc_skiplist *list);

#endif
