#include "base/os.h"

#include <fcntl.h>
#include <glib.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/float_mode.h"
#include "base/sizes.h"

#define HUGE_PAGE (2 * PT_MIB)

/* A thread's stack and heap take 72 MiB of addresses, and the work needs the rest. */
#define THREAD_ADDRESSES (256 * PT_MIB)

double pt_os_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Returns how many numbers the file starts with; "max" and -1 are none. */
static int read_numbers(const char *folder, const char *name, uint64_t numbers[2]) {
    char path[1024], line[64];
    snprintf(path, sizeof path, "/sys/fs/cgroup%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    int count = 0;
    for (char *at = fgets(line, sizeof line, file); at && count < 2 && g_ascii_isdigit(*at);) {
        numbers[count++] = strtoull(at, &at, 10);
        at += *at == ' ';
    }
    fclose(file);
    return count;
}

/* The tightest limit in version 2's file of this name, from our group up to the root. */
static uint64_t group_limit(const char *name) {
    char line[768], folder[768] = "";
    FILE *file = fopen("/proc/self/cgroup", "re");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "0::", 3) == 0)
            snprintf(folder, sizeof folder, "%.*s", (int)strcspn(line + 3, "\n"), line + 3);
    if (file)
        fclose(file);
    uint64_t limit = UINT64_MAX, numbers[2];
    for (;;) {
        int count = read_numbers(folder, name, numbers);
        if (count)
            limit = pt_min(limit, pt_divide_up(numbers[0], count == 2 ? pt_max(numbers[1], 1) : 1));
        char *last = strrchr(folder, '/');
        if (!last)
            return limit;
        *last = '\0';
    }
}

unsigned pt_os_processors(void) {
    uint64_t count = g_get_num_processors(), quota[2], period[2];
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        count = (uint64_t)CPU_COUNT(&allowed);
    if (read_numbers("/cpu", "cpu.cfs_quota_us", quota) &&
        read_numbers("/cpu", "cpu.cfs_period_us", period) && period[0])
        count = pt_min(count, pt_divide_up(quota[0], period[0]));
    return (unsigned)pt_max(pt_min(count, group_limit("cpu.max")), 1);
}

unsigned pt_os_online_processors(void) {
    return (unsigned)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

/* UINT64_MAX if there is none. */
static uint64_t process_limit(int kind) {
    struct rlimit limit;
    return getrlimit(kind, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur
                                                                           : UINT64_MAX;
}

bool pt_os_has_room(uint64_t bytes) {
    enum { ALL_PAGES = 0, DATA_PAGES = 5, FIELDS };
    uint64_t all = process_limit(RLIMIT_AS), data = process_limit(RLIMIT_DATA);
    /* A trial mapping would itself make other threads' allocations fail. */
    int file = pt_min(all, data) < UINT64_MAX ? open("/proc/self/statm", O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return true;
    char line[160] = "", *at = line;
    bool is_known = read(file, line, sizeof line - 1) > 0;
    close(file);
    uint64_t used[FIELDS];
    for (size_t i = 0; i < FIELDS; i++)
        used[i] = strtoull(at, &at, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
    return !is_known ||
           (pt_plus(used[ALL_PAGES], bytes) <= all && pt_plus(used[DATA_PAGES], bytes) <= data);
}

bool pt_os_start_thread(pthread_t *thread, void *(*function)(void *), void *argument) {
    PT_DEFAULT_FLOAT_MODE;
    return pt_os_has_room(THREAD_ADDRESSES) &&
           pthread_create(thread, NULL, function, argument) == 0;
}

uint64_t pt_os_memory(void) {
    uint64_t bytes = pt_times((uint64_t)sysconf(_SC_PHYS_PAGES), (uint64_t)sysconf(_SC_PAGESIZE));
    uint64_t old_limit[2];
    if (read_numbers("/memory", "memory.limit_in_bytes", old_limit))
        bytes = pt_min(bytes, old_limit[0]);
    bytes = pt_min(bytes, pt_min(process_limit(RLIMIT_AS), process_limit(RLIMIT_DATA)));
    return pt_min(bytes, group_limit("memory.max"));
}

static size_t whole_pages(size_t bytes) {
    return pt_round_up(bytes, (uint64_t)sysconf(_SC_PAGESIZE));
}

void *pt_os_map(size_t bytes) {
    size_t length = whole_pages(bytes), slack = length >= HUGE_PAGE ? HUGE_PAGE : 0;
    char *area =
        mmap(NULL, length + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED) // NOLINT(performance-no-int-to-ptr): the system's own constant
        return NULL;
    if (!slack)
        return area;
    /* A huge page needs an aligned address. */
    size_t before = -(uintptr_t)area % HUGE_PAGE;
    if (before)
        munmap(area, before);
    munmap(area + before + length, slack - before);
    madvise(area + before, length, MADV_HUGEPAGE);
    return area + before;
}

void *pt_os_remap(void *memory, size_t bytes, size_t new_bytes) {
    void *area = mremap(memory, whole_pages(bytes), whole_pages(new_bytes), MREMAP_MAYMOVE);
    return area == MAP_FAILED ? NULL : area; // NOLINT(performance-no-int-to-ptr): as above
}

void pt_os_unmap(void *memory, size_t bytes) {
    munmap(memory, whole_pages(bytes));
}

void pt_os_prefault(void *memory, size_t bytes) {
#ifdef MADV_POPULATE_WRITE
    size_t before = (uintptr_t)memory % (uintptr_t)sysconf(_SC_PAGESIZE);
    madvise((char *)memory - before, before + bytes, MADV_POPULATE_WRITE);
#else
    (void)memory;
    (void)bytes;
#endif
}

bool pt_os_may_have_gpu(void) {
    static const char *const nodes[] = {"/dev/nvidiactl", "/dev/dri", "/dev/kfd", "/dev/dxg",
                                        "/dev/mali0"};
    for (size_t i = 0; i < PT_COUNT(nodes); i++)
        if (access(nodes[i], F_OK) == 0)
            return true;
    return false;
}

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's own names
int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *library);
extern void *__dso_handle;
// NOLINTEND(bugprone-reserved-identifier)

static void call(void *function) {
    ((void (*)(void))function)();
}

void pt_os_before_exit(void (*function)(void)) {
    atexit(function);
    /* exit() runs its thread's destructors ahead of every handler. */
    __cxa_thread_atexit_impl(call, (void *)function, &__dso_handle);
}
