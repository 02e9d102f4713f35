// The C library from C++: handles in unique_ptr, statuses as exceptions, vectors as batches.
//
//     c++ events.cc $(pkg-config --cflags --libs gpucore)
#include <gpucore.h>

#include <iostream>
#include <memory>
#include <stdexcept>
#include <vector>

static void check(gpc_status status)
{
    if (status != GPC_OK)
        throw std::runtime_error(gpc_status_text(status));
}

template <typename Handle> using owned = std::unique_ptr<Handle, void (*)(Handle *)>;

static owned<gpc_device> open_device()
{
    gpc_device *device = nullptr;
    check(gpc_device_open(nullptr, &device));
    return {device, gpc_device_close};
}

static owned<gpc_pqueue> make_queue(gpc_device *device)
{
    gpc_pqueue *queue = nullptr;
    check(gpc_pqueue_create(device, GPC_F64, sizeof(uint32_t), nullptr, &queue));
    return {queue, gpc_pqueue_destroy};
}

// Queues five events by time, and takes those before time 2.
static void run()
{
    auto device = open_device();
    auto queue = make_queue(device.get());
    std::vector<double> times = {2.5, 0.25, 7, 1.5, 3};
    std::vector<uint32_t> events = {0, 1, 2, 3, 4};
    check(gpc_pqueue_push(queue.get(), times.data(), events.data(), times.size(), nullptr));

    const double horizon = 2;
    uint64_t count = 0;
    check(gpc_pqueue_pop_below(queue.get(), &horizon, times.data(), events.data(), times.size(),
                               &count, nullptr));
    for (uint64_t i = 0; i < count; i++)
        std::cout << "event " << events[i] << " at " << times[i] << '\n';
}

int main()
{
    try {
        run();
    } catch (const std::exception &error) {
        std::cerr << "events: " << error.what() << '\n';
        return 1;
    }
}
