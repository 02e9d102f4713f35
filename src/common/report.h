/* Results, and their three forms: a table for people, Google Benchmark's JSON, and CSV.
 *
 * A row is one repetition of one phase, named PROGRAM/ENGINE/PHASE and then /OPTION:VALUE for each
 * swept option. In JSON its counters and options are fields of the row, and its histogram is
 *     "histogram": [{"low": 0, "high": 31, "count": 5}, ...]      (both bounds included).
 * The table has a line for each name, with the counters of its median repetition. */
#ifndef COMMON_REPORT_H
#define COMMON_REPORT_H

#include "common/text.h"

#include <stdio.h>

GPC_BEGIN_DECLS

/* In the JSON context. It rises if a field changes its meaning, not when one is added. */
enum { REPORT_VERSION = 1 };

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

/* The table shows a name that ends in "bytes", "seconds" or "per_second" with a unit. JSON has no
 * integer above 2^63 - 1 that every reader keeps, so such a count is written as a string. */
void fields_count(fields *set, const char *name, uint64_t count);
void fields_real(fields *set, const char *name, double real);
void fields_text(fields *set, const char *name, const char *text); /* copies the text */
void fields_add(fields *set, const field *value);
const field *fields_find(const fields *set, const char *name); /* NULL if absent */
void fields_copy(fields *to, const fields *from);              /* adds to those there */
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
    fields details; /* counters that the table leaves out */
    histogram_bin *bins;
    size_t bin_count;
    const char *bin_unit; /* of the bounds, such as "cycles"; not copied, and may be NULL */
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

void report_row_free(report_row *row);
void report_drop_phase(report *results, const char *phase);
void report_free(report *results);

void report_write(const report *results, report_format format, FILE *stream);

/* The forms, for report_write. */
typedef void report_writer(const report *results, FILE *stream);
report_writer report_write_table, report_write_json, report_write_csv;

/* Every field of a row, as JSON and CSV have them. Free them with fields_free. */
fields report_row_fields(const report *results, const report_row *row);
/* A value with all its digits. `buffer` may hold it. */
const char *field_exact(const field *value, short_text *buffer);

GPC_END_DECLS

#endif
