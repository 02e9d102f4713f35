/* A skip list's handle, and the parts of its driver. All functions here run between gpci_begin
 * and gpci_end. */
#ifndef GPCI_SKIPLIST_LIST_H
#define GPCI_SKIPLIST_LIST_H

#include "skiplist/write/writer.h"

/* Operations are numbered by 32 bits in a write. */
#define GPCI_SL_MAX_WRITE UINT32_MAX
#define GPCI_SL_MAX_SIZE (UINT64_C(1) << 33)
/* So that a segment's pairs can be counted in 32 bits. */
#define GPCI_SL_MAX_NODES (UINT64_C(1) << 28)
/* The pool grows by a 32nd or more, so these reach the largest size. */
enum { GPCI_SL_MAX_BLOCKS = 512 };

/* What the work buffer has room for. */
typedef struct gpci_sl_room {
    uint64_t size;   /* pairs in a rebuild */
    uint64_t batch;  /* operations in a sort */
    uint64_t listed; /* operations that are deferred */
    uint64_t nodes;  /* in the overflow pool */
    uint64_t slabs;  /* in the pool, if that is more than the size needs */
} gpci_sl_room;

/* The work buffer, of which only the overflow pool, the resident and a rebuild's marks outlive a
 * call. */
typedef struct gpci_sl_work {
    gpci_sl_room room;
    gpci_buffer common; /* the overflow pool, a sort's scratch and a rebuild's pairs take turns */
    gpci_sl_resident *resident;
    gpci_sl_buffers buffers;
    gpci_sl_rebuild rebuild;
} gpci_sl_work;

/* The directory's buffer, which has room for a segment in each slab of the pool. */
typedef struct gpci_sl_tables {
    gpci_sl_map map; /* its arrays, and what never changes */
    uint32_t *copies;
    gpci_sl_plan *plans;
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
    const gpci_sl_steps *steps;
    gpc_key_type type;
    gpc_key_type value_type;
    gpci_sl_format format;
    bool is_lockfree;
    uint64_t entries; /* this and the next two are as in the options */
    uint64_t capacity;
    uint64_t most_view_writes;

    gpci_buffer work_buffer, table_buffer, model;
    gpci_buffer blocks[GPCI_SL_MAX_BLOCKS];
    unsigned block_count;
    uint64_t pool; /* slabs in the blocks */
    gpci_sl_tables tables;
    gpci_sl_work work;
    bool reserved;   /* by the caller, so a bulk write keeps the work buffer */
    bool wrote_bulk; /* the latest write was a bulk one that did not double the list */

    /* With a capacity, the size and the segments are the most that it can have, and the rest 0. */
    gpci_sl_state state;
    bool ranked; /* this and the next are as in gpci_sl_map */
    bool leaves_ranked;
    bool view_writes;

    bool frozen;          /* a snapshot */
    gpc_skiplist *origin; /* which has its slabs and pays for its tables; NULL if it is a copy */
    gpci_sl_sharing sharing;
    uint64_t users; /* atomic: the list's caller, and its snapshots */
    /* Atomic: a chain of the destroyed snapshots that still hold its slabs. In those, the next. */
    gpc_skiplist *departed;
};

/* Runs a step on the list as it is now. */
#define GPCI_SL_RUN(list, step, ...) \
    (list)->steps->step(&(list)->handle, (gpci_sl_map[]){gpci_sl_map_of(list)}, __VA_ARGS__)

/* skiplist.c */

/* gpci_begin for a list that may be NULL, or a snapshot. */
gpc_status gpci_sl_begin(gpc_skiplist *list, bool writes, gpc_stream stream);

/* memory.c */

gpci_sl_map gpci_sl_map_of(const gpc_skiplist *list);
/* What is free to order a batch in while so many overflow nodes are in use. */
gpci_buffer gpci_sl_scratch(const gpc_skiplist *list, uint64_t used);
uint64_t gpci_sl_bytes_in_use(const gpc_skiplist *list, gpci_sl_state state);
/* The room for any write of `batch` operations, in a mode that does or does not split leaves. */
gpci_sl_room gpci_sl_room_for(uint64_t size, uint64_t batch, bool splits);
/* The overflow nodes that so many writes through a view may take, in a list of so many leaves. */
uint64_t gpci_sl_nodes_for_view(uint64_t leaves, uint64_t writes);
/* The pool in which any rebuild of so many pairs fits. */
uint64_t gpci_sl_pool_for(gpci_sl_sharing sharing, uint64_t size);
bool gpci_sl_can_rebuild(const gpc_skiplist *list);
/* Gives a snapshot, which starts as a copy of the handle, tables of its own. */
gpc_status gpci_sl_copy_tables(gpc_skiplist *list, gpc_skiplist *snapshot);
/* Makes a new list's pool, or moves to a smaller one if that is enough, no snapshot holds any of it
 * and there is memory for both. This and the next need the overflow pool to be empty. */
gpc_status gpci_sl_fit_pool(gpc_skiplist *list);
void gpci_sl_release_work(gpc_skiplist *list);
/* Allocates all the memory that writes and rebuilds need within these bounds, or else takes none.
 * With `generous`, takes more where it can, so that steady growth seldom allocates. */
gpc_status gpci_sl_ensure_room(gpc_skiplist *list, gpci_sl_room room, bool generous);
gpc_status gpci_sl_estimate(const gpc_skiplist *list, gpci_sl_room room, uint64_t *bytes);

/* read/read.c */

/* These run a batch whose arrays the device can use. The first is for one answer to each key. */
gpc_status gpci_sl_read(gpc_skiplist *list, const gpci_sl_batch *batch);
gpc_status gpci_sl_read_by_rank(gpc_skiplist *list, const gpci_sl_batch *batch);
gpc_status gpci_sl_run_scans(gpc_skiplist *list, const gpci_sl_batch *batch);
/* Writes the batch's scan offsets to `offsets`, and then scans. */
gpc_status gpci_sl_scan_ranges(gpc_skiplist *list, gpci_sl_batch batch, uint64_t *offsets);
/* The first `room` pairs. */
gpc_status gpci_sl_export(gpc_skiplist *list, void *keys, void *values, uint64_t room);

/* write/write.c */

/* Runs a batch that may write, less its scans. */
gpc_status gpci_sl_apply(gpc_skiplist *list, const gpci_sl_batch *batch);
/* Runs a task that has no batch, after it has taken the room for it. */
gpc_status gpci_sl_run_task(gpc_skiplist *list, gpci_sl_task task);
/* Brings the counters of the step `list_absent`. */
gpc_status gpci_sl_count_absent(gpc_skiplist *list, const gpci_sl_batch *batch,
                                gpci_sl_counters *seen);

/* write/host.c */

/* Runs a task by the host's launches, by a fused kernel, or by both. */
gpc_status gpci_sl_run_writer(gpci_sl_writer *writer);

/* snapshot/share.c */

/* Gives the list its own copy of each shared segment that the batch may write to, or of all. */
gpc_status gpci_sl_unshare(gpc_skiplist *list, const gpci_sl_batch *batch);
/* Moves the listed segments, or all, to free slabs. */
gpc_status gpci_sl_copy_segments(gpc_skiplist *list, uint32_t *segments, uint64_t count);
gpc_status gpci_sl_share(gpc_skiplist *list, gpc_skiplist *snapshot);
/* Takes back what destroyed snapshots held. */
gpc_status gpci_sl_end_sharing(gpc_skiplist *list);

#endif
