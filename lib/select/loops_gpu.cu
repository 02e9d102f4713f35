/* The GPU's side of these headers' loops. */
#include "select/batch_loops.h"
#include "select/bit_vector_loops.h"
#include "select/ranks_loops.h"
#include "select/rolling_loops.h"
#include "select/sample_loops.h"
#include "select/sorted_loops.h"
#include "select/top_loops.h"
