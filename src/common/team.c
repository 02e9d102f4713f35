/* A team of one. */
#include "common/team.h"

void team_start(void)
{
}

void team_release(void)
{
}

void team_end(void)
{
}

unsigned team_rank(void)
{
    return 0;
}

unsigned team_size(void)
{
    return 1;
}

const char *team_suffix(void)
{
    return "";
}

uint64_t team_sum(uint64_t number)
{
    return number;
}

uint64_t team_max(uint64_t number)
{
    return number;
}

uint64_t team_or(uint64_t bits)
{
    return bits;
}

double team_longest(double seconds)
{
    return seconds;
}

gpc_device *team_open_device(device_choice choice, uint64_t threads)
{
    return device_open(choice, threads);
}

void team_close_device(gpc_device *device)
{
    gpc_device_close(device);
}

void team_load(const input_options *options, input_data *data)
{
    input_load(options, data);
}

output *team_open_output(const output_options *options)
{
    return output_open_if_asked(options);
}

void team_write_keys(output **out, const output_options *options, gpc_key_type type,
                     const char *origin, const void *keys, uint64_t count)
{
    (void)options;
    output_start(*out, type, origin, count);
    output_keys(*out, keys, count);
}
