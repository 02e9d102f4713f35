/* What every engine is asked to do: one series of calls, from an empty queue to an empty queue.
 * Steps outside the timed phases fill the queue for a phase and drain it, so that every item is
 * seen to come back. All counts are known beforehand. */
#ifndef PQ_BENCH_SCRIPT_H
#define PQ_BENCH_SCRIPT_H

#include "common/input.h"
#include "pq-bench/hold.h"

/* Some pushes, then some pops. Pops are numbered through the whole script. */
typedef struct step {
    /* The number of the first input item; if `recycles`, of the first pop to move on and push back.
     */
    uint64_t first;
    uint64_t pushes;
    uint64_t pops_asked;
    uint64_t pops; /* what the queue can give of those */
    bool recycles;
} step;

typedef struct phase {
    const char *name;
    bool timed;
    uint64_t first_step;
    uint64_t end_step;
    uint64_t first_pop;
    uint64_t end_pop;
    uint64_t ops;
    uint64_t rounds; /* of the hold model, else 0 */
} phase;

typedef struct script {
    item_shape shape;
    hold_rule rule;
    void *keys; /* of the input items */
    uint64_t item_count;
    step *steps; /* NULL in an outline */
    uint64_t step_count;
    phase *phases;
    size_t phase_count;
    uint64_t pop_count; /* which is also the number of pushes */
    uint64_t size;      /* after the steps so far */
    uint64_t largest_size;
    uint64_t largest_recycling;
} script;

/* The phases that --phases names. All but the last are for bare keys. */
typedef enum phase_kind { PHASE_PUSH, PHASE_POP, PHASE_HOLD, PHASE_SSSP, PHASE_KINDS } phase_kind;
extern const char *const phase_names[PHASE_KINDS + 1];

typedef struct script_options {
    item_shape shape;
    hold_rule rule;
    uint64_t batch;  /* 0 for the default */
    uint64_t rounds; /* likewise */
    size_t phase_count;
    phase_kind phases[PHASE_KINDS]; /* for bare keys */
} script_options;

/* A script's counts alone, to size its memory: it has no keys or steps. Input with an operation
 * that a queue lacks, or a script too long to check, ends the program. */
script script_outline(const input_data *input, const script_options *options);
/* The whole script. It takes bare keys away from the input, and borrows the names of phases. */
script script_make(input_data *input, const script_options *options);
void script_free(script *plan);

#endif
