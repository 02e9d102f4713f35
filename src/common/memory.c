#include "common/memory.h"

#include "common/message.h"
#include "common/text.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20, PAGE_BYTES = 4096 };

static size_t array_bytes(uint64_t count, size_t element_bytes)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, element_bytes, &bytes))
        die("out of host memory: %s items of %zu bytes are needed", text_count(count).text,
            element_bytes);
    return bytes ? bytes : 1;
}

static void *required(void *memory, size_t bytes)
{
    if (!memory)
        die("out of host memory: %s more is needed", text_bytes(bytes).text);
    return memory;
}

/* Huge pages spare a large array most of its page faults, and random reads most misses of the TLB.
 * The advice covers the whole mapping, since realloc can't move one that is split. */
static void *with_huge_pages(char *memory, size_t bytes)
{
    size_t offset = (uintptr_t)memory % PAGE_BYTES;
    if (bytes >= (size_t)4 * HUGE_PAGE_BYTES)
        madvise(memory - offset, offset + malloc_usable_size(memory), MADV_HUGEPAGE);
    return memory;
}

void *allocate(uint64_t count, size_t element_bytes)
{
    size_t bytes = array_bytes(count, element_bytes);
    return with_huge_pages(required(calloc(1, bytes), bytes), bytes);
}

static void touch_pages(void *memory, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    for (; begin < end; begin += PAGE_BYTES)
        ((volatile char *)memory)[begin] = 0;
}

void *allocate_mapped(gpc_device *device, uint64_t count, size_t element_bytes)
{
    void *memory = allocate(count, element_bytes);
    gpc_parallel_for(device, count * element_bytes, 4 * HUGE_PAGE_BYTES, touch_pages, memory);
    return memory;
}

void *reallocate(void *memory, uint64_t count, size_t element_bytes)
{
    size_t bytes = array_bytes(count, element_bytes);
    return with_huge_pages(required(realloc(memory, bytes), bytes), bytes);
}
