/* What SOSD, .npy and raw files share: keys one after another, to the end of the file. */
#ifndef GPCI_IO_ARRAY_H
#define GPCI_IO_ARRAY_H

#include "io/reader.h"
#include "io/writer.h"

/* One of SOSD's lookups: a key, padded to 8 bytes, and its expected result. */
enum { GPCI_LOOKUP_BYTES = 16 };

typedef struct gpci_array {
    gpc_key_type type;
    size_t element_bytes; /* less than the type's for small integers, and more for records */
    int64_t nanoseconds;  /* in the unit of a time; otherwise 0 */
    bool big_endian;
    uint64_t count;    /* GPCI_SIZE_UNKNOWN without a header */
    gpc_remedy remedy; /* for a size that contradicts the header */
} gpci_array;

/* The header must have been taken from the source. */
gpc_status gpci_array_open(gpc_reader *reader, gpci_array array);
gpc_status gpci_array_next(gpc_reader *reader, gpc_chunk *chunk);
gpc_status gpci_array_put(gpc_writer *writer, const gpc_chunk *chunk);

/* The type in a file's name, as in books_200M_uint32, or GPC_KEY_NONE. */
gpc_key_type gpci_type_in_name(const gpci_context *context);
/* For formats that don't record the type: refuses a name that tells of another. */
gpc_status gpci_array_check_name(gpc_writer *writer);

#endif
