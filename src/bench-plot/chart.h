/* A chart, apart from how it is drawn: panels of series of values at labelled places. */
#ifndef BENCH_PLOT_CHART_H
#define BENCH_PLOT_CHART_H

#include "common/text.h"

#include <stddef.h>

enum { MOST_PANELS = 16, MOST_SERIES = 32, MOST_PLACES = 256 };

/* The repetitions of one series at one place. */
typedef struct chart_point {
    double *values; /* ascending, once the chart is finished */
    size_t count;
    size_t report; /* that gave the latest of them */
} chart_point;

typedef struct chart_place {
    char *label;
    double position;
    chart_point points[MOST_SERIES];
} chart_place;

typedef struct chart_panel {
    char *title;
    chart_place *places; /* by position */
    size_t place_count;
} chart_panel;

typedef struct chart {
    char *title, *x_label, *y_label;
    bool lines;       /* positions lie on a logarithmic axis; otherwise they order groups of bars */
    bool logarithmic; /* the values do */
    char *series[MOST_SERIES];
    size_t series_count;
    chart_panel panels[MOST_PANELS];
    size_t panel_count;
} chart;

typedef struct chart_sample {
    const char *panel, *series, *place;
    double position; /* places of equal position stay in the order they came */
    double value;
    size_t report;
} chart_sample;

/* Returns false if the sample joined those of another report. Too many panels, series or places
 * end the program. */
bool chart_add(chart *picture, const chart_sample *sample);
void chart_finish(chart *picture);
void chart_free(chart *picture);

/* The point must have values. */
double point_median(const chart_point *point);
/* The least value above 0 and the greatest, of all or of the medians; 1 if there is none. */
void panel_range(const chart_panel *panel, bool medians, double *least, double *greatest);
/* Three digits and a prefix: 12.3G. */
short_text value_text(double value);

#endif
