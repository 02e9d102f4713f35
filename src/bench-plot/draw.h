/* The ways to draw a chart. */
#ifndef BENCH_PLOT_DRAW_H
#define BENCH_PLOT_DRAW_H

#include "bench-plot/chart.h"

#include <stdio.h>

typedef struct canvas {
    const char *terminal;   /* gnuplot's */
    uint64_t width, height; /* in pixels, or columns for text; 0 suits the chart */
    bool in_inches;         /* the terminal wants its size so */
} canvas;

typedef void chart_drawer(const chart *picture, const canvas *page, FILE *stream);

chart_drawer draw_text;   /* bars of characters */
chart_drawer draw_script; /* a script for gnuplot, with its data */
chart_drawer draw_image;  /* what gnuplot makes of that script */

#endif
