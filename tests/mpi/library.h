/* The tests of libgpucore-mpi. Every rank makes all ranks' input, and so knows each right answer.
 */
#ifndef TESTS_MPI_LIBRARY_H
#define TESTS_MPI_LIBRARY_H

#include "../basics.h"
#include "../keys.h"

#include <gpucore/mpi.h>
#include <stdbool.h>

extern unsigned my_rank, ranks;
extern gpc_mpi *team;
extern gpc_device *device;
/* This rank's device grants so many more allocations; a negative number is any. */
extern int allocations_left;

void require(bool holds, const char *text, const char *file, int line);
#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)
#define REQUIRE_OK(call) REQUIRE((call) == GPC_OK)
/* Returns the status, which all ranks must have. */
gpc_status shared(gpc_status status);

/* A device array of `room` bytes that starts as `bytes` of the host's, and the reverse. */
void *upload(const void *host, uint64_t bytes, uint64_t room);
void *download(const void *array, uint64_t bytes);

/* Where a rank's part of `total` items starts, by one of several ways to deal them. */
enum { DEAL_EVENLY, DEAL_TO_LAST, DEAL_UNEVENLY, DEALS };
uint64_t part_start(unsigned deal, uint64_t total, unsigned rank);

void test_sorts(void);
void test_long_exchange(void);
void test_maps(void);

#endif
