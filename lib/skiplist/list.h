/* A skip list's handle, and the parts of its driver. All functions here run between gpci_begin
 * and gpci_end. */
#ifndef GPCI_SKIPLIST_LIST_H
#define GPCI_SKIPLIST_LIST_H

#include "skiplist/job.h"

/* Operations are numbered by 32 bits in a write. */
#define GPCI_SL_MAX_WRITE UINT32_MAX
/* Quantiles taken from a caller's model: several for each segment. */
enum { GPCI_SL_MODEL_KEYS = 1 << 16 };

/* What the buffers have room for. */
typedef struct gpci_sl_room {
    uint64_t size;
    uint64_t batch;
    uint64_t nodes;
} gpci_sl_room;

/* The arrays of the work buffer. Nothing in it outlives a call, except as `ranked` says. */
typedef struct gpci_sl_work {
    void *leaf_highs[2];
    uint32_t *leaf_nodes[2];
    uint64_t *ranks;
    uint64_t *ranks_by_node;
    void *old_keys;
    void *old_values;
    void *keys;
    void *payload;
    uint64_t *old_ranks;
    uint32_t *fresh;
    uint64_t *fresh_before;
    uint64_t *tile_starts;
    uint32_t *deferred[2];
    uint64_t *hot_notes;
    char *scratch; /* for a sort or a sum */
    uint64_t scratch_bytes;
} gpci_sl_work;

struct gpc_skiplist {
    gpci_handle handle;
    const gpci_sl_backend *backend;
    const gpci_sl_primitives *steps;
    gpc_key_type type;
    unsigned width; /* bytes in a key */
    gpci_coding coding;
    gpc_skiplist_mode mode;
    uint64_t entries_wanted; /* as in the options */

    gpci_buffer nodes;
    gpci_buffer guide; /* the control block, the model and the entry table */
    gpci_buffer model; /* a caller's, as codes */
    gpci_buffer work_buffer;
    gpci_sl_room room;
    gpci_sl_work work;

    uint64_t size;
    uint64_t used;    /* nodes */
    uint64_t emptied; /* leaves, since the last rebuild */
    uint64_t rebuilds;
    gpci_sl_shape packed; /* as of the last rebuild */
    bool changed;         /* since then */
    bool ranked;          /* work.ranks_by_node is up to date */
    bool view_writes;
};

/* memory.c */

/* The levels and table sizes of a packed list of `size` pairs. */
gpci_sl_shape gpci_sl_shape_of(const gpc_skiplist *list, uint64_t size);
uint64_t gpci_sl_bytes_in_use(const gpc_skiplist *list);
/* Secures all the memory that writes and rebuilds need within these bounds; `nodes` may be 0. With
 * `generous`, takes more where it can, so that steady growth seldom allocates. */
gpc_status gpci_sl_secure(gpc_skiplist *list, gpci_sl_room room, bool generous);
gpc_status gpci_sl_estimate(gpc_skiplist *list, gpci_sl_room room, uint64_t *bytes);
/* A job on the list as it is now, with nothing else filled in. */
gpci_sl_job gpci_sl_new_job(const gpc_skiplist *list);

/* rebuild.c */

/* Fills job->merge with `count` operations of job->batch, sorted by key and then by item. */
gpc_status gpci_sl_sort(gpc_skiplist *list, gpci_sl_job *job, uint64_t count, bool indexed);
/* Rebuilds the list with job->merge, which may be empty, added. *deferred counts the puts that it
 * leaves in job->batch.deferred. */
gpc_status gpci_sl_merge_in(gpc_skiplist *list, gpci_sl_job *job, uint64_t *deferred);
gpc_status gpci_sl_rebuild(gpc_skiplist *list);
gpc_status gpci_sl_clear(gpc_skiplist *list);
gpc_status gpci_sl_export(gpc_skiplist *list, gpci_sl_job *job, gpci_sl_pairs to);
gpc_status gpci_sl_rank_leaves(gpc_skiplist *list);

/* write.c */

/* Runs a batch that may write. With `in_order`, it is all inserts and of equal keys the first wins.
 */
gpc_status gpci_sl_apply(gpc_skiplist *list, const gpci_sl_batch *batch, bool in_order);
/* Brings the counts up to date after a view. */
gpc_status gpci_sl_recount(gpc_skiplist *list);
/* Rebuilds first if `walks` scans or steps to a neighbour might cross too many empty leaves. */
gpc_status gpci_sl_prepare_walks(gpc_skiplist *list, uint64_t walks);

#endif
