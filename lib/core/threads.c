/* The caller posts a job and works on it too. Helpers join while it is open and take pieces from a
 * shared counter, so a job never waits for a helper that is slow to wake. */
#include "core/threads.h"

#include <gpucore/detail/atomics.h>
#include <pthread.h>
#include <signal.h>

/* Polls before a thread sleeps, worth some tens of microseconds: jobs tend to come in quick
 * series, and waking a sleeper takes as long. */
enum { SPINS = 2000 };

/* Ample for the library's work; the default of 8 MiB a thread adds up under `ulimit -v`. */
enum { STACK_BYTES = 2 << 20 };

struct job {
    gpc_work *work;
    void *context;
    uint64_t count;
    uint64_t grain;
    uint64_t next_piece; /* atomic */
};

typedef struct helper {
    struct gpci_threads *pool;
    pthread_t thread;
    unsigned worker;
} helper;

struct gpci_threads {
    pthread_mutex_t lock; /* guards writes of all below but `taken` */
    pthread_cond_t posted;
    pthread_cond_t left;
    struct job *open;    /* NULL once its pieces are all taken */
    unsigned generation; /* counts jobs; polled without the lock */
    unsigned working;    /* helpers inside the job; polled without the lock */
    unsigned taken;      /* atomic: a caller has the pool */
    unsigned spins;
    bool stopping;
    unsigned helper_count;
    helper helpers[];
};

static void relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void take_pieces(struct job *job, unsigned worker)
{
    uint64_t pieces = gpci_divide_up(job->count, job->grain);
    for (uint64_t piece; (piece = GPCI_FETCH_ADD(&job->next_piece, 1, RELAXED)) < pieces;) {
        uint64_t begin = piece * job->grain;
        job->work(job->context, begin, begin + gpci_min(job->grain, job->count - begin), worker);
    }
}

static void *help(void *argument)
{
    const helper *self = argument;
    struct gpci_threads *pool = self->pool;
    for (unsigned seen = 0;;) {
        for (unsigned i = 0; i < pool->spins && GPCI_LOAD(&pool->generation, RELAXED) == seen; i++)
            relax();
        pthread_mutex_lock(&pool->lock);
        while (pool->generation == seen && !pool->stopping)
            pthread_cond_wait(&pool->posted, &pool->lock);
        seen = pool->generation;
        bool stopping = pool->stopping;
        struct job *job = pool->open;
        if (job)
            GPCI_FETCH_ADD(&pool->working, 1, RELAXED);
        pthread_mutex_unlock(&pool->lock);
        if (stopping)
            return NULL;
        if (!job)
            continue;
        take_pieces(job, self->worker);
        pthread_mutex_lock(&pool->lock);
        if (GPCI_FETCH_ADD(&pool->working, ~0U, RELAXED) == 1)
            pthread_cond_signal(&pool->left);
        pthread_mutex_unlock(&pool->lock);
    }
}

static void share(struct gpci_threads *pool, struct job *job)
{
    pthread_mutex_lock(&pool->lock);
    pool->open = job;
    GPCI_FETCH_ADD(&pool->generation, 1, RELAXED);
    pthread_cond_broadcast(&pool->posted);
    pthread_mutex_unlock(&pool->lock);

    take_pieces(job, 0);

    for (unsigned i = 0; i < pool->spins && GPCI_LOAD(&pool->working, RELAXED) != 0; i++)
        relax();
    pthread_mutex_lock(&pool->lock);
    pool->open = NULL;
    while (pool->working != 0)
        pthread_cond_wait(&pool->left, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void gpc_parallel_for(gpc_device *device, uint64_t count, uint64_t grain, gpc_work *work,
                      void *context)
{
    struct job job = {
        .work = work, .context = context, .count = count, .grain = gpci_max(grain, 1)};
    struct gpci_threads *pool = device ? device->pool : NULL;
    unsigned free = 0;
    if (!work)
        return;
    if (count <= job.grain || !pool || gpci_is_inherited(device) ||
        !GPCI_SWAP_IF(&pool->taken, &free, 1, ACQUIRE, RELAXED)) {
        take_pieces(&job, 0);
        return;
    }
    share(pool, &job);
    GPCI_STORE(&pool->taken, 0, RELEASE);
}

gpc_status gpci_threads_start(gpc_device *device)
{
    unsigned wanted = device->threads - 1;
    if (wanted == 0)
        return GPC_OK;
    struct gpci_threads *pool = gpci_host_allocate(device, sizeof *pool + wanted * sizeof(helper));
    if (!pool)
        return GPC_ERR_HOST_MEMORY;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->posted, NULL);
    pthread_cond_init(&pool->left, NULL);
    pool->spins = device->threads <= gpci_usable_cores() ? SPINS : 0;

    /* Helpers inherit a full mask, so that signals go to the application's own threads. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    for (; pool->helper_count < wanted; pool->helper_count++) {
        helper *next = &pool->helpers[pool->helper_count];
        *next = (helper){.pool = pool, .worker = pool->helper_count + 1};
        if (pthread_create(&next->thread, &attributes, help, next) != 0)
            break;
    }
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    device->threads = pool->helper_count + 1;
    device->pool = pool;
    return GPC_OK;
}

void gpci_threads_stop(gpc_device *device)
{
    struct gpci_threads *pool = device->pool;
    if (!pool || gpci_is_inherited(device)) {
        gpci_host_free(device, pool);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->posted);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->helper_count; i++)
        pthread_join(pool->helpers[i].thread, NULL);
    pthread_cond_destroy(&pool->left);
    pthread_cond_destroy(&pool->posted);
    pthread_mutex_destroy(&pool->lock);
    gpci_host_free(device, pool);
}
