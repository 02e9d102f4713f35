/* Runs a script on engines: times its phases, and has every repetition checked. */
#ifndef PQ_BENCH_REPLAY_H
#define PQ_BENCH_REPLAY_H

#include "pq-bench/engine.h"
#include "pq-bench/script.h"

typedef struct replay replay;

/* The memory of a script, of which an outline is enough, beside an engine's own. */
memory_need replay_need(const bench *run, const script *plan);

replay *replay_open(bench *run, const script *plan);
void replay_close(replay *player);
void replay_run(replay *player, const char *name, const engine_type *engine);
/* Writes the keys that the timed phases popped in the latest run. */
void replay_write(replay *player, output *out);

#endif
