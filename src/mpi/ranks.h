/* What the MPI programs have beyond common/team.h. */
#ifndef MPI_RANKS_H
#define MPI_RANKS_H

#include "common/bench.h"
#include "common/team.h"

#include <gpucore/mpi.h>

/* The library's team, once the device is open. */
gpc_mpi *team_handle(void);

/* Adds to a row, unless it is NULL, the longest times of partition, exchange and local work since
 * the last call, and how far the greatest `size` is above the mean. Returns that of sampling. */
double team_annotate(report_row *row, uint64_t size);

/* Sends each of `count` items to the rank that `owners` names, and returns those that come, in the
 * order of the ranks, for free(). *count becomes their number. */
void *team_deal(const void *items, size_t item_bytes, const unsigned *owners, uint64_t *count);

#endif
