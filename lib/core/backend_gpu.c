/* A GPU as a device, through the CUDA runtime. */
#include "core/device.h"
#include "core/test_card.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <errno.h>
#include <gpucore/detail/atomics.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>

int gpci_open_range(const char *name)
{
    return nvtxRangePushA(name);
}

void gpci_close_range(const int *range)
{
    (void)range;
    nvtxRangePop();
}

gpc_status gpci_cuda_status(gpc_device *device, int error)
{
    if (error == cudaSuccess)
        return GPC_OK;
    /* Clear it, or the next launch would report it again. */
    (void)cudaGetLastError();
    GPCI_STORE(&device->last_error, cudaGetErrorString((cudaError_t)error), RELAXED);
    /* Even "out of memory": a launch says so if it can't load its kernel, halfway through a call,
     * and any other status would promise that nothing has changed. */
    return GPC_ERR_DEVICE;
}

static gpc_status checked(gpc_device *device, cudaError_t error)
{
    return gpci_cuda_status(device, (int)error);
}

/* cudaSetDevice can't be undone: a thread that has used no card has none to go back to, and setting
 * the default one would make a context there. So the context goes on the driver's stack. */
static gpc_status push_context(gpc_device *device, bool *pushed)
{
    void *context = NULL;
    int current = 0;
    if (gpci_is_inherited(device)) {
        GPCI_STORE(&device->last_error, "the GPU stayed with the parent of this forked process",
                   RELAXED);
        return GPC_ERR_DEVICE;
    }
    /* Asking for the device of no context is an error, which compute-sanitizer reports. */
    *pushed = device->contexts.current(&context) != 0 || !context ||
              device->contexts.current_device(&current) != 0 || current != device->ordinal;
    return *pushed ? gpci_cuda_status(device, device->contexts.push(device->contexts.primary))
                   : GPC_OK;
}

/* Unless a thread's capture mode is relaxed, its allocations and waits ruin other threads'
 * captures, and its own on other streams. *outer keeps the mode, and in its lowest bit the push. */
static gpc_status enter(gpc_device *device, int *outer)
{
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    bool pushed = false;
    GPCI_TRY(push_context(device, &pushed));
    (void)cudaThreadExchangeStreamCaptureMode(&mode);
    *outer = 2 * (int)mode + pushed;
    return GPC_OK;
}

static void leave(gpc_device *device, int outer)
{
    enum cudaStreamCaptureMode mode = (enum cudaStreamCaptureMode)(outer / 2);
    void *ours = NULL;
    (void)cudaThreadExchangeStreamCaptureMode(&mode);
    if (outer % 2)
        (void)device->contexts.pop(&ours);
}

/* The limit belongs to the kernel, for all threads and devices of the process, so it only rises. */
gpc_status gpci_allow_shared_bytes(gpc_device *device, const void *kernel, size_t bytes)
{
    static pthread_mutex_t raising = PTHREAD_MUTEX_INITIALIZER;
    struct cudaFuncAttributes limits;
    GPCI_TRY(checked(device, cudaFuncGetAttributes(&limits, kernel)));
    /* Launches that don't come here have at most 48 KiB, which every card allows. */
    if (limits.sharedSizeBytes + bytes > gpci_test_card()->shared_bytes)
        return checked(device, cudaErrorInvalidValue);
    if ((size_t)limits.maxDynamicSharedSizeBytes >= bytes)
        return GPC_OK;
    pthread_mutex_lock(&raising);
    cudaError_t error = cudaFuncGetAttributes(&limits, kernel);
    if (error == cudaSuccess && (size_t)limits.maxDynamicSharedSizeBytes < bytes)
        error =
            cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)bytes);
    pthread_mutex_unlock(&raising);
    return checked(device, error);
}

static gpc_status measure(gpc_device *device, uint64_t *total_bytes, uint64_t *free_bytes)
{
    size_t total = 0;
    size_t free = 0;
    GPCI_TRY(checked(device, cudaMemGetInfo(&free, &total)));
    *total_bytes = total;
    *free_bytes = free;
    return GPC_OK;
}

static void *allocate(void *context, size_t bytes)
{
    void *memory = NULL;
    return checked(context, cudaMalloc(&memory, bytes)) == GPC_OK ? memory : NULL;
}

/* For the answer to a query. A device that has failed runs nothing more. */
static bool is_done(gpc_device *device, cudaError_t answer)
{
    if (answer == cudaErrorNotReady)
        (void)cudaGetLastError();
    else
        (void)checked(device, answer);
    return answer != cudaErrorNotReady;
}

/* cudaFree would wait for the whole device. Memory that is freed on a stream goes back to the
 * driver at the next wait for that stream, and ours is idle unless it follows a destroyed
 * structure. */
static void release(void *context, void *memory)
{
    gpc_device *device = context;
    const bool is_idle =
        !device->stream_allocator.release || is_done(device, cudaStreamQuery(device->own_stream));
    if (checked(device, cudaFreeAsync(memory, device->own_stream)) == GPC_OK && is_idle)
        (void)checked(device, cudaStreamSynchronize(device->own_stream));
}

/* The pages hold nothing else, which might be pinned too. Their block's address lies before them.
 */
void *gpci_allocate_pinned(gpc_device *device, size_t bytes)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    bytes = gpci_divide_up(bytes, page) * page;
    char *block = gpci_host_allocate(device, bytes + page);
    if (!block)
        return NULL;
    void **pages = (void **)(void *)(block + page - (uintptr_t)block % page);
    pages[-1] = block;
    if (cudaHostRegister((void *)pages, bytes, cudaHostRegisterMapped) == cudaSuccess)
        return (void *)pages;
    (void)cudaGetLastError();
    gpci_host_free(device, block);
    return NULL;
}

void gpci_free_pinned(gpc_device *device, void *memory)
{
    if (!memory)
        return;
    (void)checked(device, cudaHostUnregister(memory));
    gpci_host_free(device, ((void **)memory)[-1]);
}

/* The pool keeps what it is given back, since mapping memory anew takes longer than most calls. The
 * driver takes from it when another allocation of this process would fail. */
static cudaError_t create_pool(gpc_device *device)
{
    const struct cudaMemPoolProps kind = {
        .allocType = cudaMemAllocationTypePinned,
        .location = {.type = cudaMemLocationTypeDevice, .id = device->ordinal}};
    cudaMemPool_t pool = NULL;
    uint64_t kept = UINT64_MAX;
    const cudaError_t error = cudaMemPoolCreate(&pool, &kind);
    device->memory_pool = pool;
    return error ? error : cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept);
}

static void *allocate_in_order(void *context, size_t bytes, gpc_stream stream)
{
    gpc_device *device = context;
    void *memory = NULL;
    const cudaError_t error = cudaMallocFromPoolAsync(&memory, bytes, device->memory_pool, stream);
    return checked(device, error) == GPC_OK ? memory : NULL;
}

static void release_in_order(void *context, void *memory, size_t bytes, gpc_stream stream)
{
    (void)bytes;
    (void)checked(context, cudaFreeAsync(memory, stream));
}

static void close_backend(gpc_device *device)
{
    int outer = 0;
    if (enter(device, &outer) != GPC_OK)
        return;
    gpci_free_pinned(device, device->mailbox);
    gpci_free_bounce(device);
    if (device->own_stream) {
        (void)checked(device, cudaStreamSynchronize(device->own_stream));
        (void)checked(device, cudaStreamDestroy(device->own_stream));
    }
    if (device->memory_pool)
        (void)checked(device, cudaMemPoolDestroy(device->memory_pool));
    leave(device, outer);
}

/* Linux copies a signal mask before it refuses a bad `how`, and so tells whether it could. */
static bool is_readable(const void *memory)
{
    const uintptr_t word = (uintptr_t)memory / sizeof(uint64_t) * sizeof(uint64_t);
    return syscall(SYS_rt_sigprocmask, -1, word, NULL, sizeof(uint64_t)) == 0 || errno != EFAULT;
}

/* What cudaMallocAsync returns in a capture has no memory behind it until the graph runs, and CUDA
 * reports it as it does the host's own. But the host can't read it. */
static gpc_status locate(gpc_device *device, const void *memory,
                         struct cudaPointerAttributes *where)
{
    GPCI_TRY(checked(device, cudaPointerGetAttributes(where, memory)));
    if (where->type == cudaMemoryTypeUnregistered && !is_readable(memory)) {
        where->type = cudaMemoryTypeDevice;
        where->device = device->ordinal;
    }
    return GPC_OK;
}

/* Pinned host memory and other cards' memory are staged like any host array. */
static bool holds(gpc_device *device, const void *memory)
{
    struct cudaPointerAttributes where;
    return locate(device, memory, &where) == GPC_OK &&
           (where.type == cudaMemoryTypeManaged ||
            (where.type == cudaMemoryTypeDevice && where.device == device->ordinal));
}

static bool is_on_host(gpc_device *device, const void *memory)
{
    struct cudaPointerAttributes where;
    return locate(device, memory, &where) == GPC_OK &&
           (where.type == cudaMemoryTypeUnregistered || where.type == cudaMemoryTypeHost);
}

/* Work on the default stream would join a blocking stream's capture, and ruin it. If the question
 * fails otherwise, so does the next use of the stream. */
static bool is_capturing(gpc_stream stream)
{
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaError_t error = cudaStreamIsCapturing(stream, &capture);
    if (error != cudaSuccess)
        (void)cudaGetLastError();
    return capture != cudaStreamCaptureStatusNone || error == cudaErrorStreamCaptureImplicit;
}

/* CUDA ends a graph's hold on a user object once the graph and its instances are destroyed, and
 * their launches have ended. If a graph can't take one, the hold stays for good. */
static gpc_status lend(gpc_device *device, gpci_loan **loan, gpc_stream stream)
{
    enum cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
    unsigned long long capture = 0;
    cudaGraph_t graph = NULL;
    cudaUserObject_t hold = NULL;
#if CUDART_VERSION >= 13000
    const cudaError_t error =
        cudaStreamGetCaptureInfo(stream, &state, &capture, &graph, NULL, NULL, NULL);
#else
    const cudaError_t error =
        cudaStreamGetCaptureInfo(stream, &state, &capture, &graph, NULL, NULL);
#endif
    if (checked(device, error) != GPC_OK || state != cudaStreamCaptureStatusActive)
        return GPC_ERR_CAPTURE;
    if (*loan && (*loan)->capture == capture)
        return GPC_OK;
    if (!*loan) {
        *loan = malloc(sizeof **loan);
        if (!*loan)
            return GPC_ERR_HOST_MEMORY;
        (*loan)->holders = 1;
    }
    (*loan)->capture = capture;
    GPCI_FETCH_ADD(&(*loan)->holders, 1, RELAXED);
    if (cudaUserObjectCreate(&hold, *loan, gpci_end_loan, 1, cudaUserObjectNoDestructorSync) ||
        cudaGraphRetainUserObject(graph, hold, 1, cudaGraphUserObjectMove))
        (void)cudaGetLastError();
    return GPC_OK;
}

static gpc_status copy(gpc_device *device, void *to, const void *from, uint64_t bytes,
                       gpc_stream stream)
{
    gpc_status status = GPC_OK;
    if (gpci_copy_by_bounce(device, to, from, bytes, stream, &status))
        return status;
    return checked(device, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
}

static gpc_status fill(gpc_device *device, void *memory, uint8_t byte, uint64_t bytes,
                       gpc_stream stream)
{
    return checked(device, cudaMemsetAsync(memory, byte, bytes, stream));
}

static gpc_status wait_stream(gpc_device *device, gpc_stream stream)
{
    GPCI_TRY(gpci_may_wait(device, stream));
    return checked(device, cudaStreamSynchronize(stream));
}

static gpc_status wait_all(gpc_device *device)
{
    return checked(device, cudaDeviceSynchronize());
}

static gpc_status stream_create(gpc_device *device, gpc_stream *stream)
{
    return checked(device, cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking));
}

static void stream_destroy(gpc_device *device, gpc_stream stream)
{
    int outer = 0;
    if (enter(device, &outer) != GPC_OK)
        return;
    (void)cudaStreamDestroy(stream);
    leave(device, outer);
}

static gpc_status event_create(gpc_device *device, bool timed, gpci_event *event)
{
    cudaEvent_t handle = NULL;
    unsigned flags = timed ? cudaEventDefault : cudaEventDisableTiming;
    GPCI_TRY(checked(device, cudaEventCreateWithFlags(&handle, flags)));
    event->handle = handle;
    return GPC_OK;
}

static void event_destroy(gpc_device *device, gpci_event *event)
{
    int outer = 0;
    if (!event->handle || enter(device, &outer) != GPC_OK)
        return;
    (void)cudaEventDestroy(event->handle);
    leave(device, outer);
}

static gpc_status event_record(gpc_device *device, gpci_event *event, gpc_stream stream)
{
    return checked(device, cudaEventRecord(event->handle, stream));
}

static gpc_status event_follow(gpc_device *device, const gpci_event *event, gpc_stream stream)
{
    return checked(device, cudaStreamWaitEvent(stream, event->handle, 0));
}

static bool event_has_passed(gpc_device *device, const gpci_event *event, bool waits)
{
    return !event->handle ||
           is_done(device, (waits ? cudaEventSynchronize : cudaEventQuery)(event->handle));
}

static gpc_status event_span(gpc_device *device, const gpci_event *start, const gpci_event *stop,
                             double *seconds)
{
    float milliseconds = 0;
    GPCI_TRY(checked(device, cudaEventSynchronize(stop->handle)));
    GPCI_TRY(checked(device, cudaEventElapsedTime(&milliseconds, start->handle, stop->handle)));
    *seconds = 1e-3 * (double)milliseconds;
    return GPC_OK;
}

static const gpci_backend backend = {
    .enter = enter,
    .leave = leave,
    .close = close_backend,
    .measure = measure,
    .allocate = allocate,
    .release = release,
    .allocate_in_order = allocate_in_order,
    .release_in_order = release_in_order,
    .holds = holds,
    .is_on_host = is_on_host,
    .is_capturing = is_capturing,
    .lend = lend,
    .copy = copy,
    .fill = fill,
    .read_back = gpci_read_by_mail,
    .wait = wait_stream,
    .wait_all = wait_all,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .event_create = event_create,
    .event_destroy = event_destroy,
    .event_record = event_record,
    .event_follow = event_follow,
    .event_has_passed = event_has_passed,
    .event_span = event_span,
};

static const char *why_not(cudaError_t error)
{
    (void)cudaGetLastError();
    if (error == cudaErrorInsufficientDriver)
        return "no CUDA driver, or one that is too old";
    if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction)
        return "this build has no code for the card; see --with-cuda-arch";
    return cudaGetErrorString(error);
}

/* The runtime has loaded the driver. Like the runtime, this keeps the context for good. */
static cudaError_t retain_context(gpci_context_calls *calls, int ordinal)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    int (*retain)(void **context, int ordinal) = NULL;
    if (!driver)
        return cudaErrorInsufficientDriver;
    *(void **)&retain = dlsym(driver, "cuDevicePrimaryCtxRetain");
    *(void **)&calls->current = dlsym(driver, "cuCtxGetCurrent");
    *(void **)&calls->current_device = dlsym(driver, "cuCtxGetDevice");
    *(void **)&calls->push = dlsym(driver, "cuCtxPushCurrent_v2");
    *(void **)&calls->pop = dlsym(driver, "cuCtxPopCurrent_v2");
    return (cudaError_t)retain(&calls->primary, ordinal);
}

/* It is the primary context's, since the caller's may be a green one that goes before the device.
 */
static cudaError_t create_own_stream(gpc_device *device)
{
    void *ours = NULL;
    cudaError_t error = (cudaError_t)device->contexts.push(device->contexts.primary);
    if (error != cudaSuccess)
        return error;
    error = cudaStreamCreateWithFlags(&device->own_stream, cudaStreamNonBlocking);
    (void)device->contexts.pop(&ours);
    return error;
}

const char *gpci_open_gpu(gpc_device *device)
{
    int count = 0;
    cudaError_t error = cudaGetDeviceCount(&count);
    if (error != cudaSuccess)
        return why_not(error);
    if (device->ordinal >= count)
        return "there is no GPU with that number";
    const gpci_card_limits *limits = gpci_test_card();
    if (!limits)
        return "GPUCORE_TEST_CARD must be t4 or rtx3060";

    struct cudaDeviceProp card;
    int outer = 0;
    error = cudaGetDeviceProperties(&card, device->ordinal);
    if (error == cudaSuccess)
        error = retain_context(&device->contexts, device->ordinal);
    if (error != cudaSuccess)
        return why_not(error);
    if (enter(device, &outer) != GPC_OK)
        return device->last_error;
    error = (cudaError_t)gpci_try_kernel_image(&device->architecture);
    if (error == cudaSuccess)
        error = create_pool(device);
    if (error == cudaSuccess)
        error = create_own_stream(device);
    if (error == cudaSuccess)
        gpci_open_mailbox(device);
    leave(device, outer);
    if (error != cudaSuccess) {
        close_backend(device);
        return why_not(error);
    }
    if (device->architecture > limits->architecture) {
        close_backend(device);
        return "GPUCORE_TEST_CARD=t4 needs a build --with-cuda-arch=compute_75";
    }

    device->backend = &backend;
    device->kind = GPC_DEVICE_GPU;
    device->multiprocessors =
        (unsigned)gpci_min((unsigned)card.multiProcessorCount, limits->multiprocessors);
    (void)snprintf(device->name, sizeof device->name, "%s", card.name);
    return NULL;
}
