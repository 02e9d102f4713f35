/* What the formats with an operation on each line share: cutting them into phases and chunks. A
 * phase is one batch. Where nothing names it, it is a load if it starts with nothing but inserts,
 * and then a run begins at its first other operation. */
#ifndef GPCI_IO_OPERATIONS_H
#define GPCI_IO_OPERATIONS_H

#include "io/reader.h"

typedef struct gpci_operations {
    const char *announced; /* the next phase's name, or NULL */
    bool in_phase;         /* a dialect clears it to end the phase */
    bool guessed_load;
    bool in_batch;
    bool has_values;
    bool had_fields; /* the last two are the dialect's own */
    bool stray_noted;
} gpci_operations;

typedef struct gpci_dialect {
    /* Cuts the verb from a line that starts with one. */
    bool (*cut_verb)(gpci_span *line, gpc_op *op);
    /* Stores the key, length and value of operation `index`, from what follows its verb. */
    gpc_status (*read_operands)(gpc_reader *reader, gpc_op op, gpci_span rest, size_t index);
    gpc_status (*read_other_line)(gpc_reader *reader, gpci_span line);
    const char *border;  /* starts a line that a guess does not look past, or NULL */
    const char *if_none; /* the refusal of a file without operations */
} gpci_dialect;

/* Whether the lines ahead have nothing but inserts. */
gpc_status gpci_only_inserts_follow(gpci_lines *lines, const gpci_dialect *dialect, bool *only);
gpc_status gpci_next_operations(gpc_reader *reader, const gpci_dialect *dialect, gpc_chunk *chunk);

#endif
