/* A sharded map from the inside. Shard r has the keys from border r - 1 up to border r. */
#ifndef GPCI_MPI_MAP_H
#define GPCI_MPI_MAP_H

#include "mpi/items.h"
#include "mpi/team.h"

/* What each rank knows of each shard. The pairs are as their bits. */
typedef struct gpci_shard {
    uint64_t size;
    uint64_t least[2], greatest[2];
} gpci_shard;

struct gpc_mpi_map {
    gpci_splitting splitting; /* its splitters are the borders */
    gpc_skiplist_options options;
    size_t key_bytes, value_bytes;
    gpc_skiplist *list;
    uint64_t reserved_size, reserved_batch;
    uint64_t size;
    gpci_shard *shards;
    bool knows_ends;
    gpci_buffer outgoing, incoming;
    gpci_buffer upper_ranks; /* of a range count */
};

/* Not collective: after it, a write of `batch` operations to the shard can't lack memory. */
gpc_status gpci_ensure_shard_capacity(gpc_mpi_map *map, uint64_t batch, gpc_stream stream);
/* After a write: shares the sizes, and moves the borders if that is due and all have the memory. */
gpc_status gpci_balance_shards(gpc_mpi_map *map, gpc_stream stream);
/* Shares each shard's least and greatest pair, unless they are known. */
gpc_status gpci_share_ends(gpc_mpi_map *map, gpc_stream stream);
/* The pairs in the shards before this rank's. */
uint64_t gpci_pairs_before(const gpc_mpi_map *map);

#endif
