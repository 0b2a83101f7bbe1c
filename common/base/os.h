/* What the core asks of the operating system. */
#ifndef PT_BASE_OS_H
#define PT_BASE_OS_H

#include <pixtally/error.h>

#include <pthread.h>

/* Monotonic. */
double pt_os_seconds(void);

/* Both respect control groups, and the process's affinity or limits. */
unsigned pt_os_processors(void);
uint64_t pt_os_memory(void);

/* All of the machine's, whatever this process may use. */
unsigned pt_os_online_processors(void);

/* Whether the process's limits (ulimit -v and -d) leave this much more to map. It is asked before
 * calling code that aborts when memory runs out. Nearly free without such a limit. */
bool pt_os_has_room(uint64_t bytes);

/* The thread starts in the default floating-point mode. False if it cannot start, or if it would
 * take the last of the address space from the work itself. */
bool pt_os_start_thread(pthread_t *thread, void *(*function)(void *), void *argument);

/* Zeroed memory straight from the system, in huge pages where it offers them. NULL on failure. */
void *pt_os_map(size_t bytes);
/* Keeps the content without copying it. On failure the old memory stays. */
void *pt_os_remap(void *memory, size_t bytes, size_t new_bytes);
void pt_os_unmap(void *memory, size_t bytes);

/* Takes the page faults of a first write now, if the system allows, and changes no byte. */
void pt_os_prefault(void *memory, size_t bytes);

/* False only if there is surely no GPU. Far cheaper than asking OpenCL. */
bool pt_os_may_have_gpu(void);

/* Calls `function` when the process exits, as early as the system allows: before other libraries'
 * exit handlers. It may also be called when this thread ends, and more than once. */
void pt_os_before_exit(void (*function)(void));

/* A nameless temporary file in TMPDIR. Threads may use different ranges at once. */
typedef struct pt_spill pt_spill;

pt_spill *pt_spill_new(pt_error **error);
bool pt_spill_write(pt_spill *spill, uint64_t offset, const void *data, size_t bytes,
                    pt_error **error);
bool pt_spill_read(pt_spill *spill, uint64_t offset, void *data, size_t bytes, pt_error **error);
int pt_spill_descriptor(const pt_spill *spill); /* borrowed */
void pt_spill_free(pt_spill **spill);

#endif
