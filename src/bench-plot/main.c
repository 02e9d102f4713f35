/* bench-plot: reports become rows, rows a chart, and the chart a picture. */
#include "bench-plot/draw.h"
#include "bench-plot/plots.h"
#include "common/output.h"

#include <string.h>
#include <strings.h>

typedef enum format { FORMAT_TEXT, FORMAT_SVG, FORMAT_PNG, FORMAT_PDF, FORMAT_GNUPLOT } format;

static const char *const format_names[] = {[FORMAT_TEXT] = "text",       [FORMAT_SVG] = "svg",
                                           [FORMAT_PNG] = "png",         [FORMAT_PDF] = "pdf",
                                           [FORMAT_GNUPLOT] = "gnuplot", NULL};

static const struct {
    const char *suffix;
    chart_drawer *draw;
    const char *terminal;
    bool binary;
} formats[] = {[FORMAT_TEXT] = {".txt", draw_text, NULL, false},
               [FORMAT_SVG] = {".svg", draw_image, "svg", false},
               [FORMAT_PNG] = {".png", draw_image, "pngcairo fontscale 0.8", true},
               [FORMAT_PDF] = {".pdf", draw_image, "pdfcairo fontscale 0.6 linewidth 0.75", true},
               [FORMAT_GNUPLOT] = {".gp", draw_script, "svg", false}};

typedef struct settings {
    plot_request request;
    const char *phases, *engines;
    const char *path;
    format form;
    canvas page;
} settings;

static const option_program about = {
    .name = "bench-plot",
    .usage = "[OPTION]... [FILE]...",
    .summary = "Draw the JSON reports of sl-bench, cdf-place and pq-bench.",
    .examples = "Examples:\n"
                "  gen-trace | sl-bench --engine tuned,lockfree --report json | bench-plot\n"
                "  bench-plot small.json large.json -o sizes.svg"};

enum { MOST_PIXELS = 8192 };

static void option_axis(const option_spec *spec, const char *text, void *target)
{
    static const char *const names[] = {"size", "batch", "input", NULL};
    static const plot_kind kinds[] = {PLOT_SIZE, PLOT_BATCH, PLOT_INPUT};
    int choice = 0;
    option_choice(&(option_spec){.name = spec->name, .choices = names}, text, &choice);
    *(plot_kind *)target = kinds[choice];
}

static const option_spec plot_specs[] = {
    {"plot", "KIND", "auto (default), engines, size, batch, input, sweep or histogram",
     option_choice, .offset = offsetof(settings, request.kind), .choices = plot_names},
    {"x", "AXIS", "size, batch or input: the same as that --plot", option_axis,
     .offset = offsetof(settings, request.kind)},
    {"metric", "FIELD", "the number to draw (default items_per_second)", option_text,
     .offset = offsetof(settings, request.metric)},
    {"across", "OPTION", "the swept option along the axis (default: the first)", option_text,
     .offset = offsetof(settings, request.across)},
    {"phases", "LIST", "draw only these phases", option_text, .offset = offsetof(settings, phases)},
    {"engine", "LIST", "draw only these engines", option_text,
     .offset = offsetof(settings, engines)},
    {"log", NULL, "draw the values on a logarithmic scale", option_flag,
     .offset = offsetof(settings, request.logarithmic)},
    {"title", "TEXT", "the title (default: what the rows have in common)", option_text,
     .offset = offsetof(settings, request.title)},
    {0}};

static const option_spec output_specs[] = {
    {"output", "FILE", "write there, not to standard output", option_text,
     .offset = offsetof(settings, path), .letter = 'o'},
    {"to", "FORMAT", "text, svg, png, pdf or gnuplot (default: by the FILE's suffix, or text)",
     option_choice, .offset = offsetof(settings, form), .choices = format_names},
    {"width", "N", "in pixels (default 960), or in columns for text (default 80)", option_count,
     .offset = offsetof(settings, page.width), .min = 20, .max = MOST_PIXELS},
    {"height", "N", "in pixels (default: to suit the chart)", option_count,
     .offset = offsetof(settings, page.height), .min = 200, .max = MOST_PIXELS},
    {0}};

static format format_of(const char *path)
{
    const char *suffix = strrchr(path, '.');
    if (!suffix || strchr(suffix, '/'))
        return FORMAT_TEXT;
    for (size_t i = 0; i < LENGTH(formats); i++)
        if (strcasecmp(suffix, formats[i].suffix) == 0)
            return (format)i;
    die_usage("-o: '%s' does not end in .svg, .png, .pdf, .txt or .gp; name the format with --to",
              path);
}

int main(int argc, char **argv)
{
    settings chosen = {.path = "-"};
    const option_group groups[] = {
        {"What to draw", plot_specs, &chosen}, {"Output", output_specs, &chosen}, {0}};
    option_files files = options_parse(&about, groups, argc, argv);
    if (!option_given("to"))
        chosen.form = format_of(chosen.path);
    chosen.page.in_inches = chosen.form == FORMAT_PDF;
    chosen.page.terminal = formats[chosen.form].terminal;

    output_file *file = output_file_open(chosen.path, formats[chosen.form].binary);
    results all = results_read(files);
    results_select(&all, chosen.phases, chosen.engines);
    chart picture = {0};
    plot_make(&all, &chosen.request, &picture);
    formats[chosen.form].draw(&picture, &chosen.page, output_file_stream(file));
    chart_free(&picture);
    results_free(&all);
    output_file_close(file);
    return 0;
}
