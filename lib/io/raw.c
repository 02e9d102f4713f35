/* Little-endian keys and nothing else. Any bytes would do, so the format is never guessed. */
#include "io/array.h"

static gpc_status open_raw(gpc_reader *reader)
{
    gpc_key_type type = reader->options.type;
    if (type == GPC_KEY_NONE)
        type = gpci_type_in_name(&reader->context);
    if (type == GPC_KEY_NONE) {
        type = GPC_U64;
        reader->remedy = GPC_REMEDY_TYPE;
        gpci_note(reader, 0, "reading raw keys as u64");
    }
    return gpci_array_open(reader, (gpci_array){.type = type,
                                                .element_bytes = gpc_key_bytes(type),
                                                .count = GPCI_SIZE_UNKNOWN});
}

const gpci_format gpci_raw_format = {
    .id = GPC_FORMAT_RAW,
    .name = "raw",
    .open = open_raw,
    .next = gpci_array_next,
    .begin = gpci_array_check_name,
    .put = gpci_array_put,
};
