#include "bench-plot/chart.h"

#include "common/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require_room(size_t count, size_t most, const char *things)
{
    if (count == most)
        die("the chart would have more than %zu %s; choose some with --phases or --engine", most,
            things);
}

static size_t series_named(chart *picture, const char *name)
{
    for (size_t i = 0; i < picture->series_count; i++)
        if (strcmp(picture->series[i], name) == 0)
            return i;
    require_room(picture->series_count, MOST_SERIES, "series");
    picture->series[picture->series_count] = text_format("%s", name);
    return picture->series_count++;
}

static chart_panel *panel_named(chart *picture, const char *title)
{
    for (size_t i = 0; i < picture->panel_count; i++)
        if (strcmp(picture->panels[i].title, title) == 0)
            return &picture->panels[i];
    require_room(picture->panel_count, MOST_PANELS, "panels");
    chart_panel *panel = &picture->panels[picture->panel_count++];
    panel->title = text_format("%s", title);
    return panel;
}

static chart_place *place_named(chart_panel *panel, const char *label, double position)
{
    for (size_t i = 0; i < panel->place_count; i++)
        if (strcmp(panel->places[i].label, label) == 0)
            return &panel->places[i];
    require_room(panel->place_count, MOST_PLACES, "groups in a panel");
    panel->places = reallocate(panel->places, panel->place_count + 1, sizeof *panel->places);
    size_t index = panel->place_count++;
    for (; index > 0 && panel->places[index - 1].position > position; index--)
        panel->places[index] = panel->places[index - 1];
    panel->places[index] = (chart_place){.label = text_format("%s", label), .position = position};
    return &panel->places[index];
}

bool chart_add(chart *picture, const chart_sample *sample)
{
    chart_place *place =
        place_named(panel_named(picture, sample->panel), sample->place, sample->position);
    chart_point *point = &place->points[series_named(picture, sample->series)];
    bool apart = point->count == 0 || point->report == sample->report;
    point->values = reallocate(point->values, point->count + 1, sizeof *point->values);
    point->values[point->count++] = sample->value;
    point->report = sample->report;
    return apart;
}

static void each_point(chart *picture, void (*visit)(chart_point *))
{
    for (size_t panel = 0; panel < picture->panel_count; panel++)
        for (size_t place = 0; place < picture->panels[panel].place_count; place++)
            for (size_t series = 0; series < picture->series_count; series++)
                visit(&picture->panels[panel].places[place].points[series]);
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static void sort_values(chart_point *point)
{
    if (point->count > 1)
        qsort(point->values, point->count, sizeof *point->values, ascending);
}

static void free_values(chart_point *point)
{
    free(point->values);
}

void chart_finish(chart *picture)
{
    each_point(picture, sort_values);
}

void chart_free(chart *picture)
{
    each_point(picture, free_values);
    for (chart_panel *panel = picture->panels; panel < picture->panels + picture->panel_count;
         panel++) {
        for (size_t place = 0; place < panel->place_count; place++)
            free(panel->places[place].label);
        free(panel->places);
        free(panel->title);
    }
    for (size_t series = 0; series < picture->series_count; series++)
        free(picture->series[series]);
    free(picture->title);
    free(picture->x_label);
    free(picture->y_label);
    *picture = (chart){0};
}

double point_median(const chart_point *point)
{
    return point->values[(point->count - 1) / 2] / 2 + point->values[point->count / 2] / 2;
}

void panel_range(const chart_panel *panel, bool medians, double *least, double *greatest)
{
    *least = INFINITY;
    *greatest = 0;
    for (size_t place = 0; place < panel->place_count; place++) {
        for (size_t series = 0; series < MOST_SERIES; series++) {
            const chart_point *point = &panel->places[place].points[series];
            for (size_t i = 0; i < point->count; i++) {
                double value = medians ? point_median(point) : point->values[i];
                *least = value > 0 ? fmin(*least, value) : *least;
                *greatest = fmax(*greatest, value);
            }
        }
    }
    if (*greatest == 0)
        *least = *greatest = 1;
}

short_text value_text(double value)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    size_t prefix = 0;
    for (; value >= 999.5 && prefix + 1 < LENGTH(prefixes); prefix++)
        value /= 1000;
    short_text result;
    snprintf(result.text, sizeof result.text, "%.3g%s", value, prefixes[prefix]);
    return result;
}
