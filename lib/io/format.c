#include "io/format.h"

#include <string.h>

/* In the order of detection: the surer signs first. */
static const gpci_format *const formats[] = {
    &gpci_trace_format, &gpci_npy_format, &gpci_sosd_format,  &gpci_raw_format,
    &gpci_ycsb_format,  &gpci_mtx_format, &gpci_edges_format, &gpci_dimacs_format,
    &gpci_ops_format,   &gpci_csv_format, &gpci_text_format,
};

const gpci_format *gpci_format_numbered(gpc_format id)
{
    for (size_t i = 0; i < GPCI_LENGTH(formats); i++)
        if (formats[i]->id == id)
            return formats[i];
    return NULL;
}

const gpci_format *gpci_format_detect(const gpc_reader *reader, gpci_span head, bool text)
{
    for (size_t i = 0; i < GPCI_LENGTH(formats); i++)
        if (formats[i]->text == text && formats[i]->detect && formats[i]->detect(reader, head))
            return formats[i];
    return NULL;
}

const char *gpc_format_name(gpc_format format)
{
    const gpci_format *found = gpci_format_numbered(format);
    return found ? found->name : NULL;
}

gpc_format gpc_format_named(const char *name)
{
    for (size_t i = 0; name && i < GPCI_LENGTH(formats); i++)
        if (strcmp(formats[i]->name, name) == 0)
            return formats[i]->id;
    return GPC_FORMAT_AUTO;
}

int gpc_format_writable(gpc_format format)
{
    const gpci_format *found = gpci_format_numbered(format);
    return found && found->put;
}

int gpc_format_is_graph(gpc_format format)
{
    const gpci_format *found = gpci_format_numbered(format);
    return found && found->graph;
}
