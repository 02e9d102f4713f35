/* The GPU's side of each header's loops. */
#include "cdf-place/log2_items.h"
#include "cdf-place/probe_items.h"
