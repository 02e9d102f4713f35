/* The histogram of --summary. */
#ifndef GEN_TRACE_HISTOGRAM_H
#define GEN_TRACE_HISTOGRAM_H

#include "gen-trace/array.h"

#include <stdio.h>

/* Bins of about equal width from the least key to the greatest. The keys must be sorted. */
void histogram_print(const key_array *keys, FILE *stream);

#endif
