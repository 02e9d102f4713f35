/* A typed view of a skip list for users' kernels. See gpc_skiplist_view(3).
 *
 *     gpucore::skiplist_view<float, int> view;
 *     status = view.begin(list, writes, stream);
 *     kernel<<<blocks, threads, 0, stream>>>(view);
 *     status = gpc_skiplist_view_end(list, stream);
 */
#ifndef GPUCORE_SKIPLIST_CUH
#define GPUCORE_SKIPLIST_CUH

#include <gpucore/skiplist_view.h>
#include <type_traits>

#ifdef __CUDACC__
#define GPCI_MEMBER __host__ __device__ __forceinline__
#else
#define GPCI_MEMBER inline
#endif

/* Calls the C function of this view's width. */
#define GPCI_SL_CALL(name, ...)                                     \
    if constexpr (sizeof(Key) == 4)                                 \
        result = gpc_skiplist_view_##name##32(&view_, __VA_ARGS__); \
    else                                                            \
        result = gpc_skiplist_view_##name##64(&view_, __VA_ARGS__)

namespace gpucore
{

/* Key is one of the six key types; Value is any trivially copyable type of the same size. */
template <class Key, class Value = Key> class skiplist_view
{
    static_assert(std::is_arithmetic_v<Key> && (sizeof(Key) == 4 || sizeof(Key) == 8));
    static_assert(std::is_trivially_copyable_v<Value> && sizeof(Value) == sizeof(Key));
    using word = std::conditional_t<sizeof(Key) == 4, uint32_t, uint64_t>;

  public:
    /* As gpc_skiplist_view_begin; GPC_ERR_ARGUMENT if the list's keys are of another type. */
    [[nodiscard]] gpc_status begin(gpc_skiplist *list, uint64_t writes, gpc_stream stream = nullptr)
    {
        constexpr int kind = std::is_floating_point_v<Key> ? 2 : int{std::is_signed_v<Key>};
        constexpr int type = kind + (sizeof(Key) == 4 ? GPC_U32 : GPC_U64);
        if (gpc_skiplist_key_type(list) != type)
            return GPC_ERR_ARGUMENT;
        return gpc_skiplist_view_begin(list, writes, &view_, stream);
    }

    GPCI_MEMBER bool find(Key key, Value *value = nullptr) const
    {
        bool result = false;
        word found = 0;
        GPCI_SL_CALL(find, bits(key), &found);
        return give(result, value, found);
    }

    GPCI_MEMBER bool next(Key key, Key *next_key, Value *value = nullptr) const
    {
        bool result = false;
        word found[2] = {};
        GPCI_SL_CALL(next, bits(key), &found[0], &found[1]);
        return give(result, next_key, found[0]) && give(result, value, found[1]);
    }

    GPCI_MEMBER bool previous(Key key, Key *previous_key, Value *value = nullptr) const
    {
        bool result = false;
        word found[2] = {};
        GPCI_SL_CALL(previous, bits(key), &found[0], &found[1]);
        return give(result, previous_key, found[0]) && give(result, value, found[1]);
    }

    /* The arrays must be aligned to their elements' size. */
    GPCI_MEMBER uint64_t scan(Key key, uint64_t limit, Key *keys, Value *values = nullptr) const
    {
        uint64_t result = 0;
        GPCI_SL_CALL(scan, bits(key), limit, reinterpret_cast<word *>(keys),
                     reinterpret_cast<word *>(values));
        /* The words were written under another type than the caller will read them by. */
        asm volatile("" ::: "memory");
        return result;
    }

    [[nodiscard]] GPCI_MEMBER gpc_status insert(Key key, Value value, bool *added = nullptr) const
    {
        gpc_status result = GPC_OK;
        GPCI_SL_CALL(insert, bits(key), bits(value), added);
        return result;
    }

    [[nodiscard]] GPCI_MEMBER gpc_status put(Key key, Value value, bool *added = nullptr) const
    {
        gpc_status result = GPC_OK;
        GPCI_SL_CALL(put, bits(key), bits(value), added);
        return result;
    }

    /* Values are compared by their bits. */
    [[nodiscard]] GPCI_MEMBER gpc_status compare_swap(Key key, Value *expected, Value desired,
                                                      gpc_swap_result *swap) const
    {
        gpc_status result = GPC_OK;
        word seen = bits(*expected);
        GPCI_SL_CALL(compare_swap, bits(key), &seen, bits(desired), swap);
        give(true, expected, seen);
        return result;
    }

    [[nodiscard]] GPCI_MEMBER gpc_status erase(Key key, bool *removed = nullptr) const
    {
        gpc_status result = GPC_OK;
        GPCI_SL_CALL(erase, bits(key), removed);
        return result;
    }

  private:
    template <class T> static GPCI_MEMBER word bits(T from)
    {
        word to = 0;
        memcpy(&to, &from, sizeof to);
        return to;
    }

    template <class T> static GPCI_MEMBER bool give(bool found, T *to, word from)
    {
        if (found && to)
            memcpy(static_cast<void *>(to), &from, sizeof from);
        return found;
    }

    gpc_skiplist_view view_ = {};
};

} // namespace gpucore

#undef GPCI_SL_CALL
#undef GPCI_MEMBER

#endif
