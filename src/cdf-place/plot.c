/* --plot: the model and the true CDF, in characters. */
#include "cdf-place/place.h"
#include "common/bits.h"
#include "common/reference_sort.h"

#include <math.h>
#include <string.h>

enum { COLUMNS = 72, ROWS = 17, LABEL_EVERY = 4, MARGIN = 6 };

static uint64_t key_at(const workload *work, const void *keys, uint64_t index)
{
    return word_at(keys, work->key_bytes, index);
}

/* The share of the sorted keys that lie below this one. */
static double true_cdf(const workload *work, const void *sorted, uint64_t key)
{
    uint64_t low = 0;
    for (uint64_t high = work->count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (reference_rank(work->type, key_at(work, sorted, middle)) <
            reference_rank(work->type, key))
            low = middle + 1;
        else
            high = middle;
    }
    return (double)low / (double)work->count;
}

static char mark(int row, double model, double truth)
{
    bool on_model = lround(model * (ROWS - 1)) == row;
    bool on_truth = lround(truth * (ROWS - 1)) == row;
    return " *o#"[on_model + 2 * on_truth];
}

static void draw(const double *model, const double *truth, FILE *stream)
{
    for (int row = ROWS - 1; row >= 0; row--) {
        char line[COLUMNS];
        int length = 0;
        for (int column = 0; column < COLUMNS; column++) {
            line[column] = mark(row, model[column], truth[column]);
            length = line[column] == ' ' ? length : column + 1;
        }
        if (row % LABEL_EVERY == 0)
            (void)fprintf(stream, "%4.2f +%.*s\n", (double)row / (ROWS - 1), length, line);
        else
            (void)fprintf(stream, "%*s%.*s\n", MARGIN, "|", length, line);
    }
    (void)fprintf(stream, "%*s", MARGIN, "+");
    for (int column = 0; column < COLUMNS; column++)
        (void)fputc('-', stream);
}

/* The columns' keys are the quantiles of a model with two knots, which is a straight line. */
static void space_evenly(const workload *work, uint64_t least, uint64_t greatest, void *keys)
{
    const bench *run = work->run;
    gpc_cdf *line = NULL;
    set_word(keys, work->key_bytes, 0, least);
    set_word(keys, work->key_bytes, 1, greatest);
    device_require(run->device, gpc_cdf_create(run->device, work->type, NULL, &line), "plot");
    device_require(run->device, gpc_cdf_fit(line, keys, 2, run->stream), "plot");
    device_require(run->device, gpc_cdf_quantiles(line, keys, COLUMNS, run->stream), "plot");
    gpc_cdf_destroy(line);
}

void plot_model(workload *work, const gpc_cdf *model, FILE *stream)
{
    if (work->count == 0) {
        note("there are no keys to plot");
        return;
    }
    const void *sorted = workload_reference(work);
    uint64_t least = key_at(work, sorted, 0);
    uint64_t greatest = key_at(work, sorted, work->count - 1);
    uint64_t keys[COLUMNS];
    double modelled[COLUMNS];
    double truth[COLUMNS];
    space_evenly(work, least, greatest, keys);
    for (uint64_t column = 0; column < COLUMNS; column++)
        truth[column] = true_cdf(work, sorted, key_at(work, keys, column));
    device_require(work->run->device,
                   gpc_cdf_evaluate(model, keys, COLUMNS, modelled, work->run->stream),
                   "evaluate the model");

    short_text left = text_key(work->type, least);
    (void)fputs("\nCDF, the share of keys below each key:  * model  o true  # both\n", stream);
    draw(modelled, truth, stream);
    (void)fprintf(stream, "\n%*s%s%*s\n", MARGIN, "", left.text, COLUMNS - (int)strlen(left.text),
                  text_key(work->type, greatest).text);
}
