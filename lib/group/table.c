#include "group/table.h"

gpc_status gpci_make_hash_table(gpci_call *call, uint64_t slots, unsigned width, unsigned spare,
                                gpci_hash_table *table)
{
    const uint64_t words = (slots + GPCI_SPECIAL_SLOTS) * width + spare;
    *table = (gpci_hash_table){gpci_scratch(call, words, sizeof(uint64_t)), slots, width};
    GPCI_TRY(call->status);
    return gpci_fill(&call->handle, table->words, UINT8_MAX, words * sizeof(uint64_t));
}
