/* --plot: the model and the true CDF, in characters. */
#include "cdf-place/place.h"
#include "common/reference_sort.h"

#include <gpucore/detail/cdf_curve.h>

enum { COLUMNS = 72, ROWS = 17, LABEL_EVERY = 4, MARGIN = 6 };

static uint64_t key_at(const workload *work, const void *keys, uint64_t index)
{
    return gpci_word_at(keys, work->key_bytes, index);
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

void plot_model(workload *work, const gpc_cdf *model, FILE *stream)
{
    if (work->count == 0) {
        note("there are no keys to plot");
        return;
    }
    const void *sorted = workload_reference(work);
    uint64_t least = key_at(work, sorted, 0);
    uint64_t greatest = key_at(work, sorted, work->count - 1);
    /* The columns are the quantiles of a straight line between those two. */
    uint64_t ends[2] = {gpci_encode(work->type, least), gpci_encode(work->type, greatest)};
    uint64_t keys[COLUMNS];
    double modelled[COLUMNS];
    double truth[COLUMNS];
    for (uint64_t column = 0; column < COLUMNS; column++) {
        uint64_t code = gpci_cdf_quantile((gpc_cdf_view){ends, 2, work->type}, column, COLUMNS - 1);
        gpci_set_word(keys, work->key_bytes, column, gpci_decode(work->type, code));
        truth[column] = true_cdf(work, sorted, gpci_decode(work->type, code));
    }
    device_require(work->run->device,
                   gpc_cdf_evaluate(model, keys, COLUMNS, modelled, work->run->stream),
                   "evaluate the model");

    short_text left = text_key(work->type, least);
    (void)fputs("\nCDF, the share of keys below each key:  * model  o true  # both\n", stream);
    draw(modelled, truth, stream);
    (void)fprintf(stream, "\n%*s%s%*s\n", MARGIN, "", left.text, COLUMNS - (int)strlen(left.text),
                  text_key(work->type, greatest).text);
}
