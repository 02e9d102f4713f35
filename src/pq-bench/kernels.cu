/* The GPU's side of each header's loops. */
#include "pq-bench/hold.h"
#include "pq-bench/relax.h"
