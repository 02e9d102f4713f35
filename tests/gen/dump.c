/* For the shell tests: prints the operations of a trace on standard input, each as
 * "PHASE BATCH OPERATION KEY LENGTH". */
#include "common/input.h"
#include "common/text.h"

#include "common/bits.h"
#include <inttypes.h>
#include <stdio.h>

static void print_phase(const input_phase *phase, gpc_key_type type)
{
    for (uint64_t batch = 0; batch < phase->batch_count; batch++)
        for (uint64_t i = phase->batch_starts[batch]; i < phase->batch_starts[batch + 1]; i++)
            printf("%s %" PRIu64 " %s %s %" PRIu32 "\n", phase->name, batch,
                   gpc_op_name((gpc_op)phase->ops[i]),
                   text_key(type, word_at(phase->keys, gpc_key_bytes(type), i)).text,
                   phase->lengths ? phase->lengths[i] : 0);
}

int main(void)
{
    message_start("dump");
    input_data data;
    input_load(&(input_options){0}, &data);
    for (size_t i = 0; i < data.phase_count; i++)
        print_phase(&data.phases[i], data.info.type);
    input_free(&data);
    return 0;
}
