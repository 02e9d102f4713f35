/* The phases of a run. A workload is first planned, which tells its sizes at no cost, and then
 * filled, which makes its arrays. */
#ifndef SL_BENCH_WORKLOAD_H
#define SL_BENCH_WORKLOAD_H

#include "common/input.h"
#include "common/options.h"
#include "sl-bench/ops.h"

GPC_BEGIN_DECLS

typedef struct phase {
    const char *name;
    /* Step s runs list first_list + s % list_count. Only `churn` and `window` have several. */
    size_t first_list, list_count;
    uint64_t steps;
    bool from_loaded; /* starts from the keys of list 0, freshly rebuilt */
    bool unreported;  /* a load that --phases leaves out */
} phase;

typedef struct workload {
    gpc_key_type type;
    size_t width;
    bool bare; /* made from bare keys */
    size_t list_count, phase_count;
    op_list *lists;
    phase *phases;
} workload;

/* The choices of --phases; those before BARE_CHURN are the default. */
typedef enum bare_phase {
    BARE_LOAD,
    BARE_FIND,
    BARE_MISS,
    BARE_SCAN,
    BARE_GROW,
    BARE_MIX,
    BARE_ERASE,
    BARE_CHURN,
    BARE_APPEND,
    BARE_WINDOW
} bare_phase;
extern const char *const bare_phase_names[];

typedef struct workload_options {
    option_list phases; /* for bare keys */
    uint64_t rounds;    /* of churn, and the most of window */
    uint64_t batch;     /* 0 keeps the input's batches */
    uint64_t seed;
} workload_options;

/* The input must outlive the workload, and loses its arrays to the filling. */
workload trace_plan(const input_data *input);
void trace_fill(workload *work, input_data *input, const workload_options *options,
                gpc_device *device);
workload bare_plan(gpc_key_type type, uint64_t count, const workload_options *options);
void bare_fill(workload *work, input_data *input, const workload_options *options,
               gpc_device *device);

void workload_free(workload *work);

static inline const op_list *phase_list(const workload *work, const phase *part, uint64_t step)
{
    return &work->lists[part->first_list + step % part->list_count];
}

/* The set of the phase's operations, those of a load left out. */
unsigned phase_kinds(const workload *work, const phase *part);

/* Bounds, for reserving memory. */
typedef struct workload_sizes {
    uint64_t pairs;       /* the most that the map holds */
    uint64_t room;        /* the most that it holds and a batch of writes has, together */
    uint64_t adds;        /* the most inserts and puts from one emptying to the next */
    uint64_t write_batch; /* the largest batch of a list with writes */
} workload_sizes;

workload_sizes workload_measure(const workload *work);

GPC_END_DECLS

#endif
