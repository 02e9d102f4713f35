/* Results, and their three forms: a table for people, Google Benchmark's JSON, and CSV.
 *
 * A row is one repetition of one phase, named PROGRAM/ENGINE/PHASE and then /OPTION:VALUE for each
 * swept option. In JSON its counters and options are fields of the row, and its histogram is
 *     "histogram": [{"low": 0, "high": 31, "count": 5}, ...]      (both bounds included).
 * The table has a line for each name, with the counters of its median repetition. */
#ifndef COMMON_REPORT_H
#define COMMON_REPORT_H

#include <gpucore/status.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

GPC_BEGIN_DECLS

typedef enum report_format { REPORT_TABLE, REPORT_JSON, REPORT_CSV } report_format;
typedef enum field_kind { FIELD_COUNT, FIELD_REAL, FIELD_TEXT } field_kind;

typedef struct field {
    const char *name; /* not copied */
    field_kind kind;
    uint64_t count;
    double real;
    char *text;
} field;

/* Named values, in the order they were first set. {0} is empty. */
typedef struct fields {
    field *items;
    size_t count;
} fields;

/* The table shows a name that ends in "bytes" or "seconds" with a unit. JSON has no integer above
 * 2^63 - 1 that every reader keeps, so such a count is written as a string. */
void fields_count(fields *set, const char *name, uint64_t count);
void fields_real(fields *set, const char *name, double real);
void fields_text(fields *set, const char *name, const char *text); /* copies the text */
const field *fields_find(const fields *set, const char *name);     /* NULL if absent */
void fields_copy(fields *to, const fields *from);
void fields_free(fields *set);

typedef struct histogram_bin {
    uint64_t low, high, count;
} histogram_bin;

typedef struct report_row {
    char *engine, *phase;
    char *label; /* PHASE/OPTION:VALUE... */
    uint64_t repetition;
    uint64_t ops;
    double seconds, cpu_seconds;
    bool verified;   /* set by the program once it has checked the answers */
    bool table_only; /* derived from other rows, so left out of JSON and CSV */
    fields options;
    fields counters;
    histogram_bin *bins;
    size_t bin_count;
} report_row;

/* Copies the bins. */
void report_histogram(report_row *row, const histogram_bin *bins, size_t count);

typedef struct report {
    fields context; /* for JSON */
    char *heading;  /* lines above the table */
    char *footing;  /* lines below it */
    uint64_t repetitions;
    report_row **rows;
    size_t row_count;
} report;

void report_write(const report *results, report_format format, FILE *stream);

GPC_END_DECLS

#endif
