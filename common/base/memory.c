#include <pixtally/host.h>

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/fault.h"
#include "base/os.h"
#include "base/sizes.h"

enum { ALIGNMENT = 64, SPARE = 64 };

/* Large blocks are mapped: huge pages spare most page faults, and freeing lowers the resident size.
 * A sanitizer sees only the heap. */
#if defined(__SANITIZE_ADDRESS__)
#define MAP_FROM SIZE_MAX
#else
#define MAP_FROM PT_MIB
#endif

/* Lies before each block. */
typedef struct header {
    _Alignas(ALIGNMENT) size_t capacity;
} header;

/* GLib and the codecs' libraries abort when a small allocation fails, so ours must fail first. */
#define HEADROOM (8 * PT_MIB)
#define CHECK_EVERY (256 * PT_KIB)

static bool leaves_headroom(uint64_t bytes) {
    static _Thread_local uint64_t unchecked;
    unchecked += bytes;
    if (unchecked < CHECK_EVERY)
        return true;
    unchecked = 0;
    return pt_os_has_room(bytes + HEADROOM);
}

/* `mapped` is NULL, or a mapped block that is to grow. */
static void *allocate(header *mapped, uint64_t bytes, bool zeroed, pt_error **error) {
    uint64_t total = pt_plus(bytes, sizeof(header) + SPARE);
    void *block = NULL;
    if (total < SIZE_MAX / 2 && !pt_fault_strikes(PT_FAULT_ALLOC) && leaves_headroom(total)) {
        if (mapped)
            block = pt_os_remap(mapped, mapped->capacity + sizeof(header) + SPARE, total);
        else if (bytes >= MAP_FROM)
            block = pt_os_map(total);
        else if (posix_memalign(&block, ALIGNMENT, total) != 0)
            block = NULL;
        else if (zeroed)
            memset(block, 0, total);
    }
    if (!block) {
        pt_fail(error, PT_ERROR_MEMORY, "out of memory: could not get %" PRIu64 " bytes", bytes);
        return NULL;
    }
    header *head = block;
    head->capacity = bytes;
    return head + 1;
}

void *pt_alloc(size_t count, size_t size, pt_error **error) {
    return allocate(NULL, pt_times(count, size), false, error);
}

void *pt_alloc_zeroed(size_t count, size_t size, pt_error **error) {
    return allocate(NULL, pt_times(count, size), true, error);
}

void pt_free(void *memory) {
    if (!memory)
        return;
    header *head = (header *)memory - 1;
    if (head->capacity >= MAP_FROM)
        pt_os_unmap(head, head->capacity + sizeof(header) + SPARE);
    else
        free(head);
}

void *pt_resize(void *memory, size_t count, size_t size, pt_error **error) {
    size_t capacity = memory ? ((header *)memory - 1)->capacity : 0;
    uint64_t bytes = pt_times(count, size);
    if (memory && bytes <= capacity)
        return memory;
    /* A copy of a large table would double the peak of memory. */
    header *mapped = capacity >= MAP_FROM ? (header *)memory - 1 : NULL;
    void *larger = allocate(mapped, pt_max(bytes, capacity + capacity / 2), false, error);
    if (larger && memory && !mapped) {
        memcpy(larger, memory, capacity);
        pt_free(memory);
    }
    return larger;
}

char *pt_print(pt_error **error, const char *format, ...) {
    va_list values;
    va_start(values, format);
    int length = vsnprintf(NULL, 0, format, values);
    va_end(values);
    char *text = allocate(NULL, length < 0 ? UINT64_MAX : (uint64_t)length + 1, false, error);
    if (text) {
        va_start(values, format);
        vsnprintf(text, (size_t)length + 1, format, values);
        va_end(values);
    }
    return text;
}
