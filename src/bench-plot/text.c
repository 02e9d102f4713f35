#include "bench-plot/draw.h"

#include "common/bits.h"
#include <math.h>

enum { DEFAULT_COLUMNS = 80, LEAST_BAR = 10, VALUE_COLUMNS = 7, SPACES = 6 };

typedef struct text_layout {
    uint64_t place, series, bar;
} text_layout;

static uint64_t columns_of(const char *text)
{
    uint64_t columns = 0;
    for (; *text; text++)
        columns += ((unsigned char)*text & 0xc0) != 0x80;
    return columns;
}

static void put_padded(FILE *stream, const char *text, uint64_t columns)
{
    if (columns > 0)
        fprintf(stream, "%s%*s", text, (int)(columns - columns_of(text) + 2), "");
}

static text_layout lay_out(const chart *picture, const chart_panel *panel, uint64_t columns)
{
    text_layout layout = {0};
    for (size_t i = 0; i < panel->place_count; i++)
        layout.place = max_of(layout.place, columns_of(panel->places[i].label));
    for (size_t i = 0; i < picture->series_count; i++)
        layout.series = max_of(layout.series, columns_of(picture->series[i]));
    uint64_t taken = layout.place + layout.series + VALUE_COLUMNS + SPACES;
    layout.bar = max_of(columns, taken + LEAST_BAR) - taken;
    return layout;
}

/* A logarithmic bar starts at a tenth of the least value. */
static double bar_share(const chart *picture, double value, double least, double greatest)
{
    if (!picture->logarithmic || value <= 0)
        return value / greatest;
    return (log10(value) - log10(least) + 1) / (log10(greatest) - log10(least) + 1);
}

static void draw_panel(const chart *picture, const chart_panel *panel, uint64_t columns,
                       FILE *stream)
{
    text_layout layout = lay_out(picture, panel, columns);
    double least = 0;
    double greatest = 0;
    panel_range(panel, true, &least, &greatest);
    fprintf(stream, "\n%s%s", panel->title, *panel->title ? "\n" : "");
    for (const chart_place *place = panel->places; place < panel->places + panel->place_count;
         place++) {
        const char *label = place->label;
        for (size_t series = 0; series < picture->series_count; series++) {
            if (place->points[series].count == 0)
                continue;
            double value = point_median(&place->points[series]);
            put_padded(stream, label, layout.place);
            put_padded(stream, picture->series[series], layout.series);
            fprintf(stream, "%*s%s", VALUE_COLUMNS, value_text(value).text, value > 0 ? " " : "");
            double bar = ceil(bar_share(picture, value, least, greatest) * (double)layout.bar);
            for (unsigned i = 0; i < bar; i++)
                fputc('#', stream);
            fputc('\n', stream);
            label = "";
        }
    }
}

void draw_text(const chart *picture, const canvas *page, FILE *stream)
{
    fprintf(stream, "%s\n%s%s%s%s\n", picture->title, picture->y_label,
            *picture->x_label ? ", by " : "", picture->x_label,
            picture->logarithmic ? " (logarithmic)" : "");
    for (size_t i = 0; i < picture->panel_count; i++)
        draw_panel(picture, &picture->panels[i], page->width ? page->width : DEFAULT_COLUMNS,
                   stream);
}
