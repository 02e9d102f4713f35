#include "sl-bench/engine.h"

const engine_type *const engine_types[MAX_ENGINES + 1] = {&tuned_engine, &lockfree_engine,
                                                          &classic_engine, &array_engine};
