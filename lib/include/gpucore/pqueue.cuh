/* Pushes and pops from users' kernels. See gpc_pqueue_view(3). */
#ifndef GPUCORE_PQUEUE_CUH
#define GPUCORE_PQUEUE_CUH

#include <gpucore/pqueue_pop.h>
#include <string.h>

template <class T> GPCI_INLINE uint64_t gpci_pqueue_bits(const T &object)
{
    static_assert(sizeof(T) == 4 || sizeof(T) == 8, "keys and values have 4 or 8 bytes");
    uint64_t bits = 0;
    memcpy(&bits, &object, sizeof(T));
    return bits;
}

/* As gpc_pqueue_view_push_bits, for a key of the queue's type and a value of any plain type.
 * Returns GPC_ERR_ARGUMENT if the size of either is not the queue's. */
template <class Key, class Value>
GPC_CHECKED GPCI_INLINE gpc_status gpc_pqueue_view_push(gpc_pqueue_view view, Key key, Value value)
{
    if (view.version == GPC_PQUEUE_VIEW_VERSION &&
        (view.key_bytes != sizeof(Key) || view.value_bytes != sizeof(Value)))
        return GPC_ERR_ARGUMENT;
    return gpc_pqueue_view_push_bits(view, gpci_pqueue_bits(key), gpci_pqueue_bits(value));
}

/* The same without a value; if the queue has values, this one is zero. */
template <class Key>
GPC_CHECKED GPCI_INLINE gpc_status gpc_pqueue_view_push(gpc_pqueue_view view, Key key)
{
    if (view.version == GPC_PQUEUE_VIEW_VERSION && view.key_bytes != sizeof(Key))
        return GPC_ERR_ARGUMENT;
    return gpc_pqueue_view_push_bits(view, gpci_pqueue_bits(key), 0);
}

/* As gpc_pqueue_view_pop_below_bits, for a bound of the queue's type. */
template <class Key>
GPC_CHECKED GPCI_INLINE gpc_status gpc_pqueue_view_pop_below(gpc_pqueue_view view, Key bound,
                                                             Key *keys, void *values, uint64_t room,
                                                             gpc_pqueue_popped *popped)
{
    if (view.key_bytes != sizeof(Key))
        return GPC_ERR_ARGUMENT;
    return gpc_pqueue_view_pop_below_bits(view, gpci_pqueue_bits(bound), keys, values, room,
                                          popped);
}

/* The key that such a pop has left first. */
template <class Key> GPCI_INLINE Key gpc_pqueue_next(const gpc_pqueue_popped &popped)
{
    Key key;
    memcpy(&key, &popped.next, sizeof key);
    return key;
}

#endif
