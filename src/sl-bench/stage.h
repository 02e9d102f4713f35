/* The workload on the device, and room there for the answers. It serves every engine in turn. */
#ifndef SL_BENCH_STAGE_H
#define SL_BENCH_STAGE_H

#include "sl-bench/engine.h"

/* Memory on the device, and its copy on the host. On the CPU they are one. */
typedef struct mirror {
    void *device, *host;
} mirror;

/* An export takes the places of the scans' pairs. */
typedef enum answer_part {
    ANSWER_HITS,
    ANSWER_KEYS,
    ANSWER_VALUES,
    ANSWER_SCAN_COUNTS,
    ANSWER_SCAN_KEYS,
    ANSWER_SCAN_VALUES,
    ANSWER_COSTS,
    ANSWER_PARTS
} answer_part;

typedef struct stage {
    bench *run;
    const workload *work;
    bool measured;  /* lists of finds have costs */
    op_list *lists; /* like the workload's, with their operands on the device */
    mirror parts[ANSWER_PARTS];
} stage;

/* The device memory that a stage takes, and the host memory beside the workload's own. */
void stage_estimate(const bench *run, const workload *work, bool measured, uint64_t *host_bytes,
                    uint64_t *device_bytes);
stage stage_open(bench *run, const workload *work, bool measured);
void stage_close(stage *on);

bool stage_measures(const stage *on, const op_list *list);

/* These take a list of the workload. Spoiling fills the room of its answers with a byte that no
 * answer is made of, so that those of an earlier run can't pass for new ones. */
void stage_spoil(const stage *on, const op_list *list);
/* Gives a miss its key and value of 0, for an engine that leaves them alone. */
void stage_zero_pairs(const stage *on, const op_list *list);
engine_batch stage_batch(const stage *on, const op_list *list, const op_batch *cut);
/* Brings the answers to the host: all of them, or those that the counters need. */
answers stage_fetch(const stage *on, const op_list *list, bool all);

/* Brings all `size` pairs of a map to the host, in scan_keys and scan_values. */
answers stage_export(const stage *on, const engine_type *engine, void *map, uint64_t size);

#endif
