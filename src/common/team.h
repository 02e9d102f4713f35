/* The processes of a run. A program is alone, by team.c, unless it links src/mpi/team.c in its
 * place. All ranks make each call that is not a plain question, in the same order. */
#ifndef COMMON_TEAM_H
#define COMMON_TEAM_H

#include "common/bits.h"
#include "common/settings.h"

GPC_BEGIN_DECLS

/* The first call of a program, and the one after it has accepted its options. Between them only the
 * first rank runs, so that it alone prints help or a complaint. */
void team_start(void);
void team_release(void);
void team_end(void);

unsigned team_rank(void);
unsigned team_size(void);
/* What follows the program's name: "" or "-mpi". */
const char *team_suffix(void);

/* A map's checker needs all operations on a key, so each key has a rank, whatever its shard. */
static inline unsigned team_owner(uint64_t key_rank)
{
    return (unsigned)multiply_high(scramble(key_rank), team_size());
}

uint64_t team_sum(uint64_t number);
uint64_t team_max(uint64_t number);
uint64_t team_or(uint64_t bits);
double team_longest(double seconds);

gpc_device *team_open_device(device_choice choice, uint64_t threads);
void team_close_device(gpc_device *device);

/* Loads this rank's share of the input. */
void team_load(const input_options *options, input_data *data);

/* As output_open_if_asked. Among ranks it is NULL, and the file is made only by the next call, so
 * that a rank that is killed before leaves none. */
output *team_open_output(const output_options *options);
/* Writes all ranks' keys, in the order of the ranks. */
void team_write_keys(output **out, const output_options *options, gpc_key_type type,
                     const char *origin, const void *keys, uint64_t count);

GPC_END_DECLS

#endif
