/* The kinds of plot: how each turns rows into a chart. */
#ifndef BENCH_PLOT_PLOTS_H
#define BENCH_PLOT_PLOTS_H

#include "bench-plot/chart.h"
#include "bench-plot/results.h"

typedef enum plot_kind {
    PLOT_AUTO,
    PLOT_ENGINES,
    PLOT_SIZE,
    PLOT_SWEEP,
    PLOT_HISTOGRAM,
    PLOT_BATCH,
    PLOT_INPUT
} plot_kind;

extern const char *const plot_names[];

typedef struct plot_request {
    plot_kind kind;
    const char *metric; /* a field of the rows; NULL for the throughput */
    const char *across; /* the swept option along a sweep; NULL for the first */
    const char *title;  /* NULL for what the rows have in common */
    bool logarithmic;
} plot_request;

/* Fills a zeroed chart. Ends the program with status 1 if the rows have nothing to draw. */
void plot_make(const results *all, const plot_request *request, chart *picture);

#endif
