/* A format is one file that defines one of these records, and one row of the table in format.c. */
#ifndef GPCI_IO_FORMAT_H
#define GPCI_IO_FORMAT_H

#include "io/context.h"

enum { GPCI_MAX_ARRAY_HEADER = 128 };

typedef struct gpci_format {
    gpc_format id;
    const char *name;
    bool text; /* read through gpc_reader.lines, else through gpc_reader.source */
    bool graph;

    /* Whether a file that starts with `head`, whole lines for text, is of this format. */
    bool (*detect)(const gpc_reader *reader, gpci_span head);
    gpc_status (*open)(gpc_reader *reader);
    /* Fills in a zeroed chunk, with keys of the reader's type, or returns GPC_END. */
    gpc_status (*next)(gpc_reader *reader, gpc_chunk *chunk);

    /* A format that can be written has `put`; the others are optional. */
    bool phases; /* it holds operations, not only keys */
    size_t (*header)(gpc_key_type type, uint64_t count, char bytes[GPCI_MAX_ARRAY_HEADER]);
    gpc_status (*begin)(gpc_writer *writer);
    gpc_status (*put)(gpc_writer *writer, const gpc_chunk *chunk);
    gpc_status (*finish)(gpc_writer *writer);
} gpci_format;

extern const gpci_format gpci_trace_format;
extern const gpci_format gpci_npy_format;
extern const gpci_format gpci_sosd_format;
extern const gpci_format gpci_raw_format;
extern const gpci_format gpci_ycsb_format;
extern const gpci_format gpci_dimacs_format;
extern const gpci_format gpci_mtx_format;
extern const gpci_format gpci_edges_format;
extern const gpci_format gpci_ops_format;
extern const gpci_format gpci_csv_format;
extern const gpci_format gpci_text_format;

/* Each returns NULL if there is none. */
const gpci_format *gpci_format_numbered(gpc_format id);
const gpci_format *gpci_format_detect(const gpc_reader *reader, gpci_span head, bool text);

#endif
