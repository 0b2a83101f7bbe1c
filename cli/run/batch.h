/* Runs the jobs of a call side by side, and accounts for them. */
#ifndef CLI_RUN_BATCH_H
#define CLI_RUN_BATCH_H

#include "run/work.h"

/* A job that fails is reported and the rest go on. The result is then false, with no error. */
bool cli_run_batch(const cli_work *work, pt_error **error);

#endif
