/* One run of the chain: over one input, or over all of them if it spans frames. */
#ifndef CLI_RUN_JOB_H
#define CLI_RUN_JOB_H

#include "run/work.h"

/* Runs `count` inputs from `first` on, and adds what the filters noted to `notes`, as strings for
 * g_free. An error names the input. Thread-safe. */
bool cli_run_job(const cli_work *work, size_t first, size_t count, GPtrArray *notes,
                 pt_error **error);

#endif
