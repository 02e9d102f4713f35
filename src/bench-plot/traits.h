/* Traits that come from the command lines in a report. The results are for free(). */
#ifndef BENCH_PLOT_TRAITS_H
#define BENCH_PLOT_TRAITS_H

#include "bench-plot/results.h"

/* `origin` is gen-trace's command, and `name` that of the input. */
char *traits_input(const char *origin, const char *name);
/* All options that may matter, in a form for traits_keep_distinctive. */
char *traits_options(const char *origin, const char *program);
void traits_keep_distinctive(results *all);

#endif
