/* Parallel loops whose tasks can fail. */
#ifndef PT_IO_TASKS_H
#define PT_IO_TASKS_H

#include <pixtally/host.h>

typedef bool (*pt_fallible_task)(void *user, size_t index, unsigned worker, pt_error **error);

/* As pt_parallel_for. Reports the failure of the lowest task, and skips the tasks after it. */
bool pt_run_tasks(pt_context *context, size_t count, pt_fallible_task task, void *user,
                  pt_error **error);

#endif
