#include "core/device.h"

struct gpc_timer {
    gpc_device *device;
    gpci_event start;
    gpci_event stop;
    bool started;
    bool stopped;
};

gpc_status gpc_timer_create(gpc_device *device, gpc_timer **timer)
{
    int outer = 0;
    if (!timer)
        return GPC_ERR_ARGUMENT;
    *timer = NULL;
    GPCI_TRY(gpci_enter(device, &outer));
    gpc_timer *made = gpci_host_allocate(device, sizeof *made);
    if (!made)
        return gpci_leave(device, outer, GPC_ERR_HOST_MEMORY);
    made->device = device;
    gpc_status status = device->backend->event_create(device, true, &made->start);
    if (status == GPC_OK)
        status = device->backend->event_create(device, true, &made->stop);
    if (status == GPC_OK)
        *timer = made;
    else
        gpc_timer_destroy(made);
    return gpci_leave(device, outer, status);
}

void gpc_timer_destroy(gpc_timer *timer)
{
    if (!timer)
        return;
    timer->device->backend->event_destroy(timer->device, &timer->start);
    timer->device->backend->event_destroy(timer->device, &timer->stop);
    gpci_host_free(timer->device, timer);
}

static gpc_status record(gpc_device *device, gpci_event *event, gpc_stream stream)
{
    int outer = 0;
    GPCI_TRY(gpci_enter(device, &outer));
    const gpc_status status = gpci_may_wait(device, stream);
    return gpci_leave(device, outer,
                      status ? status : device->backend->event_record(device, event, stream));
}

gpc_status gpc_timer_start(gpc_timer *timer, gpc_stream stream)
{
    if (!timer)
        return GPC_ERR_ARGUMENT;
    timer->started = true;
    timer->stopped = false;
    return record(timer->device, &timer->start, stream);
}

gpc_status gpc_timer_stop(gpc_timer *timer, gpc_stream stream)
{
    if (!timer || !timer->started)
        return GPC_ERR_ARGUMENT;
    timer->stopped = true;
    return record(timer->device, &timer->stop, stream);
}

gpc_status gpc_timer_read(gpc_timer *timer, double *seconds)
{
    int outer = 0;
    if (!timer || !seconds || !timer->stopped)
        return GPC_ERR_ARGUMENT;
    gpc_device *device = timer->device;
    GPCI_TRY(gpci_enter(device, &outer));
    return gpci_leave(device, outer,
                      device->backend->event_span(device, &timer->start, &timer->stop, seconds));
}
