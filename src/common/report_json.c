/* The report as Google Benchmark writes it, so that its tools read ours. */
#include "common/report.h"

#include <jansson.h>
#include <math.h>

static json_t *json_of_count(uint64_t count)
{
    short_text buffer;
    return count <= INT64_MAX
               ? json_integer((json_int_t)count)
               : json_string(field_exact(&(field){.kind = FIELD_COUNT, .count = count}, &buffer));
}

static json_t *json_of_field(const field *value)
{
    if (value->kind == FIELD_COUNT)
        return json_of_count(value->count);
    if (value->kind == FIELD_TEXT)
        return json_string(value->text);
    return isfinite(value->real) ? json_real(value->real) : json_null();
}

static void require(int result)
{
    if (result != 0)
        die("out of host memory for the report");
}

static json_t *json_of_fields(const fields *set)
{
    json_t *object = json_object();
    for (size_t i = 0; i < set->count; i++)
        require(json_object_set_new(object, set->items[i].name, json_of_field(&set->items[i])));
    return object;
}

static json_t *json_of_histogram(const report_row *row)
{
    json_t *bins = json_array();
    for (const histogram_bin *bin = row->bins; bin < row->bins + row->bin_count; bin++)
        require(json_array_append_new(bins, json_pack("{sososo}", "low", json_of_count(bin->low),
                                                      "high", json_of_count(bin->high), "count",
                                                      json_of_count(bin->count))));
    return bins;
}

static json_t *json_of_row(const report *results, const report_row *row)
{
    fields all = report_row_fields(results, row);
    fields_text(&all, "run_name", fields_find(&all, "name")->text);
    fields_text(&all, "run_type", "iteration");
    if (row->bin_unit)
        fields_text(&all, "histogram_unit", row->bin_unit);
    json_t *object = json_of_fields(&all);
    fields_free(&all);
    if (row->bin_count)
        require(json_object_set_new(object, "histogram", json_of_histogram(row)));
    return object;
}

void report_write_json(const report *results, FILE *stream)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < results->row_count; i++)
        if (!results->rows[i]->table_only)
            require(json_array_append_new(rows, json_of_row(results, results->rows[i])));
    json_t *root =
        json_pack("{soso}", "context", json_of_fields(&results->context), "benchmarks", rows);
    /* A failed write is left on the stream, for whoever closes it. */
    require(json_dumpf(root, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) && !ferror(stream));
    fputc('\n', stream);
    json_decref(root);
}
