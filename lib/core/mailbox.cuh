/* Lets a kernel bring a word, or a letter of a few, to the host itself, which saves the launch in
 * gpci_read_back. */
#ifndef GPCI_CORE_MAILBOX_CUH
#define GPCI_CORE_MAILBOX_CUH

#include "core/launch.cuh"

#include <cuda/atomic>

struct gpci_mailbox {
    static constexpr unsigned ROOM = 64;

    alignas(uint64_t) uint8_t letter[ROOM];
    uint32_t has_come;
    gpci_mailbox *on_card; /* its address there */
};

/* The mailbox, for a kernel to post to; or NULL if there is none or it is taken. */
gpci_mailbox *gpci_take_mailbox(gpc_device *device);
/* Waits for the letter if its kernel was `launched`, and gives the mailbox back. */
gpc_status gpci_collect_mail(gpc_device *device, gpc_status launched, void *host, uint64_t bytes,
                             gpc_stream stream);

/* These two are for one thread; the first once the letter is written. */
static __device__ __forceinline__ void gpci_send_mail(gpci_mailbox *box)
{
    cuda::atomic_ref<uint32_t, cuda::thread_scope_system>(box->has_come)
        .store(1, cuda::memory_order_release);
}

template <class Letter>
static __device__ __forceinline__ void gpci_post(gpci_mailbox *box, const Letter &letter)
{
    static_assert(sizeof letter <= gpci_mailbox::ROOM);
    *reinterpret_cast<Letter *>(box->letter) = letter;
    gpci_send_mail(box);
}

/* Calls launch(box), whose kernel leaves a word or a letter at `own` and posts it if there is a
 * box. With a `word`, on the host, this waits for it. */
template <class Word, class Launch>
static gpc_status gpci_launch_for_word(gpci_handle *handle, const Word *own, Word *word,
                                       Launch launch)
{
    gpci_mailbox *box = word && !handle->capturing ? gpci_take_mailbox(handle->device) : nullptr;
    const gpc_status status = launch(box);
    if (box)
        return gpci_collect_mail(handle->device, status, word, sizeof *word, handle->stream);
    return status == GPC_OK && word ? gpci_read_back(handle, word, own, sizeof *word) : status;
}

#endif
